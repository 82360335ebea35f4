/** Chinese, Japanese and Thai put no space around a path, and Korean none after it. */
const unspaced = (): RegExp => /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/u;
const MAX_PATH_LENGTH = 400;
/** A name shared by more files than this, such as `index.js`, identifies none of them. */
const MAX_SAME_NAME = 8;

/** Returns the words of a text that look like the path of a file, each once. */
export function pathsIn(text: string): string[] {
  // Patterns with Unicode classes are slow to compile, and most prompts name no file.
  if (!/\.[a-z]|Makefile|Dockerfile|LICENSE|README/i.test(text)) return [];
  const words = (text.replaceAll("\\", "/").match(/[\p{L}\p{M}\p{N}_@.~/-]+/gu) ?? [])
    .filter(({ length }) => length <= MAX_PATH_LENGTH)
    .flatMap((word) => {
      const pieces = word.split(unspaced()).map(trimmed).filter((piece) => /^[^.]/.test(piece) && looksLikePath(piece));
      // `文档/说明.md` is one path, and `修改cart.py和tax.py` has two.
      return pieces.some((piece) => !piece.startsWith("/"))
        ? pieces
        : trimmed(word.replace(/(\.\w+)[^\x20-\x7e]+$/, "$1"));
    });
  return [...new Set(words.filter(looksLikePath))];
}

function trimmed(word: string): string {
  return word.replace(/\.+$/, "").replace(/^(?:\.\/|@)/, "");
}

function looksLikePath(word: string): boolean {
  return /^[\p{L}\p{M}\p{N}_@.~/-]*(?:\.[a-z][a-z\d]{0,9}|\.[A-Z]{1,4}|\b(?:Makefile|Dockerfile|LICENSE|README))$/u
    .test(word) && !/^(?:e\.g|i\.e)$|^\/\//.test(word);
}

/** Resolves paths as users write them: partial, from another machine, in a URL or as a module name. */
export class PathFinder {
  readonly #byStem: Map<string, string[]>;

  /** `folder` is the working directory. Like `paths`, it is relative to the project root. */
  constructor(paths: readonly string[], private readonly folder = "") {
    this.#byStem = Map.groupBy(paths, (path) => namesOf(moduleOf(path)).at(-1) ?? "");
  }

  /** Returns the files whose paths share the longest suffix with this one. */
  files(written: string): string[] {
    const wanted = namesOf(written).filter((name) => name !== "..");
    const hasEnding = /\.[^/]*$/.test(written);
    const ends = (this.#byStem.get(namesOf(moduleOf(written)).at(-1) ?? "") ?? []).map((path) => {
      const own = namesOf(hasEnding ? path : path.replace(/\.\w+$/, ""));
      const shared = commonSuffixLength(own, wanted);
      // `/usr/lib/json/decoder.py` is not the project's `src/decoder.py`.
      return { path, shared: shared > 1 || shared === Math.min(own.length, wanted.length) ? shared : 0 };
    });
    return this.#best(ends);
  }

  /** Returns the file of a dotted name such as `shop.cart.Cart.total`. */
  module(dotted: readonly string[]): string[] {
    for (let length = dotted.length; length > 0; length--) {
      const wanted = dotted.slice(0, length).map((name) => name.toLowerCase());
      const found = this.#best((this.#byStem.get(wanted.at(-1) ?? "") ?? []).map((path) => (
        { path, shared: commonSuffixLength(namesOf(moduleOf(path)), wanted) === length ? length : 0 }
      )));
      if (found.length) return found;
    }
    return [];
  }

  #best(matches: { path: string; shared: number }[]): string[] {
    const most = matches.reduce((most, { shared }) => Math.max(most, shared), 1);
    const best = matches.filter(({ shared }) => shared === most).map(({ path }) => path);
    const near = best.filter((path) => !this.folder || path.startsWith(`${this.folder}/`));
    const from = this.folder ? namesOf(this.folder).length : 0;
    const exact = near.filter((path) => namesOf(path).length === from + most);
    const chosen = [exact, near, best].find(({ length }) => length) ?? [];
    return chosen.length > MAX_SAME_NAME ? [] : chosen;
  }
}

/** Returns a path without its extension. A Python package's `__init__` is named after its folder. */
export function moduleOf(path: string): string {
  return path.replace(/(?<=[^/])\.\w+$/, "").replace(/\/__init__$/, "");
}

function namesOf(path: string): string[] {
  return path.normalize().toLowerCase().split("/").filter((name) => name && name !== ".");
}

function commonSuffixLength(a: readonly string[], b: readonly string[]): number {
  let shared = 0;
  while (shared < Math.min(a.length, b.length) && a.at(-1 - shared) === b.at(-1 - shared)) shared++;
  return shared;
}
