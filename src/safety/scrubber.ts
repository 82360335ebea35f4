import type { Environment } from "../platform/environment.ts";
import { stripEscapes } from "../protocol/text.ts";
import { findAssigned } from "./secrets/assignments.ts";
import type { KeyHandle } from "./secrets/key_handle.ts";
import { findKnown, type KnownValue, knownValues } from "./secrets/known_values.ts";
import { applyMasks } from "./secrets/masks.ts";
import { findPrivateKeys } from "./secrets/private_keys.ts";
import { findShaped } from "./secrets/shapes.ts";

/** kolk's own secrets. Commands do not inherit them, and no tool result shows their values. */
export const OWN_SECRETS = ["KOLK_API_KEY", "KOLK_TOKEN"];

/** A mask can uncover a neighbour, as when two tokens touch. The bound keeps the time linear. */
const MOST_PASSES = 4;

/** Masks the secrets in a text. Each line stays one line, and one without a secret keeps its bytes. */
export type Scrub = (text: string) => string;

/** `keys` are those that kolk has in use, and may grow. */
export function scrubberFor(env: Environment, keys: readonly KeyHandle[] = []): Scrub {
  let known: KnownValue[] | undefined;
  const scrubPlain: Scrub = (text) => {
    known ??= knownValues(env, OWN_SECRETS);
    for (const key of keys) text = key.maskIn(text);
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const found = [...findKnown(text, known), ...findPrivateKeys(text), ...findShaped(text), ...findAssigned(text)];
      const masked = applyMasks(text, found);
      if (masked === text) break;
      text = masked;
    }
    return text;
  };
  return (text) => scrubPlain(text.includes("\x1b") ? scrubColoured(text, scrubPlain) : text);
}

/** A colour may start in the middle of a secret, so a line that has one loses its colours. */
function scrubColoured(text: string, scrub: Scrub): string {
  const plain = stripEscapes(text);
  const [before, after] = [plain.split("\n"), scrub(plain).split("\n")];
  return text.split("\n").map((line, index) => before[index] === after[index] ? line : after[index]).join("\n");
}
