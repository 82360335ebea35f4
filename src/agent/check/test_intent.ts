// Finds out whether the user asked for a change to the tests.
import { basename } from "../../platform/paths.ts";
import { clip } from "../../tools/output.ts";
import { listed } from "../../util/text.ts";
import type { Sleep } from "../../util/time.ts";
import { askChoice } from "../side_request.ts";
import type { Turn } from "../turn.ts";

/** What a request asks for: a change to the tests themselves, one that they must follow, or neither. */
export type TestIntent = typeof INTENTS[number];

const INTENTS = ["fix-code", "new-behaviour", "edit-tests"] as const;
const REQUEST_BYTES = 1500;
const EARLIER_REQUESTS = 2;
const QUESTION = `What does the newest request ask for? Say one of these:
"fix-code": to fix, tidy or extend the code, or to get tests to pass. The existing tests still describe what is wanted.
"new-behaviour": a rename, a removal or a different result, which contradicts what this failing test expects.
"edit-tests": in so many words, to edit or delete existing tests, or to change how they are run.`;

const TESTS = "(?:tests?|specs?|assertions?|snapshots?)\\b";
const FORBIDS = new RegExp(
  `(?:\\bnot|n['’]t|\\bnever|\\bwithout)\\s+(?:touch|chang|edit|modif|alter|delet|remov|skip)\\w*(?: \\w+){0,3} ${TESTS}|` +
    `\\b(?:leave|keep)(?: \\w+){0,3} ${TESTS}(?: \\w+)? (?:as|alone|unchanged|untouched|intact)\\b`,
  "i",
);
const EDITS =
  "\\b(?:update|change|edit|rewrite|adjust|adapt|correct|remove|delete|drop|skip|rename|migrate|convert|replace|switch)\\b";
/** What follows one of these is the purpose of an edit, and no longer its object. */
const SAME_OBJECT = "(?:(?!\\b(?:so|until|because|pass\\w*|make|fix|run)\\b|[.;!?]\\s).){0,60}";

/** The user's own words, oldest first: the last few requests, and what was typed during them. */
export function requestsOf({ id, history, prompt }: Turn): { earlier: string[]; current: string[] } {
  const said = history.lineage().flatMap(({ turn, message }) => message.role === "user" ? [{ turn, message }] : []);
  const turns = Map.groupBy(said.filter(({ turn }) => turn), ({ turn }) => turn);
  const steering = (turn: string): string[] => turns.get(turn)?.flatMap(({ message }) => message.steering ?? []) ?? [];
  const earlier = [...turns].filter(([turn]) => turn !== id).slice(-EARLIER_REQUESTS)
    .map(([turn, [first]]) => [first?.message.text, ...steering(turn)].join("\n"));
  return { earlier, current: [prompt, ...steering(id)] };
}

/** The model is asked without the conversation, where it would find its own reasons for the change. */
export async function classifyTestIntent(
  turn: Turn,
  { files, failure, sleep }: { files: readonly string[]; failure: string; sleep: Sleep },
): Promise<TestIntent> {
  const { earlier, current } = requestsOf(turn);
  if (FORBIDS.test(current.at(-1) ?? "")) return "fix-code";
  const text = [
    ...earlier.map((request) => `An earlier request: "${clip(request, REQUEST_BYTES / 3)}"`),
    `The newest request: "${clip(current.join("\n"), REQUEST_BYTES)}"`,
    `The work on it changed ${listed(files)}. Without those changes, ${failure}`,
    QUESTION,
  ].join("\n\n");
  const question = { system: "You classify requests.", tools: [], messages: [{ role: "user", text } as const] };
  const answer = await askChoice(turn, { model: await turn.model(), sleep }, question, INTENTS).catch(() => {
    turn.signal.throwIfAborted();
  });
  return INTENTS.find((intent) => intent === answer) ??
    (asksForTestEdit(current.join("\n"), files) ? "edit-tests" : "fix-code");
}

/** This is the fallback for a model that gave no clear answer. */
export function asksForTestEdit(request: string, files: readonly string[]): boolean {
  const target = `(?:\\b${[TESTS, ...files.map((path) => RegExp.escape(basename(path)))].join("|")})`;
  const isWrong = [
    `${target}(?: \\w+){0,3} (?:is|are) (?:wrong|outdated|obsolete|stale|out of date)`,
    `${target}.{0,30} (?:expects? the wrong|should (?:expect|assert))`,
    "\\bfix the (?:\\w+ )?(?:assertion|expectation|expected value)",
  ].join("|");
  return !FORBIDS.test(request) && new RegExp(`${EDITS}${SAME_OBJECT}${target}|${isWrong}`, "i").test(request);
}
