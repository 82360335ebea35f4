import { KolkError } from "../../protocol/errors.ts";
import { plural } from "../../util/text.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { unmask } from "../../safety/secrets/hidden_parts.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { hasOnlyCr, withLf } from "../files/line_endings.ts";
import { matchExactly } from "./exact.ts";
import { findSplices } from "./match.ts";
import { nearestLines } from "./nearest.ts";
import { refusePlaceholder } from "./placeholder.ts";
import { applySplices, lineAt } from "./splice.ts";

const LINES_NAMED = 10;

export interface Edit {
  old: string;
  new: string;
  replace_all?: boolean;
}

interface Edited {
  text: string;
  report: string;
}

/**
 * An edit by a model that has seen the text scrubbed. It may quote a mask, as long as it keeps it or, in a secret
 * file, gives its name a new value.
 */
export function editAmongSecrets(text: string, edit: Edit, shown: string, tolerant: boolean, scrub: Scrub): Edited {
  if (hasOnlyCr(text)) {
    const inLf = { ...edit, old: withLf(edit.old), new: withLf(edit.new) };
    const edited = editAmongSecrets(withLf(text), inLf, shown, tolerant, scrub);
    return { ...edited, text: edited.text.replaceAll("\n", "\r") };
  }
  const mask = firstMask(edit.old);
  if (!mask) return editText(text, edit, shown, tolerant, scrub);
  const edited = editText(scrub(text), edit, shown, tolerant);
  const restored = unmask(edited.text, text, scrub, isSecretFile(shown));
  if (restored !== undefined) return { ...edited, text: restored };
  throw new KolkError(
    `${mask} in old only stands for a secret that is kept from you, and ${shown} has the real value, so nothing ` +
      "changed. Edit only text beside the mask. If the value itself must go, use a command such as sed that finds " +
      "the line by its name.",
  );
}

/** Carries out one edit on a file's text, or throws what the model should do instead. */
export function editText(text: string, edit: Edit, shown: string, tolerant = true, scrub?: Scrub): Edited {
  if (edit.old === edit.new) {
    throw new KolkError("old and new are the same, so nothing changed. Put the changed text in new.");
  }
  const splices = (tolerant ? findSplices : matchExactly)(text, edit.old, edit.new);
  const [first] = splices;
  if (!first) {
    const nearest = tolerant && nearestLines(scrub?.(text) ?? text, edit.old);
    const advice = nearest
      ? `Copy it from the nearest lines, without their numbers:\n${nearest}`
      : "Read the file and copy the text from it.";
    throw new KolkError(`old was not found in ${shown}, so nothing changed. ${advice}`);
  }
  if (splices.length > 1 && !edit.replace_all) {
    const lines = [...new Set(splices.slice(0, LINES_NAMED).map(({ start }) => lineAt(text, start)))].join(", ");
    throw new KolkError(
      `old matches ${splices.length} places in ${shown} (lines ${lines}), so nothing changed. ` +
        "Add the lines around it to make it unique, or set replace_all.",
    );
  }
  if (tolerant) refusePlaceholder(text.slice(first.start, first.end), first.text);
  const edited = applySplices(text, splices);
  const where = edited.count === 1 ? `at line ${lineAt(text, first.start)}` : `in ${plural(edited.count, "place")}`;
  return { text: edited.text, report: `Edited ${shown} ${where}.` };
}
