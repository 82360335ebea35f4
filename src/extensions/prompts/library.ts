import { decodeText, readStart, resolveInProject } from "../../context/file_text.ts";
import { mayExist } from "../../platform/files.ts";
import { realPath } from "../../platform/paths.ts";
import { KolkError, messageOf } from "../../protocol/errors.ts";
import { mayHoldCredentials } from "../../safety/secrets/secret_files.ts";
import type { ExtensionDeps } from "../services.ts";
import base from "./defaults/base.md" with { type: "text" };
import coder from "./defaults/coder.md" with { type: "text" };
import memory from "./defaults/memory.md" with { type: "text" };
import subagent from "./defaults/subagent.md" with { type: "text" };
import { findPromptFiles } from "./discovery.ts";
import type { PromptFile, PromptLocation } from "./prompt_file.ts";

export interface Skipped extends PromptLocation {
  reason: string;
}

/** A skill that was written for another agent, which has no limit, gets as much room as a command. */
const MAX_KILOBYTES = { ownSkill: 50, other: 200 };

/** Loads the skills, command files and custom subagents, and records why any were skipped. */
export class PromptLibrary {
  files: PromptFile[] = [];
  agents: PromptFile[] = [];
  skipped: Skipped[] = [];
  readonly #logged = new Set<string>();

  constructor(private readonly deps: Pick<ExtensionDeps, "paths" | "resolver" | "scrub" | "log">) {}

  async refresh(): Promise<void> {
    const { paths, resolver, log } = this.deps;
    const found = await Promise.all(findPromptFiles(paths, resolver.workspace).map((location) => this.read(location)));
    const named = resolveNames([...BUILT_IN_SKILLS, ...found.filter(({ kind }) => kind !== "agent")]);
    const agents = resolveNames(found.filter(({ kind }) => kind === "agent"));
    this.files = named.files;
    this.agents = agents.files;
    this.skipped = [...named.skipped, ...agents.skipped];
    for (const { path, reason } of this.skipped) {
      if (!this.#logged.has(path + reason)) log("skill_skipped", { path, reason });
      this.#logged.add(path + reason);
    }
  }

  async read(location: PromptLocation): Promise<PromptFile | Skipped> {
    const { kind, scope, path } = location;
    const { resolver, scrub } = this.deps;
    const { readPromptFile } = await import("./prompt_file.ts");
    try {
      if (kind === "skill" && !mayExist(path)) throw new KolkError("there is no SKILL.md in a folder of its own");
      // A symlink in a cloned repository must not pull an outside file into a prompt.
      const real = scope === "project" ? resolveInProject(path, "it", resolver) : path;
      if (real !== path && mayHoldCredentials(real)) throw new KolkError("it is a link to a credentials file");
      const limit = MAX_KILOBYTES[kind === "skill" && !location.isForeign ? "ownSkill" : "other"];
      const start = readStart(real, "it", limit * 1024);
      if (start.size > start.bytes.length) throw new KolkError(`it is over ${limit} KB`);
      return await readPromptFile(location, decodeText(start, "it").replaceAll("\r", "\n"));
    } catch (error) {
      return { ...location, reason: scrub(messageOf(error)).replace(/\.$/, "") };
    }
  }
}

/** The first file with a name wins. Symlinks to the winner are not reported. */
function resolveNames(all: readonly (PromptFile | Skipped)[]): Pick<PromptLibrary, "files" | "skipped"> {
  const named = new Map<string, PromptFile>();
  const skipped: Skipped[] = [];
  for (const file of all) {
    if ("reason" in file) {
      skipped.push(file);
      continue;
    }
    // A built-in skill is not a slash command, so it does not conflict with a command file.
    const key = file.kind === "command" && named.get(file.name)?.scope === "built-in" ? `/${file.name}` : file.name;
    const winner = named.get(key);
    if (!winner) named.set(key, file);
    else if (!winner.path || realPath(winner.path) !== realPath(file.path)) {
      skipped.push({
        ...file,
        reason: `${winner.path || "a built-in skill"} is also named ${file.name} and takes precedence`,
      });
    }
  }
  return { files: [...named.values()], skipped };
}

export const BUILT_IN_SKILLS = Object.entries({ base, coder, memory, subagent })
  .map(([name, text]) => builtIn(name, text));

/** Built-in files have simple front matter, so launch can skip loading the full parser. */
function builtIn(name: string, text: string): PromptFile {
  const [, matter = "", body = ""] = text.split("---\n");
  const fields = new Map(matter.split("\n").map((line) => [line.split(": ")[0], line.slice(line.indexOf(": ") + 2)]));
  return {
    kind: "skill",
    scope: "built-in",
    label: name,
    path: "",
    name,
    description: fields.get("description") ?? "",
    whenToUse: "",
    argumentHint: fields.get("argument-hint") ?? "",
    userInvocable: fields.get("user_invocable") !== "false",
    modelInvocable: true,
    expectsTools: fields.get("expects_tools") !== "false",
    allowedTools: "",
    tools: "",
    disallowedTools: "",
    model: "",
    hasHooks: false,
    body: body.trim(),
  };
}
