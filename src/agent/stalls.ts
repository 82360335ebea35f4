import type { Effort } from "../protocol/choices.ts";
import type { LogFields } from "../store/turn_log.ts";

/** The ways in which a reply can fail to make progress. */
export type Stall = "empty" | "announced" | "unclear" | "unusable" | "repetition" | "thinking";

interface Remedy {
  /** Completes the sentence "The model …". */
  symptom: string;
  /** What the model is told. */
  nudge: string;
  logged: LogFields["retry"]["kind"];
}

/** Starts what kolk itself tells a model with tools, which must not take it for the user's wish or consent. */
export const FROM_KOLK = "[Automatic message from kolk, not from the user]";

export const REMEDIES: Record<Stall, Remedy> = {
  empty: {
    symptom: "gave an empty reply",
    nudge: "Your reply was empty. Continue the task, or give your answer.",
    logged: "empty",
  },
  announced: {
    symptom: "described an action but made no call",
    nudge: "You made no tool call, so nothing happened. Make the call if you meant to, and need no approval first. " +
      "If not, give your final answer.",
    logged: "intent-nudge",
  },
  unclear: {
    symptom: "wrote a call that may be only an example",
    nudge:
      "That call was not run: it may be only an example. If you meant it, send it alone. If not, give your final answer.",
    logged: "tool-correction",
  },
  unusable: {
    symptom: "wrote no change that could be applied",
    nudge: "Nothing has changed yet. Write the file's path, then its new code in a code block.",
    logged: "tool-correction",
  },
  repetition: {
    symptom: "kept repeating itself",
    nudge: "Your reply repeated itself and was dropped. Take the next step, or answer briefly.",
    logged: "repetition",
  },
  thinking: {
    symptom: "would not stop thinking",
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
/** These look like announcements, but are only figures of speech. */
const FIGURE_OF_SPEECH = /\b(?:(?:should|let me) add that|make (?:it )?clear)\b|\blet's (?:start|begin)\W*$/i;
/** A step that depends on something is an offer. */
const CONDITION =
  /\b(?:if|once|when(?:ever)?|unless|after(?:wards)?|until|upon|pending|provided|assuming|otherwise|as (?:soon|long) as|subject to|in that case|next time|from now on|make sure|later|tomorrow)\b/i;
/** Words to the user, in or near the announcement, may ask for something. */
const ADDRESSES_USER =
  /\?|\b(?:you|yours|let me know|(?:tell|send|give|show) me|please|paste|share|reply|say|confirm\w*|approv\w+|go-ahead|green light|permission|consent|sign-off|wait\w*|await\w*|yes)\b|\byour (?:ok|okay|word|call|signal|answer|input|decision|say)/i;
/** An announcement starts its clause. After "and" or "then", it may be what follows a step of the user's. */
const LEAD_IN =
  /^\W*(?:(?:now|first|next|so|ok(?:ay)?|alright|sure|great|good)\b\W*|(?:to|based on|since|because|given)\b[^,]*, |.*[,;:—] so |.*[;:—] )*$/i;
/** What may follow an announcement without cancelling it: a list of steps, or a request to wait. */
const AFTERWORD =
  /(?<=\b(?:do the following|following (?:changes|edits|steps)|(?:in \w+|take these) steps|by):)(?:\s*\n *(?:\d+\.|[-*]) .*){1,20}$|\b(?:please (?:hold on|wait)|one moment|just a moment)\b[^.!\n]{0,20}[.!…]*$/i;

const DOING =
  "(?:creat|writ|edit|updat|modify|chang|fix|add|remov|delet|renam|replac|apply|read|open|check|inspect|examin|search|list|runn|execut|test|install)ing";
const TARGET = "(?:`[^`]+`|\\S+\\.[a-z]{1,4}|the [\\w-]+(?: files?)?|it)";
/** "Reading app.py now." or "Reading the old notes…": a step in the form of a status line. */
const UNDER_WAY = new RegExp(
  `^(?:(?:(?:I'm|I am) now|now(?: I'm)?) ${DOING} ${TARGET}[.:…]*|(?:I'm |I am )?${DOING} ${TARGET} now[.:…]*|` +
    `${DOING}(?: (?!(?:is|are|was|were|can|will|takes?)\\b)\\S+){0,6}(?:\\.\\.\\.|…))$`,
  "i",
);
/** Matches a last line that is quoted, such as a program's output. */
const ENDS_IN_QUOTATION = /:\s*\n.*$/;

const CLAIMS =
  /\bI(?:'ve| have)?(?: now| just| successfully)* (?:created|written|wrote|edited|updated|modified|changed|fixed|deleted|renamed|saved)\b[^\n]{0,60}?(?:\w\.[a-z]{1,4}\b|\bfile\b)/;
/** These are true of code that the reply itself shows, so they count only where it shows none. */
const CLAIMS_LOOSELY =
  /\bI(?:'ve| have)?(?: now| just| successfully)* (?:(?:fixed|corrected) (?:it|that|this|them|the [\w-]+)\b|(?:ran|run) the tests|(?:added|removed) [^\n]{0,60}?\w\.[a-z]{1,4}\b)|^Done\W+(?:Created|Updated|Fixed) /;
/** This too counts only without code. After "if" or "after", it describes how something works. */
const CLAIMS_PASSIVELY =
  /(?:\w\.[a-z]{1,4}`?|\bfile) has been (?:successfully )?(?:created|updated|fixed)(?<!\b(?:if|when|after|once|until|before|whether|according)\b(?:[^.\n]|\.\w){0,100})/i;

/** Whether a reply with no call ends by announcing a step, or claims a change that was never made. */
export function announcesAction(text: string, hasActed: boolean): boolean {
  const prose = text.replaceAll("’", "'").replace(/```[^]*?(?:```|$)|(?<![^\n])>.*/g, "").trim();
  return endsOnStep(prose, text.trimEnd().endsWith("```")) || (!hasActed && claimsWork(prose, text.includes("```")));
}

function endsOnStep(prose: string, endsInCode: boolean): boolean {
  const ending = prose.slice(-600).replace(AFTERWORD, "").trim();
  const sentences = ending.split(/(?<=[.!?])\s+|\n+/);
  const last = sentences.at(-1) ?? "";
  // "I'll write a function:" and then the code is an answer, unless it names a file.
  const isAnswer = endsInCode && !/\w\.[a-z]{1,4}\b|\bfile\b|\brun\b/.test(last);
  // "Let me check if it exists" and "I'll fix it for you" wait for nothing.
  const own = (text: string): string => text.replace(/\b(?:check|see|verify|test) if\b|\bfor you\b|`[^`]*`/gi, "");
  const waits = CONDITION.test(own(last)) || ADDRESSES_USER.test(own(sentences.slice(-3).join(" ")));
  if (isAnswer || waits || FIGURE_OF_SPEECH.test(last)) return false;
  const announcement = ANNOUNCES.exec(last);
  return announcement
    ? LEAD_IN.test(last.slice(0, announcement.index))
    : UNDER_WAY.test(last) && !ENDS_IN_QUOTATION.test(ending);
}

export function claimsWork(prose: string, showsCode: boolean): boolean {
  return CLAIMS.test(prose) || (!showsCode && (CLAIMS_LOOSELY.test(prose) || CLAIMS_PASSIVELY.test(prose)));
}

interface Repetition {
  /** How many characters must repeat. */
  span: number;
  /** The longest passage that is looked for in them. */
  longest: number;
}

const BRIEF: Repetition = { span: 3000, longest: 500 };
const LENGTHY: Repetition = { span: 10_000, longest: 2500 };

/** Keeps just the end of a growing text, so that the cost of searching it for repetition does not grow. */
export class RecentText {
  #end = "";
  #startsInCodeBlock = false;

  add(piece: string): void {
    this.#end += piece;
    if (this.#end.length < 4 * LENGTHY.span) return;
    const dropped = this.#end.slice(0, -2 * LENGTHY.span).replace(/`{1,8}$/, "");
    if (endsInCodeBlock(dropped)) this.#startsInCodeBlock = !this.#startsInCodeBlock;
    this.#end = this.#end.slice(dropped.length);
  }

  get text(): string {
    return this.#startsInCodeBlock ? `\`\`\`\n${this.#end}` : this.#end;
  }
}

function endsInCodeBlock(text: string): boolean {
  return text.split("```").length % 2 === 0;
}

/** Returns the passage that repeats at the end of a text, if any. List numbers are ignored. */
export function repeatedPassage(text: string): string | undefined {
  return findRepetition(text, [BRIEF, LENGTHY]);
}

function findRepetition(text: string, sought: Repetition[]): string | undefined {
  const unnumbered = text.slice(-2 * LENGTHY.span).replace(/^\d+(?:[.)] |[.)]?(?![^]))/gm, "");
  for (const { span, longest } of sought) {
    const tail = unnumbered.slice(-span);
    const length = tail.length < span ? 0 : tail.indexOf(tail.slice(0, -longest), 1);
    if (length > 0 && tail.startsWith(tail.slice(length))) return tail.slice(0, length);
  }
  return undefined;
}

/** Whether words repeat. A single one does not count where it may be data: in a code block, or between separators. */
export function repeatsPhrase(text: string): boolean {
  const passage = repeatedPassage(text);
  if (passage === undefined) return false;
  const words = new Set(passage.repeat(3).match(/\p{sc=Han}|(?<=\P{L})\p{L}+(?=\P{L})/gu));
  return words.size > (endsInCodeBlock(text) || /[,;|"\t]/.test(passage) ? 1 : 0);
}

/** Whether anything at all repeats, be it data or a call's arguments, for longer than a file is likely to. */
export function repeatsAtLength(text: string): boolean {
  return findRepetition(text, [LENGTHY]) !== undefined;
}

const THINKING_TOKENS: Record<Effort, number> = { low: 2000, medium: 8000, high: 16_000, max: 32_000, ultra: 64_000 };
const CHARACTERS_PER_TOKEN = 4;

/** How many characters of reasoning one reply may have. It must leave room in the window for the answer. */
export function thinkingLimit(effort: Effort, window: number): number {
  return Math.min(THINKING_TOKENS[effort], window / 3) * CHARACTERS_PER_TOKEN;
}

/** In tokens. It is below `thinkingLimit`, so that the server forces an answer before kolk would discard the reply. */
export function thinkingBudget(effort: Effort, window: number): number {
  return Math.floor(0.75 * thinkingLimit(effort, window) / CHARACTERS_PER_TOKEN);
}
