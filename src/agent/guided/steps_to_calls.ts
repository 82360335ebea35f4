import { isFileName, isTestFile } from "../../code/file_names.ts";
import { pathsIn } from "../../context/locate/path_finder.ts";
import type { LineRange } from "../../context/locate/types.ts";
import { hunksIn } from "../../merge/hunks.ts";
import {
  applyHunks,
  editBetween,
  mergeBlock,
  type MergeContext,
  type MergeResult,
  removeDefinition,
} from "../../merge/merge.ts";
import type { RawCall } from "../../providers/model.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import { isNamed, isShell } from "./file_names.ts";
import type { IntentClassifier } from "./intent_classifier.ts";
import type { Block, Step } from "./reply_parser.ts";
import { filesFor } from "./target_files.ts";
import { unseenChanges, type VisibleFiles } from "./visible_files.ts";

export interface InterpretContext {
  intent: IntentClassifier;
  files: ProjectFiles;
  /** Every path in the project. */
  paths: readonly string[];
  visible: VisibleFiles;
  /** The paths that this turn has created. */
  created: ReadonlySet<string>;
  /** The files of the failing tests, of which the model has seen only quotations. */
  quotedTests: readonly string[];
  /** Whether the model was asked to fix a red check. */
  isRed: boolean;
  signal: AbortSignal;
}

export interface Interpretation {
  calls: RawCall[];
  /** By path, what the changed files would contain. */
  texts: ReadonlyMap<string, string>;
  /** Why steps were not carried out, in words for the model. */
  objections: string[];
  /** Notices for the user that need no action from the model. */
  notices: string[];
}

const MAX_CHOICES = 5;
const WRITE_PATH = "Write the file's path on the line above its code block.";

/** Turns the steps of a reply into ordinary calls. All changes to one file become one call. */
export async function interpret(steps: readonly Step[], context: InterpretContext): Promise<Interpretation> {
  const draft = new PendingEdits(context, steps.flatMap((step) => step.kind === "block" && step.title || []));
  // After a RENAME line, a small model often adds what it imagines the files now contain.
  for (const step of steps) if (step.kind === "rename") await draft.rename(step.rest);
  const isRenamed = draft.hasChanges;
  for (const step of steps) {
    if (step.kind === "block") await (isRenamed ? draft.skip() : draft.place(step));
    else if (step.kind === "delete") await draft.delete(step.rest);
  }
  return await draft.finish(steps.flatMap(callFor));
}

