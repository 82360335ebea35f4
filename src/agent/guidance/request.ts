import type { Aim } from "../../tools/merge/aim.ts";
import { pathsIn } from "./paths.ts";
import * as wording from "./wording.ts";

/** What a prompt asks for, as far as patterns tell. */
export interface Request {
  text: string;
  wants: "answer" | "change" | "unclear";
  /** It says that something is wrong. */
  complains: boolean;
  /** It says that tests or a build fail. */
  citesFailure: boolean;
  /** It asks for nothing but a new name for something in the code. */
  renames: boolean;
  /** It asks for a command to be run. */
  runs: boolean;
  /** It asks for work on the tests themselves. */
  coversTests: boolean;
}

const OPENING_LENGTH = 2000;
const NAME_PART = "[[\\p{L}\\p{N}_]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}]]";

export function readRequest(prompt: string): Request {
  const text = prompt.trim().replaceAll("’", "'");
  const opening = text.slice(0, OPENING_LENGTH);
  return {
    text,
    wants: whatIsWanted(opening),
    complains: wording.COMPLAINS.test(opening) || /\bfix\b/i.test(opening),
    citesFailure: wording.FAILURE.test(opening) && wording.CHECKS.test(opening),
    renames: onlyRenames(opening),
    runs: wording.RUNS.test(opening),
    coversTests: wording.TEST_WORK.test(opening) && !wording.SPARES_TESTS.test(opening),
  };
}

function whatIsWanted(opening: string): Request["wants"] {
  if (wording.FORBIDS.test(opening)) return "answer";
  const [first = "", ...rest] = opening.split(/(?<=[.?!])\s+/);
  const asks = wording.QUESTION.test(first);
  if (wording.ORDERS.test(asks ? rest.join(" ") : opening) || /\b(?:and|please) fix\b/i.test(first)) return "change";
  if (asks || (/[?？]$/.test(opening) && !wording.RUNS.test(opening))) return "answer";
  return wording.COMPLAINS.test(opening) || wording.ORDERS_ABROAD.test(opening) ? "change" : "unclear";
}

function onlyRenames(opening: string): boolean {
  const rest = /^(?:please |can you |could you )?rename\b(.*)/is.exec(opening)?.[1];
  if (rest === undefined || pathsIn(/\bto (\S+)/.exec(rest)?.[1] ?? "").length) return false;
  // To update its uses is part of a rename.
  return !wording.ORDERS.test(rest.replace(/\b(?:update|fix|change)\b/gi, "follow"));
}

/** `mending` is for the tries after a red check, which correct what an earlier one added. */
export function aimOf(request: Request, mending: boolean): Aim {
  const opening = request.text.slice(0, OPENING_LENGTH);
  const removals = [...opening.matchAll(wording.REMOVAL)].map((match) => match.at(-1)).join(" ");
  const singular = { text: `${removals} ${removals.replace(/s\b/g, "")}` };
  return {
    adds: !mending && wording.ADDS.test(opening) && !wording.ALTERS.test(opening),
    duplicates: !mending && wording.DUPLICATES.test(opening),
    mayRemove: (name) => wording.TAKES_BACK.test(opening) || (name !== "" && mentions(singular, name)),
    mentions: (word) => mentions(request, word),
  };
}

export function mentions({ text }: Pick<Request, "text">, word: string): boolean {
  return wholeWord(word).test(text);
}

export function wholeWord(word: string, flags = ""): RegExp {
  return new RegExp(`(?<!${NAME_PART})${RegExp.escape(word)}(?!${NAME_PART})`, `${flags}v`);
}
