// Turns the result of a search into an ordinary reply, so that its edits are approved, recorded and checked like any.
import { editBetween } from "../../merge/merge.ts";
import { noUsage } from "../../protocol/outcome.ts";
import type { RawCall } from "../../providers/model.ts";
import { fenced, listed, plural } from "../../util/text.ts";
import type { ParsedReply } from "../parsed_reply.ts";
import type { Turn } from "../turn.ts";
import { applyEdits, type Edit, type LinesOf, pathsOf } from "./candidate.ts";
import type { Reproduction } from "./reproducer.ts";

const KEEP = "Keep it";
const APPLY = "Apply it";

export function searchReply(text: string, calls: RawCall[]): ParsedReply {
  return { text, reasoning: "", calls, cutOff: false, usage: noUsage(), unclear: false, isFromSearch: true };
}

/** One call for each file. */
export function callsFor(edits: readonly Edit[], linesOf: LinesOf): RawCall[] {
  return pathsOf(edits).map((path) => {
    const before = linesOf(path).join("\n");
    const content = applyEdits(path, linesOf(path), edits).join("\n");
    return before.trim()
      ? { name: "edit", args: { path, ...editBetween(before, content) } }
      : { name: "write", args: { path, content } };
  });
}

/** `best` is a sentence about the best candidate, if there is one. */
export function describeMiss(tested: number, sites: readonly string[], best?: string): string {
  const looked = `kolk tested ${plural(tested, "candidate")}${sites.length ? ` in ${listed(sites, 5)}` : ""}`;
  return best ? `${looked}. ${best}` : `${looked}, and none passed.`;
}

/** Shows a change that was found by trial. */
export function describeGuess(edits: readonly Edit[], linesOf: LinesOf): string {
  const diff = edits.flatMap(({ path, start, end, lines }) => [
    `${path}:${start + 1}`,
    ...linesOf(path).slice(start, end).map((line) => `-${line}`),
    ...lines.map((line) => `+${line}`),
  ]);
  return `This change makes the tests pass, but probably by coincidence:\n${fenced(diff.join("\n"))}`;
}

/** In real libraries, such a change is nearly always wrong, so only the user can decide to apply it. */
export async function acceptsGuess({ user, signal }: Turn, guess: string): Promise<boolean> {
  return await user?.choose(`${guess}\nApply it anyway?`, ["No", APPLY], signal) === APPLY;
}

/** Returns the call that saves a reproduction, if the user wants it. */
export async function offerToKeep({ user, signal, emit }: Turn, file: Reproduction["file"]): Promise<RawCall[]> {
  const intro = "The fix passes this test, which failed before";
  if (!user) emit("notice", { message: `${intro}. To keep it, save it as ${file.path}:\n${file.content}` });
  const answer = await user?.choose(`${intro}:\n${file.content}\nKeep it as ${file.path}?`, ["No", KEEP], signal);
  return answer === KEEP ? [{ name: "write", args: file }] : [];
}
