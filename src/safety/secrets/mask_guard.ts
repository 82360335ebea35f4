import { KolkError } from "../../protocol/errors.ts";
import type { Scrub } from "../scrubber.ts";
import { hiddenParts } from "./hidden_parts.ts";
import { firstMask } from "./masks.ts";

const PROSE = /\.(?:md|markdown|rst|adoc)$/i;
/** A search, perhaps cut short or counted, which cannot write. */
const ONLY_SEARCHES = /^\s*(?:git )?(?:[ef]?grep|rg) [^\n;&>`$|]*(?:\|\s*(?:head|tail|wc)[\w -]*)?$/;

/**
 * Throws if a file would get a mask where a real value belongs. Prose, and a file that already has such text of its
 * own, may get more of it, as long as none of their hidden values is lost.
 */
export function refuseWrittenMask(shown: string, before: string, after: string, scrub: Scrub): void {
  if (!firstMask(after)) return;
  const had = new Set(before.split("\n").map((line) => line.trim()));
  const mask = firstMask(after.split("\n").filter((line) => !had.has(line.trim())).join("\n"));
  if (!mask) return;
  const kept = new Set(hiddenParts(after, scrub).map((part) => part?.real));
  const losesValue = hiddenParts(before, scrub).some((part) => part && !kept.has(part.real));
  if (!losesValue && (PROSE.test(shown) || firstMask(before))) return;
  const wayOut = losesValue
    ? "The file has the real value. Use edit on the other lines, and leave that one as it is."
    : "Have the code read the value from the environment, copy it with a command such as cp or grep, " +
      "or ask the user to fill it in. If you mean these very words, write the bracket as an escape.";
  throw new KolkError(`${mask} only stands for a secret that is kept from you, so ${shown} was not written. ${wayOut}`);
}

/** What a command does with its text cannot be known, so only a search may hold a mask. */
export function refuseMaskInCommand(command: string): void {
  const mask = firstMask(command.replaceAll("\\]", "]"));
  if (!mask || ONLY_SEARCHES.test(command)) return;
  throw new KolkError(
    `${mask} only stands for a secret that is kept from you, so the command was not run. ` +
      "Let the command take the value from its variable or its file, or match the line by its name alone.",
  );
}
