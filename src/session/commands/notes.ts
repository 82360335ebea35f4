import { decodeText } from "../../context/file_text.ts";
import { fileError, mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { usageError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { type Answer, type SlashCommand, text, type TurnCommand } from "./command.ts";

const MAX_NOTE_LENGTH = 1000;
const CR = 13;
/** The files that say most about how a project is built and run. */
const KEY_FILES = ["README.md", "package.json", "deno.json", "pyproject.toml", "Cargo.toml", "go.mod", "Makefile"];
const KEY_FILE_LINES = 60;

export const rememberCommand: SlashCommand<"paths"> = {
  name: "remember",
  usage: "[<line>]",
  summary: "Show your personal notes, or add a line; every session follows them",
  run(args, { refuseIfRelayed, services: { paths: { notes } } }): Answer {
    if (args.length > MAX_NOTE_LENGTH) {
      throw usageError(`A note can have at most ${MAX_NOTE_LENGTH} characters. Shorten it, or edit ${notes}.`);
    }
    try {
      const bytes = mayExist(notes) ? Deno.readFileSync(notes) : new Uint8Array();
      // This throws for an unreadable file, in which a new line would have no effect.
      const before = decodeText({ bytes, size: bytes.length }, notes);
      if (!args) {
        return text(
          before.trim()
            ? `${before.trim()}\n\nStored in ${notes}`
            : "There are no personal notes. Add one with /remember <line>.",
        );
      }
      refuseIfRelayed();
      const line = `- ${oneLine(args, MAX_NOTE_LENGTH)}`;
      if (before.split("\n").includes(line)) return text(`That line is already in ${notes}.`);
      const ending = bytes.includes(CR) ? "\r\n" : "\n";
      const added = `${!before || before.endsWith("\n") ? "" : ending}${line}${ending}`;
      Deno.writeTextFileSync(notes, added, { append: true, ...!before && { mode: 0o600 } });
    } catch (error) {
      throw fileError(`use ${notes}`, error);
    }
    return text(`Added to ${notes}`);
  },
};

export const initCommand: SlashCommand<"context" | "state" | "workspace"> = {
  name: "init",
  usage: "[<hint>]",
  summary: "Have the model draft this project's notes",
  run(
    hint,
    { refuseIfRelayed, services: { workspace: { root: project, cwd }, context: provider, state } },
  ): TurnCommand {
    refuseIfRelayed();
    if (state.settings.mode === "chat") {
      throw usageError("Chat mode writes no files. Switch with /mode code, then run /init.");
    }
    const existing = provider.notes.mainFileIn(project);
    const file = existing ?? relative(cwd, join(project, "AGENTS.md"));
    const keyFiles = KEY_FILES.filter((name) => mayExist(join(project, name))).map((name) =>
      `@${name}:1-${KEY_FILE_LINES}`
    );
    const [verb, caveat] = existing ? ["Improve", ", and keep what is there and still true"] : ["Create", ""];
    const prompt = [
      `${verb} ${file}, the notes that a coding agent reads before it works on this project.`,
      "In at most 40 lines: what the project is, the commands that build, test and lint it, where things are, and its conventions.",
      `Put in only what its files show${caveat}. Change no other file.`,
      // A mention starts from the working directory.
      cwd === project ? `Start from these: ${["@./", ...keyFiles].join(" ")}` : `Its root is ${relative(cwd, project)}`,
      hint,
    ];
    return { kind: "turn", prompt: prompt.filter(Boolean).join("\n") };
  },
};