/** The call for a RUN, a READ or a SEARCH. */
export function callFor(step: Step): RawCall[] {
  if (step.kind === "block" || step.kind === "rename" || step.kind === "delete") return [];
  const { kind, rest } = step;
  if (kind === "run") return [{ name: "bash", args: { command: rest } }];
  if (kind === "read") return [{ name: "read", args: { path: pathsIn(rest)[0] ?? rest } }];
  const sought = /^(["'])(.+?)\1/.exec(rest)?.[2] ?? rest.replace(/ in \S+$/, "");
  return [{ name: "grep", args: { pattern: `(?i)${sought.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}` } }];
}

class PendingEdits {
  /** Reads of code that the model must see before it may replace it. */
  readonly #reads: RawCall[] = [];
  readonly #objections: string[] = [];
  readonly #notices = new Set<string>();
  readonly #texts = new Map<string, string>();
  /** Blocks that belong to no file. */
  readonly #unplaced: Block[] = [];
  /** Tests that the reply would change. */
  readonly #protectedTests = new Set<string>();

  constructor(private readonly context: InterpretContext, private readonly titles: readonly string[]) {}

  get hasChanges(): boolean {
    return this.#texts.size > 0;
  }

  skip(): void {
    this.#notices.add("The code blocks of the reply were not applied because its RENAME covers them.");
  }

  async place(given: Block): Promise<void> {
    const { intent, files, visible, created } = this.context;
    const patch = /\.(?:diff|patch)$/.test(given.title ?? "") ? undefined : hunksIn(given.code, given.language);
    const code = patch ? patch.hunks.map((hunk) => hunk.new).join("").trimEnd() : given.code;
    const block = patch ? { ...given, language: "", title: patch.path ?? given.title, code } : given;
    const path = await this.#fileFor(block);
    if (!path) return;
    if (!files.exists(path) && !this.#texts.has(path)) return void this.#texts.set(path, `${code}\n`);
    const text = this.#text(path);
    if (!visible.has(path) && !await this.#mayChange(path)) return void this.#protectedTests.add(path);
    // Code for a file that the model has not seen is a guess.
    if (text === undefined || !(visible.has(path) || this.#texts.has(path))) return this.#read(path);
    // The model is only quoting the old code for comparison.
    if (!patch && this.#texts.has(path) && files.text(path)?.includes(code)) return;
    const isStale = files.isStale(path);
    if (!patch && !isStale && created.has(path) && code.length * 2 > text.length) {
      return void this.#texts.set(path, `${code}\n`);
    }

    const shown = visible.has(path) ? visible.ranges(path) : undefined;
    const merge: MergeContext = {
      shown,
      mentions: (name) => intent.mentions(name),
      removes: (name) => intent.removes(name),
      replaces: (old, added) => intent.replaces(old, added),
      skips: (example) => this.#notices.add(`Left out of ${path} because it looks like a usage example: ${example}`),
    };
    const merged = await (patch ? applyHunks(path, text, patch.hunks, merge) : mergeBlock(path, text, code, merge));
    const known = shown && visible.ranges(path, isStale);
    const unseen = known && "text" in merged ? await unseenChanges(path, files.text(path), merged.text, known) : [];
    if (unseen.length) unseen.forEach((lines) => this.#read(path, lines));
    else await this.#take(path, merged);
  }

  async rename(rest: string): Promise<void> {
    const { intent, files, paths, signal } = this.context;
    const words = wordsOf(rest);
    const names = words.filter((word) => !isFileName(word) && word !== "to");
    const [old = "", written = ""] = names;
    const name = written.replace(/^.*\./, "");
    if (names.length < 2 || ![old.replace(/^.*\./, ""), name].every((word) => intent.mentions(word))) {
      const moves = names.length < 2 && words.filter(isFileName).length > 1;
      this.#objections.push(moves ? "To rename a file, write: RUN mv old new" : "Write: RENAME old_name new_name");
      return;
    }
    const [home] = pathsIn(intent.text).flatMap((named) => paths.filter((path) => isNamed(path, named)));
    const { planRename } = await import("../../tools/symbols/rename.ts");
    const plan = await planRename(files, { old, name, path: home, signal });
    if ("refusal" in plan) return void this.#objections.push(plan.refusal);
    if (plan.changes.some(({ path }) => this.#texts.has(path))) {
      return void this.#objections.push(`${old} is not renamed yet. Write again: RENAME ${old} ${name}`);
    }
    for (const { path, text } of plan.changes) this.#texts.set(path, text);
    if (plan.otherHits.length) this.#notices.add(`${old} was left unchanged here:\n${plan.otherHits.join("\n")}`);
  }

  async delete(rest: string): Promise<void> {
    const { intent, visible } = this.context;
    const words = wordsOf(rest);
    const named = words.filter(isFileName);
    const name = words.findLast((word) => !isFileName(word) && intent.mentions(word.replace(/^.*\./, "")));
    if (!name) {
      const advice = words.length === named.length ? "To delete a file, write: RUN rm path" : undefined;
      return void this.#objections.push(advice ?? `The request does not ask to delete ${words.join(" ")}. Keep it.`);
    }
    const candidates = visible.paths.filter((path) => !named.length || named.some((one) => isNamed(path, one)));
    const results = await Promise.all(
      candidates.map(async (path) => ({ path, result: await removeDefinition(path, this.#text(path) ?? "", name) })),
    );
    const [only = results[0], another] = results.filter(({ result }) => "text" in result);
    if (!only || another) this.#objections.push(`Write the file too: DELETE ${name} in path`);
    else if (!await intent.removes(name)) this.#objections.push(`The request does not ask to delete ${name}. Keep it.`);
    else await this.#take(only.path, only.result);
  }

  /** `lines` are the calls of the reply's RUN, READ and SEARCH lines. */
  async finish(lines: readonly RawCall[]): Promise<Interpretation> {
    await this.#dropInventedFiles();
    const changes = this.#changes();
    // Next to code, a small model often recites the commands from its prompt. A command may also depend on that code.
    const hasFailed = this.#objections.length > 0 || this.#reads.length > 0 ||
      (!changes.length && this.#unplaced.some(({ language }) => !isShell(language)));
    const commands = lines.filter(({ name }) => name === "bash");
    const runsToo = !hasFailed && changes.length > 0 && commands.length > 0 && await this.context.intent.wantsCommand();
    const meant = hasFailed ? [] : !changes.length ? lines : runsToo ? commands : [];
    const calls = [...changes, ...this.#reads, ...meant];
    const objections = [...this.#objections];
    const notices = [...this.#notices];
    for (const path of this.#protectedTests) {
      if (calls.length) {
        notices.push(`The change to ${path} was not applied because the request is not about the tests.`);
      } else objections.push(`Leave ${path} as it is. Change the code that it tests.`);
    }
    if (!calls.length && !objections.length && this.#unplaced.length && !this.#texts.size) {
      const isCommand = this.#unplaced.every(({ language }) => isShell(language));
      objections.push(isCommand ? `To run a command, write: RUN command\nTo change a file: ${WRITE_PATH}` : WRITE_PATH);
    }
    return { calls, texts: this.#texts, objections, notices };
  }

  /** A model that has not found a bug makes up a file to fix, and only a red check would show that to be useless. */
  async #dropInventedFiles(): Promise<void> {
    const { intent, files, paths, created, isRed } = this.context;
    const named = pathsIn(intent.text);
    const written = [...this.#texts.keys()];
    const isUnasked = (path: string): boolean => !files.exists(path) && !named.some((name) => isNamed(path, name));
    if (isRed || created.size || !paths.length || !written.length || !written.every(isUnasked)) return;
    if (!await intent.reportsBug() || (written.some(isTestFile) && await intent.changesTests())) return;
    this.#texts.clear();
    this.#objections.push(`${written[0]} does not exist, so the bug is not there. To find it, write: SEARCH text`);
  }

  async #fileFor(block: Block): Promise<string | undefined> {
    const { intent, files, paths, visible } = this.context;
    const seen = [...new Set([...visible.paths, ...this.context.quotedTests])].flatMap((path) => {
      const text = this.#text(path);
      return text === undefined ? [] : { path, text };
    });
    const found = await filesFor(block, {
      request: intent.text,
      seen,
      paths,
      taken: new Set(this.#texts.keys()),
      titles: this.titles,
    });
    const path = found.length > 1 && found.length <= MAX_CHOICES ? await intent.fileOf(block.code, found) : found[0];
    if (path && found.length <= MAX_CHOICES) return files.normalize(path);
    if (found.length) this.#objections.push(`That code could be for ${found.join(" or ")}. ${WRITE_PATH}`);
    else this.#unplaced.push(block);
    return undefined;
  }

  async #take(path: string, merged: MergeResult): Promise<void> {
    if ("refusal" in merged) this.#objections.push(merged.refusal);
    else if (merged.text === this.#text(path) || await this.#mayChange(path)) this.#texts.set(path, merged.text);
    else this.#protectedTests.add(path);
  }

  /** The shortest way to green is to change the test, and a small model takes it. */
  async #mayChange(path: string): Promise<boolean> {
    const { intent, created, files, isRed } = this.context;
    if (!isTestFile(path) || !files.exists(path) || created.has(path)) return true;
    const isMeant = pathsIn(intent.text).some((named) => isNamed(path, named));
    // A model that blames the test would also say that it was asked to. So the request must name the file as well.
    if (isRed && !isMeant) return false;
    return await intent.changesTests() ?? (isMeant && !isRed);
  }

  #read(path: string, lines?: LineRange): void {
    const args = lines ? { path, offset: lines[0], limit: lines[1] - lines[0] + 1 } : { path };
    this.#notices.add(`The code for ${path} was not applied because the model had not seen what it replaces.`);
    this.#reads.push({ name: "read", args });
  }

  #changes(): RawCall[] {
    return [...this.#texts].flatMap(([path, content]): RawCall[] => {
      const before = this.context.files.text(path);
      if (before === content) return [];
      return [
        before?.trim()
          ? { name: "edit", args: { path, ...editBetween(before, content) } }
          : { name: "write", args: { path, content } },
      ];
    });
  }

  #text(path: string): string | undefined {
    return this.#texts.get(path) ?? this.context.files.text(path);
  }
}

function wordsOf(rest: string): string[] {
  return rest.replace(/\([^)]*\)/g, "").match(/[\p{L}\p{N}_$@./]+(?:(?:::|[#-])[\p{L}\p{N}_$./]+)*(?<!\.)/gu) ?? [];
}
