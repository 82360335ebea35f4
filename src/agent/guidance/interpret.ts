import type { RawCall } from "../../providers/model.ts";
import type { ProjectFile } from "../../tools/files/project_files.ts";
import { KolkError } from "../../protocol/errors.ts";
import { editText } from "../../tools/edits/edit_text.ts";
import type { Aim } from "../../tools/merge/aim.ts";
import { type Hunk, hunksIn } from "../../tools/merge/hunks.ts";
import { mergeBlock } from "../../tools/merge/by_indentation.ts";
import { editBetween } from "../../tools/merge/by_indentation.ts";
import { commandIn } from "./commands.ts";
import { isTestFile, looksLikePath, pathsIn } from "./paths.ts";
import { fileFor } from "./placement.ts";
import { isNamed } from "./relevance.ts";
import { mentions, type Request, wholeWord } from "./request.ts";
import type { Block, Step } from "./steps.ts";

export interface Scene {
  request: Request;
  aim: Aim;
  project: { files: readonly ProjectFile[]; complete: boolean };
  /** The paths that the model has been shown. */
  seen: ReadonlySet<string>;
  /** The paths that this turn has created. */
  created: ReadonlySet<string>;
  spell(path: string): string;
  exists(path: string): boolean;
  /** Undefined for a file that may not or cannot be read. */
  text(path: string): string | undefined;
}

export interface Interpretation {
  calls: RawCall[];
  /** What to tell the model about steps that came to nothing. */
  objections: string[];
}

const MOST_RENAMED = 30;

/** Turns the steps of a reply into ordinary calls. All changes to one file become one call. */
export function interpret(steps: readonly Step[], scene: Scene): Interpretation {
  const draft = new Draft(scene);
  const command = commandIn(steps, scene.request);
  if (command) return { calls: [{ name: "bash", args: { command } }], objections: [] };
  // After the line that does it all, a small model goes on to show what it imagines the files to be.
  const onlyRenames = scene.request.renames && steps.some(({ kind }) => kind === "rename");
  for (const step of onlyRenames ? steps.filter(({ kind }) => kind === "rename") : steps) {
    if (step.kind === "block") draft.place(step);
    else if (step.kind === "rename") draft.rename(step.rest);
    else if (step.kind === "run") draft.others.push({ name: "bash", args: { command: step.rest } });
    else if (step.kind === "search") draft.search(step.rest);
    else draft.read(pathsIn(step.rest)[0] ?? step.rest);
  }
  return { calls: [...draft.changes(), ...draft.others], objections: draft.objections };
}

class Draft {
  readonly others: RawCall[] = [];
  readonly objections: string[] = [];
  readonly #texts = new Map<string, string>();

  constructor(private readonly scene: Scene) {}

  read(path: string): void {
    this.others.push({ name: "read", args: { path } });
  }

