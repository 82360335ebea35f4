import { KolkError } from "../../protocol/errors.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import { unmask } from "../../safety/secrets/masked_edits.ts";
import { firstMask } from "../../safety/secrets/masks.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { plural } from "../../util/text.ts";
import { hasOnlyCr, withLf } from "../files/line_endings.ts";
import { findSplices } from "./match.ts";
import { nearestLines } from "./nearest_lines.ts";
import { refusePlaceholder } from "./placeholder.ts";
import { applySplices, lineAt, matchExactly } from "./splice.ts";

const MAX_LINES_LISTED = 10;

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
 * Applies an edit by a model that saw the scrubbed text. The edit may quote a mask if it keeps the mask or, in a secret
 * file, assigns a new value.
 */
export function editMaskedText(text: string, edit: Edit, shown: string, tolerant: boolean, scrub: Scrub): Edited {
  if (hasOnlyCr(text)) {
    const inLf = { ...edit, old: withLf(edit.old), new: withLf(edit.new) };
    const edited = editMaskedText(withLf(text), inLf, shown, tolerant, scrub);
    return { ...edited, text: edited.text.replaceAll("\n", "\r") };
  }
  const mask = firstMask(edit.old);
  if (!mask) return editText(text, edit, shown, tolerant, scrub);
  const edited = editText(scrub(text), edit, shown, tolerant);
  const restored = unmask(edited.text, text, scrub, isSecretFile(shown));
  if (restored !== undefined) return { ...edited, text: restored };
  throw new KolkError(
    `${mask} in old is a placeholder for a hidden secret, and ${shown} has the real value, so nothing ` +
      "changed. Edit only text beside the mask. If the value itself must go, use a command such as sed that finds " +
      "the line by its name.",
  );
}

/** Applies one edit to a file's text, or throws an error that tells the model what to do instead. */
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
    const lines = [...new Set(splices.slice(0, MAX_LINES_LISTED).map(({ start }) => lineAt(text, start)))].join(", ");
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
