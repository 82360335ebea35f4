import { isFileName } from "../../code/file_names.ts";
import { mayExist } from "../../platform/files.ts";
import { dirname, extname, isAbsolute, isWithin, join, relative, resolve } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { Attachment } from "../../protocol/messages.ts";
import { mayHoldCredentials } from "../../safety/secrets/secret_files.ts";
import { ProjectFiles } from "../../tools/files/project_files.ts";
import { sizeOf } from "../../tools/output.ts";
import { CallRefused } from "../../tools/pipeline/permission_gate.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed, oneLine, quoteWord } from "../../util/text.ts";
import { allocateBudget } from "../budget.ts";
import type { ContextDeps } from "../services.ts";
import { resolveInProject } from "../file_text.ts";
import type { VisibleContext } from "../visible_context.ts";
import { imageIn, type ImageViewer, type MentionTarget, quoteFile, textIn } from "./attach.ts";
import { guessPaths, guessSpacedPaths, hasExtension } from "./fuzzy_paths.ts";
import { type Interpretation, type Mention, mentionsIn, readDefinitionMention } from "./parse.ts";

const MAX_MENTIONS = 50;
const MAX_LISTED = 200;
/** The size of an attachment's heading and truncation notice. */
const ATTACHMENT_OVERHEAD = 200;

export interface Expanded {
  /** The prompt, with the best guess added after each mistyped path. */
  words: string;
  attached: Attachment[];
  /** The real paths of the mentioned files. */
  touched: string[];
}

export interface ExpandOptions {
  model: ImageViewer;
  shown: VisibleContext;
  room: number;
  signal: AbortSignal;
}

/** Turns a prompt's mentions into attachments, and warns the user of anything guessed, truncated or refused. */
export class MentionExpander {
  readonly #files: ProjectFiles;
  #paths: Promise<string[]> | undefined;
  /** These tell the model that a file was not attached, so that it does not invent the content. */
  readonly #refusals: Attachment[] = [];

  constructor(private readonly deps: ContextDeps, private readonly options: ExpandOptions) {
    this.#files = new ProjectFiles(deps.resolver, deps.env, deps.scrub);
  }

  async expand(prompt: string): Promise<Expanded> {
    const targets = new Map<string, MentionTarget>();
    const mentions = mentionsIn(prompt);
    let words = "";
    let done = 0;
    for (const mention of mentions.slice(0, MAX_MENTIONS)) {
      const found = mention.at < done ? undefined : await this.#orRefusal(() => this.#find(mention));
      if (!found) continue;
      const { reading, guess } = found;
      for (const target of found.targets) targets.set(`${target.real}:${target.lines}`, target);
      const end = mention.at + 1 + reading.length;
      // The user's text is kept, because it may name a file that is yet to be created.
      words += prompt.slice(done, end) + (guess ? ` [no such file; the nearest is ${guess}]` : "");
      done = end;
    }
    if (mentions.length > MAX_MENTIONS && targets.size) {
      this.deps.warn(`Only the first ${MAX_MENTIONS} mentions of a prompt are attached.`);
    }
    const attached = await this.#attach([...targets.values()]);
    return {
      words: words + prompt.slice(done),
      attached: [...attached, ...this.#refusals],
      touched: [...targets.values()].map(({ real }) => real),
    };
  }

  async #find(
    { interpretations, likeliest }: Omit<Mention, "at">,
    mayBeDefinition = true,
  ): Promise<{ targets: MentionTarget[]; reading: Interpretation; guess?: string } | undefined> {
    const { resolver, warn } = this.deps;
    const { cwd, root } = resolver.workspace;
    const { path: typed } = likeliest;
    const shown = `@${oneLine(typed, 120)}`;
    if (leavesProject(typed)) return await this.#findAnywhere(interpretations, shown);
    const targetAt = (path: string, { lines }: Interpretation): MentionTarget => {
      const real = resolveInProject(path, shown, resolver);
      return { real, source: resolver.show(real), lines };
    };
    for (const reading of interpretations.filter(({ path }) => !leavesProject(path))) {
      const spellings = [reading.path, reading.path.normalize("NFC"), reading.path.normalize("NFD")];
      const path = [cwd, root].flatMap((from) => spellings.map((name) => join(from, name)))
        .find((path) => tryOrUndefined(() => Deno.lstatSync(path)));
      if (path) return { targets: [targetAt(path, reading)], reading };
    }
    if (!typed) return undefined;
    const paths = await (this.#paths ??= this.#files.pathsBelow(root, this.options.signal));
    const guessable = paths.filter((path) => !mayHoldCredentials(path));
    // A file with exactly this name, in any folder, takes priority over a definition.
    const isKnownFile = guessable.some((path) => `/${path}`.endsWith(`/${typed}`));
    const targets = isKnownFile || likeliest.lines || !mayBeDefinition ? [] : await this.#definitions(typed);
    if (targets.length) return { targets, reading: likeliest };
    const spaced = interpretations.filter(({ path }) => path.includes(" "))
      .map((reading) => ({ reading, guesses: guessSpacedPaths(reading.path, guessable) })).find(({ guesses }) =>
        guesses.length
      );
    const reading = spaced?.reading ?? likeliest;
    const [only, ...others] = spaced?.guesses ?? guessPaths(typed, guessable);
    if (only && others.length) {
      throw new KolkError(
        `${shown} is not attached: it could be ${listed([only, ...others], 5)}. Use a longer path.`,
      );
    }
    if (only && mayExist(join(cwd, only))) {
      warn(`@${oneLine(reading.path, 120)} not found. Using ${only} instead.`);
      const target = targetAt(join(cwd, only), reading);
      return { targets: [target], reading, guess: target.source };
    }
    const extension = extname(typed).toLowerCase();
    const isFile = hasExtension(typed) &&
      (isFileName(typed) || /^\.(?:png|jpe?g)$/.test(extension) || paths.some((path) => path.endsWith(extension)));
    if (isFile || (typed.includes("/") && paths.some((path) => path.startsWith(typed.replace(/\/.*/, "/"))))) {
      warn(`${shown} matches no file, so nothing was attached.`);
    }
    return undefined;
  }

  /** A path that may lead out of the project is never guessed. */
  async #findAnywhere(
    interpretations: Interpretation[],
    shown: string,
  ): Promise<{ targets: MentionTarget[]; reading: Interpretation } | undefined> {
    const { resolver, warn } = this.deps;
    for (const reading of interpretations) {
      const real = resolver.resolve(reading.path);
      if (!tryOrUndefined(() => Deno.statSync(real))) continue;
      if (isWithin(resolver.workspace.root, real)) resolveInProject(real, shown, resolver);
      else await this.#admit(real, shown);
      return { targets: [{ real, source: resolver.show(real), lines: reading.lines }], reading };
    }
    if (hasExtension(shown)) warn(`${shown} matches no file, so nothing was attached.`);
    return undefined;
  }

