export interface Hunk {
  old: string;
  new: string;
}

/** An unclosed section matches to the end of the text, which keeps the search linear. */
const SEARCH_AND_REPLACE = /^<{5,} ?\w*\n([^]*?)(?:^={5,}\n|(?![^]))([^]*?)(?:^(>{5,})|(?![^]))/gm;
const HEADER = /^(?:diff |index |--- |\+\+\+ |\\ No newline)/;

/** Parses a unified diff or SEARCH/REPLACE block. Returns undefined for plain code. */
export function hunksIn(code: string, language: string): { hunks: Hunk[]; path?: string } | undefined {
  const marked = [...code.matchAll(SEARCH_AND_REPLACE)].filter(([, , , closing]) => closing);
  if (marked.length) return { hunks: marked.map(([, old = "", text = ""]) => ({ old, new: text })) };
  if (!/^(?:diff|patch)$/.test(language) && !/^@@ .*@@|^--- .*\n\+\+\+ /m.test(code)) return undefined;
  const hunks = code.split(/^@@.*\n?/m).map((part): Hunk => {
    const lines = part.replace(/\n$/, "").split("\n").filter((line) => !HEADER.test(line));
    const side = (other: string): string =>
      lines.filter((line) => !line.startsWith(other)).map((line) => `${line.replace(/^[ +-]/, "")}\n`).join("");
    return { old: side("+"), new: side("-") };
  });
  return { hunks: hunks.filter((hunk) => hunk.old !== hunk.new), path: /^\+\+\+ (?:b\/)?(\S+)/m.exec(code)?.[1] };
}
