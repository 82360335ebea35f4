export const MAX_IMAGE_BYTES = 5_000_000;
/** How many leading bytes identify an image's type. */
export const MAGIC_BYTES = 12;

/** The formats that every server with vision accepts. */
const TYPES: readonly [RegExp, string][] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF[^]{4}WEBP/, "image/webp"],
];

export function imageTypeOf(start: Uint8Array): string | undefined {
  return TYPES.find(([sign]) => sign.test(String.fromCharCode(...start.subarray(0, MAGIC_BYTES))))?.[1];
}
