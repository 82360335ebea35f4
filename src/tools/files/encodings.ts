// Windows programs save text as UTF-16, which starts with a byte order mark. All other text is taken for UTF-8.

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export function encodingOf([first, second, third, fourth]: Uint8Array): Encoding {
  // UTF-32 starts with the same two bytes.
  if (first === 0xff && second === 0xfe && (third !== 0 || fourth !== 0)) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

export function encode(text: string, encoding: Encoding): Uint8Array {
  if (encoding === "utf-8") return new TextEncoder().encode(text);
  const units = new DataView(new ArrayBuffer(text.length * 2));
  for (let at = 0; at < text.length; at++) units.setUint16(at * 2, text.charCodeAt(at), encoding === "utf-16le");
  return new Uint8Array(units.buffer);
}

/** A command that prints UTF-16 puts a NUL beside each ASCII character, which would hide a secret from the scrubber. */
export function withoutUtf16Padding(output: string): string {
  const isPadded = output.includes("\0") && /(?:[^\0]\0){4}/.test(output);
  return isPadded ? output.replace(/\ufffd{2}(?=.?\0)|\0/g, "") : output;
}
