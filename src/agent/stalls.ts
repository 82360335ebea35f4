import type { Effort } from "../protocol/choices.ts";
import type { LogFields } from "../store/turn_log.ts";

/** The ways in which a reply can bring a turn no further. */
export type Stall = "empty" | "announced" | "unclear" | "unusable" | "repetition" | "thinking";

interface Remedy {
  /** Fits after "the model". */
  symptom: string;
  /** What the model is told. */
  nudge: string;
  logged: LogFields["retry"]["kind"];
}

export const REMEDIES: Record<Stall, Remedy> = {
  empty: {
    symptom: "gave an empty reply",
    nudge: "Your reply was empty. Go on with the task, or give your answer.",
    logged: "empty",
  },
  announced: {
    symptom: "spoke of an action but made no call",
    nudge: "You made no tool call, so nothing happened. Make the call now. If none is needed, give your final answer.",
    logged: "intent-nudge",
  },
  unclear: {
    symptom: "wrote a call that may be only an example",
    nudge:
      "That call was not run, since it may be only an example. If you meant it, send it alone. If not, give your final answer.",
    logged: "tool-correction",
  },
  unusable: {
    symptom: "wrote no change that could be made",
    nudge: "Nothing has changed yet. Write the file's path, then its new code in a code block.",
    logged: "tool-correction",
  },
  repetition: {
    symptom: "kept repeating itself",
    nudge: "Your reply repeated itself and was dropped. Take the next step, or answer briefly.",
    logged: "repetition",
  },
  thinking: {
    symptom: "thought without end",
    nudge: "You have thought enough. Take the next step now, or answer briefly.",
    logged: "thinking",
  },
};

const ACTS =
  "create|write|edit|update|modify|change|fix|add|remove|delete|rename|replace|apply|implement|read|open|check|look|inspect|examine|search|find|list|run|execute|test|install|start|make|use|call|try|begin|explore|investigate|verify|review|analy[sz]e|see what|do the following";
const ANNOUNCES = new RegExp(
  `\\b(?:I'll|I will|I'm going to|I am going to|let me|let's|I need to|I should) (?:(?:now|first|next|then|also|just|quickly|go ahead and|proceed to|take a) )*(?:${ACTS})\\b`,
  "i",
);
const WAITS_FOR_USER =
  /\?|\b(?:if|once|when|unless|after) you\b|\blet me know\b|\btell me\b|\bnext time\b|\bfrom now on\b|\bmake sure\b/i;
const CLAIMS =
  /\bI(?:'ve| have)?(?: now| just| successfully)* (?:created|written|wrote|edited|updated|modified|changed|fixed|deleted|renamed|saved)\b[^\n]{0,60}?(?:\w\.[a-z]{1,4}\b|\bfile\b)/;
/** These are true of code that the reply itself shows, so they count only where it shows none. */
const CLAIMS_LOOSELY =
  /\bI(?:'ve| have)?(?: now| just| successfully)* (?:fixed the (?:bug|issue|error)|(?:ran|run) the tests|(?:added|removed) [^\n]{0,60}?\w\.[a-z]{1,4}\b)|(?:\w\.[a-z]{1,4}`?|\bfile) has been (?:successfully )?(?:created|updated|fixed)|^Done\W+(?:Created|Updated|Fixed) /;
/** What may follow an announcement without taking it back: a list of its steps, or a plea for patience. */
const AFTERWORD =
  /(?<=:)(?:\s*\n *(?:\d+\.|[-*]) .*){1,20}$|\b(?:please (?:hold on|wait)|one moment|just a moment)\b[^.!\n]{0,20}[.!…]*$/i;

/** Whether a reply with no call ends on a step that it is about to take, or claims a change where none was ever made. */
export function speaksOfAction(text: string, hasActed: boolean): boolean {
  const prose = text.replaceAll("’", "'").replace(/```[^]*?(?:```|$)|(?<![^\n])>.*/g, "").trim();
  const last = prose.slice(-600).replace(AFTERWORD, "").trim().split(/(?<=[.!?])\s+|\n+/).at(-1) ?? "";
  // "I'll write a function:" and then the code is an answer, unless it names a file.
  const showsCode = text.trimEnd().endsWith("```") && !/\w\.[a-z]{1,4}\b|\bfile\b|\brun\b/.test(last);
  const claims = CLAIMS.test(prose) || (!text.includes("```") && CLAIMS_LOOSELY.test(prose));
  return (ANNOUNCES.test(last) && !WAITS_FOR_USER.test(last) && !showsCode) || (!hasActed && claims);
}

/** How much text must repeat, and the longest passage that is looked for in it. */
const REPETITIONS = [[3000, 500], [10_000, 2500]] as const;

/** The passage that a text ends in over and over, if it does. The numbers of a list make no difference. */
export function repeatedPassage(text: string): string | undefined {
  const unnumbered = text.slice(-20_000).replace(/^\d+(?:[.)] |[.)]?(?![^]))/gm, "");
  for (const [span, longest] of REPETITIONS) {
    const tail = unnumbered.slice(-span);
    const length = tail.length < span ? 0 : tail.indexOf(tail.slice(0, -longest), 1);
    if (length > 0 && tail.startsWith(tail.slice(length))) return tail.slice(0, length);
  }
  return undefined;
}

/** Data may repeat one value at length. A reply is ended early only for a phrase. */
export function repeatsPhrase(text: string): boolean {
  const passage = repeatedPassage(text) ?? "";
  return new Set(passage.repeat(3).match(/\p{sc=Han}|(?<=\P{L})\p{L}+(?=\P{L})/gu)).size > 1;
}

const THINKING_TOKENS: Record<Effort, number> = { low: 2000, medium: 8000, high: 16_000, max: 32_000, ultra: 64_000 };
const CHARACTERS_PER_TOKEN = 4;

/** How many characters of reasoning one reply may have. It must leave room in the window for the answer. */
export function thinkingLimit(effort: Effort, window: number): number {
  return Math.min(THINKING_TOKENS[effort], window / 3) * CHARACTERS_PER_TOKEN;
}