  async #admit(real: string, shown: string): Promise<void> {
    await this.deps.admitMention(real, this.options.signal).catch((error) => {
      if (!(error instanceof CallRefused)) throw error;
      const why = error.outcome === "needs_approval"
        ? `it is outside the project, and nobody can approve that. Pass --add-dir ${
          quoteWord(dirname(real))
        }, or pipe it in`
        : error.outcome === "denied"
        ? "it was not approved"
        : "it contains credentials, or a rule or the sandbox denies reading it";
      throw new KolkError(`${shown} is not attached: ${why}.`);
    });
  }

  async #definitions(typed: string): Promise<MentionTarget[]> {
    const { scrub } = this.deps;
    const { path, name } = readDefinitionMention(typed) ?? {};
    if (!name) return [];
    const { definitionInFile, definitionNamed } = await import("./definitions.ts");
    if (!path) return await definitionNamed(this.#files, name, this.options.signal);
    const reading = { path, length: path.length };
    const found = await this.#find({ interpretations: [reading], likeliest: reading }, false);
    const [file] = found?.targets ?? [];
    if (!file) return [];
    const { real, source } = file;
    const { text } = textIn({ ...file, lines: [1, Infinity] }, scrub);
    return await definitionInFile({ real, path: source, text }, name);
  }

  async #attach(targets: MentionTarget[]): Promise<Attachment[]> {
    const { model, shown, room } = this.options;
    const images: Attachment[] = [];
    const texts: { target: MentionTarget; text: string; isWhole: boolean }[] = [];
    for (const target of targets) {
      await this.#orRefusal(async () => {
        if (tryOrUndefined(() => Deno.statSync(target.real))?.isDirectory) {
          texts.push(await this.#listing(target));
          return;
        }
        const image = imageIn(target, model);
        if (image) images.push(image);
        else texts.push({ target, ...textIn(target, this.deps.scrub) });
      });
    }
    const shares = allocateBudget(texts.map(({ text }) => sizeOf(text)), room - targets.length * ATTACHMENT_OVERHEAD);
    return images.concat(texts.map(({ target, ...content }, index) => {
      const { attachment, cut } = quoteFile(target, content, shares[index] ?? 0);
      if (cut) this.deps.warn(`${target.source} was truncated after line ${attachment.lines?.[1]}: ${cut}.`);
      const isAbove = shown.latest("file", target.source)?.text === attachment.text;
      return isAbove ? { kind: "file", text: `[${target.source} is as it was shown above.]` } : attachment;
    }));
  }

  /** A mentioned folder is attached as a list of its files, shallowest first. */
  async #listing({ real, source }: MentionTarget): Promise<{ target: MentionTarget; text: string; isWhole: boolean }> {
    const { cwd } = this.deps.resolver.workspace;
    const names = (await this.#files.pathsBelow(real, this.options.signal)).map((path) =>
      relative(real, resolve(cwd, path))
    )
      .sort((a, b) => a.split("/").length - b.split("/").length);
    const more = names.length > MAX_LISTED ? [`(and ${names.length - MAX_LISTED} more)`] : [];
    const text = this.deps.scrub([...names.slice(0, MAX_LISTED), ...more].join("\n"));
    return { target: { real, source: `${source}/` }, text, isWhole: true };
  }

  async #orRefusal<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof KolkError)) throw error;
      const message = error.message.includes("is not attached") ? error.message : `Not attached: ${error.message}`;
      this.deps.warn(message);
      this.#refusals.push({ kind: "file", text: `[${message.replace(/\. [A-Z].*/, ".")}]` });
      return undefined;
    }
  }
}

function leavesProject(path: string): boolean {
  return isAbsolute(path) || /^(?:~\/|[a-z]:[\\/])/i.test(path) || path.split(/[\\/]/).includes("..");
}
