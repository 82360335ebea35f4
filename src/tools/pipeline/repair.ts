import { randomId } from "../../protocol/ids.ts";
import type { Arguments, ToolCall } from "../../protocol/messages.ts";
import { isRecord, parseJson } from "../../protocol/validate.ts";
import type { Reply } from "../../providers/model.ts";

export interface RepairedCall {
  /** The call for the history. It is always well formed, or a strict server would refuse the session for good. */
  stored: ToolCall;
  /** What is to run: the same, or the call inside a `use`. */
  name: string;
  args: Arguments;
  /** Why it cannot run at all. */
  problem?: string;
}

const ALIASES = new Map([["exec", "bash"]]);
/** Mistral's templates take ids of exactly this length. */
const ID_LENGTH = 9;

const CUT_OFF = "The reply hit the length limit inside this call, so it was not run. Send it again in smaller pieces.";
const NOT_JSON = "The arguments are not one whole JSON object, so the call was not run. Send it again as valid JSON.";

/** The first step of the pipeline. `isTaken` says which ids the history has already. */
export function repairCalls(
  { calls, cutOff }: Pick<Reply, "calls" | "cutOff">,
  isTaken: (id: string) => boolean,
): RepairedCall[] {
  const used = new Set<string>();
  return calls.map((raw, index) => {
    const id = raw.id && !used.has(raw.id) && !isTaken(raw.id) ? raw.id : randomId(ID_LENGTH);
    used.add(id);
    const args = readArguments(raw.args);
    const stored = { id, name: readName(raw.name), args: args ?? {} };
    const problem = cutOff && index === calls.length - 1 ? CUT_OFF : args ? undefined : NOT_JSON;
    return { stored, ...unwrapUse(stored), problem };
  });
}

function readName(name: string): string {
  const clean = name.trim().replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
  return ALIASES.get(clean) ?? clean;
}

/** Models write null for an argument that they mean to leave out. */
function readArguments(raw: unknown): Arguments | undefined {
  const value = typeof raw === "string" ? parseJson(raw.trim() || "{}") : raw ?? {};
  return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, inner]) => inner !== null)) : undefined;
}

function unwrapUse({ name, args }: { name: string; args: Arguments }): { name: string; args: Arguments } {
  const inner = name === "use" && args.args !== undefined ? readArguments(args.args) : undefined;
  if (!inner || typeof args.name !== "string" || !args.name) return { name, args };
  return unwrapUse({ name: readName(args.name), args: inner });
}
