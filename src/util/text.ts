export function oneLine(text: string, limit: number): string {
  const flat = text.trimStart().slice(0, limit * 8).replace(/\s+/g, " ").trim();
  return wholeCharacters(flat.length <= limit ? flat : `${flat.slice(0, limit - 1)}…`);
}

/** Drops half a surrogate pair left by truncation, which would otherwise be encoded as U+FFFD. */
export function wholeCharacters(text: string): string {
  return text.isWellFormed() ? text : text.replace(/\p{Surrogate}/gu, "");
}

/** Drops a partial UTF-8 character from the start of truncated bytes, such as the output of `tail -c`. */
export function fromCharacterStart(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(Math.max(0, bytes.subarray(0, 4).findIndex((byte) => byte >> 6 !== 0b10)));
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function listed(names: readonly string[], most = 10): string {
  const shown = names.slice(0, most).map((name) => oneLine(name, 120)).join(", ");
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** Wraps text in a Markdown code block whose fence is longer than any in the text. */
export function fenced(content: string): string {
  const longest = [...content.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${content}\n${fence}`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1000) return plural(bytes, "byte");
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  if (bytes >= 1e8) return `${Math.round(bytes / 1e6)} MB`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Returns the UTF-8 length, which predicts the token count better than the character count does. */
export function byteLength(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? new TextEncoder().encode(text).length : text.length;
}

// deno-lint-ignore no-control-regex
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])/g;

/** Removes colours, cursor movements and other terminal escape sequences. */
export function stripEscapes(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "");
}

/** Quotes text as a single shell word. */
export function quoteWord(word: string): string {
  return /^(?:~\/)?[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Splits on whitespace, except inside quotes or after a backslash. An apostrophe within a word is not a quote. */
export function splitWords(line: string): string[] {
  return (line.match(/(?:(?<![^\s=])(?:"[^"]*"|'[^']*')|\\ |\S)+/g) ?? []).map((word) =>
    word.replace(/(?<![^=])(?:"([^"]*)"|'([^']*)')|\\( )/g, "$1$2$3")
  );
}

// deno-lint-ignore no-control-regex
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes control characters visible, so that text from a model or a file cannot act on the terminal or hide in it. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`);
}
