// Which keys are taken, and for whom.
import { usageError } from "../../protocol/errors.ts";
import type { KeyOwner } from "../../providers/keys/owners.ts";
import { isWellFormed, type KeyFormat, keyFormatOf } from "../../providers/keys/formats.ts";
import { isNameLike } from "./request.ts";

/** Throws for what is no key at all. */
export function examine(key: string): KeyFormat {
  const shape = keyFormatOf(key);
  if (shape.kind === "subscription") {
    throw usageError(
      `That is ${shape.what}, which kolk never stores or uses. /plogin signs in through the vendor's own program.`,
    );
  }
  if (shape.kind === "credential") {
    throw usageError(`That looks like ${shape.what}, so it is not stored. Give a model provider's API key.`);
  }
  if (!isWellFormed(key)) {
    throw usageError("That is too long, or has a space, a second line or a character that no key has. Copy it again.");
  }
  return shape;
}

/** Throws where the key would go to a host that it does not belong to. The user's own endpoint takes any. */
export function admit(key: string, shape: KeyFormat, holder: KeyOwner | undefined): void {
  if (holder && !holder.service) return;
  if (shape.kind === "foreign") {
    const name = shape.title.toLowerCase().replace(" ", "");
    throw usageError(
      `That is a key of ${shape.title}, which kolk has no preset for. Put "endpoints": {"${name}": "${shape.address}"} ` +
        `into settings.json, start kolk again, and run /key ${name}.`,
    );
  }
  if (holder && shape.kind === "service" && shape.service !== holder.service) {
    throw usageError(`That is a key of ${shape.title}, so ${holder.name} must not get it. Run /key ${shape.service}.`);
  }
  if ((holder || shape.kind === "service") && (isNameLike(key) || /\.{3}|\*{3}/.test(key))) {
    throw usageError("That is only a part of a key. Copy all of it, and give it again.");
  }
}