  search(text: string): void {
    const sought = /^(["'])(.+?)\1/.exec(text)?.[2] ?? text.replace(/ in \S+$/, "");
    this.others.push({ name: "grep", args: { pattern: `(?i)${sought.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}` } });
  }

  place(given: Block): void {
    const { request, aim, project, seen, created, spell, exists } = this.scene;
    // Code in an answer is a quotation.
    if (request.wants === "answer") return;
    const patch = /\.(?:diff|patch)\b/.test(request.text) ? undefined : hunksIn(given.code, given.language);
    const block = patch
      ? {
        ...given,
        language: "",
        title: patch.path ?? given.title,
        code: patch.hunks.map((hunk) => hunk.new).join("").trimEnd(),
      }
      : given;
    const written = fileFor(block, {
      request,
      seen: [...seen].map((path) => ({ path, text: this.#text(path) ?? "" })),
      paths: project.files.map(({ path }) => path),
      taken: new Set(this.#texts.keys()),
    });
    if (!written) return;
    const path = spell(written);
    if (!exists(path) && !this.#texts.has(path)) return void this.#texts.set(path, `${block.code}\n`);
    const text = this.#text(path);
    // What it wrote without a look at the file is a guess.
    if (text === undefined || !(seen.has(path) || this.#texts.has(path))) return this.read(path);
    // The code as it was is only shown, for comparison.
    if (!patch && this.#texts.has(path) && this.scene.text(path)?.includes(block.code)) return;
    const isOwnAnew = created.has(path) && block.code.length * 2 > text.length;
    const merged = patch
      ? patched(text, patch.hunks, path)
      : isOwnAnew
      ? `${block.code}\n`
      : mergeBlock(path, text, block.code, aim);
    this.#take(path, text, merged);
  }

  #take(path: string, text: string, merged: string | undefined): void {
    if (merged === undefined) {
      this.objections.push(
        `I cannot tell where that code goes in ${path}. Write the whole function, or the whole file, with every line.`,
      );
    } else if (merged !== text && isTestFile(path) && !this.#mayChangeTest(path)) {
      this.objections.push(`Leave ${path} as it is. Change the code that it tests.`);
    } else this.#texts.set(path, merged);
  }

  rename(rest: string): void {
    const { request, project } = this.scene;
    const words = rest.split(/[\s,]+/).map((word) => word.replace(/^[`'"]+|[`'"().]+$/g, ""));
    const names = words.map((word) => word.replace(/^.*\.(?=\w+$)/, "")).filter((word, index) =>
      /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(word) && !/^(?:to|in|as|of|field|function)$/.test(word) &&
      mentions(request, word) &&
      !project.files.some((file) => isNamed(file, words[index] ?? ""))
    );
    // Only the user's own words say which is the new name.
    const at = names.findIndex((word) =>
      new RegExp(`(?:\\b(?:to|as|into)|->|→) \\W?(?:\\w+\\.)?${RegExp.escape(word)}(?!\\w)`).test(request.text)
    );
    const [old = "", name = ""] = at > 0 ? names.slice(at - 1, at + 1) : [];
    const holders = old
      ? project.files.filter(({ path, text }) => wholeWord(old).test(this.#texts.get(path) ?? text))
      : [];
    if (request.wants === "answer") return;
    if (!name || !this.scene.aim.mayRemove(old)) {
      const moves = words.filter(looksLikePath).length > 1;
      this.objections.push(moves ? "To rename a file, write: RUN mv old new" : "Write: RENAME old_name new_name");
    } else if (!project.complete || holders.length > MOST_RENAMED) {
      this.objections.push(`${old} is in too many files for RENAME. Tell the user so.`);
    } else {
      for (const { path, text } of holders) {
        this.#texts.set(path, (this.#texts.get(path) ?? text).replace(wholeWord(old, "g"), () => name));
      }
    }
  }

  changes(): RawCall[] {
    return [...this.#texts].flatMap(([path, content]): RawCall[] => {
      const before = this.scene.text(path);
      if (before === content) return [];
      return [
        before?.trim()
          ? { name: "edit", args: { path, ...editBetween(before, content) } }
          : { name: "write", args: { path, content } },
      ];
    });
  }

  #text(path: string): string | undefined {
    return this.#texts.get(path) ?? this.scene.text(path);
  }

  /** The shortest way to green is to change the test, and a small model takes it. */
  #mayChangeTest(path: string): boolean {
    const { request, created } = this.scene;
    return request.coversTests || created.has(path) ||
      (!request.citesFailure && pathsIn(request.text).some((named) => path.endsWith(named)));
  }
}

function patched(text: string, hunks: readonly Hunk[], path: string): string | undefined {
  try {
    return hunks.every(({ old }) => old.trim())
      ? hunks.reduce((edited, hunk) => editText(edited, hunk, path).text, text)
      : undefined;
  } catch (error) {
    if (error instanceof KolkError) return undefined;
    throw error;
  }
}
