import { randomId } from "../../util/ids.ts";
import type { Arguments, ToolCall, ToolSpec } from "../../protocol/messages.ts";
import { isRecord, parseJson } from "../../protocol/validate.ts";
import type { RawCall, Reply } from "../../providers/model.ts";
import { decodeArguments, fitArguments, fitForeignArguments } from "../calls/arguments.ts";
import { bareName, isEditor } from "../calls/names.ts";
import type { Toolbox } from "../toolbox.ts";

export interface RepairedCall {
  /** The clean call, for the history: the model copies what it sees there, and a strict server refuses anything else. */
  stored: ToolCall;
  /** What is to run: the same, or the call inside a `use`. */
  name: string;
  args: Arguments;
  /** kolk makes it, and not the model. */
  own?: boolean;
  /** Why it cannot run at all. */
  problem?: string;
  /** The arguments as sent, where they cannot be read. */
  sent?: string;
  /** The tool is known but its arguments are not readable or not all there, which a schema can prevent. */
  misshapen?: ToolSpec;
}

export interface RepairParts {
  toolbox: Toolbox;
  strict: boolean;
  /** Whether the history has a call with this id. */
  isTaken(id: string): boolean;
  /** The project's file that a made-up absolute path means. */
  meantPath(path: string): string | undefined;
}

type Mended = Omit<RepairedCall, "stored">;

/** Mistral's templates take ids of exactly this length. */
const ID_LENGTH = 9;

const PROBLEMS = {
  cut: "The call was cut off before its end, so it was not run. Send it again, in smaller pieces if it is long.",
  malformed: "The arguments are not one JSON object, so the call was not run. Send it again as valid JSON.",
};

export function newCallId(): string {
  return randomId(ID_LENGTH);
}

/** The first step of the pipeline: makes each call what a user would take it for, or says why it cannot run. */
export function repairCalls({ calls, cutOff }: Pick<Reply, "calls" | "cutOff">, parts: RepairParts): RepairedCall[] {
  const used = new Set<string>();
  const idFor = (wanted: string | undefined): string => {
    const id = wanted && !used.has(wanted) && !parts.isTaken(wanted) ? wanted : newCallId();
    used.add(id);
    return id;
  };
  return calls
    .map((raw, index): RawCall => cutOff && index === calls.length - 1 ? { ...raw, flaw: "cut" } : raw)
    .flatMap((raw) =>
      mend(raw, parts).map((mended) => {
        const { name, args } = mended;
        const inner = name === "use" && !mended.problem ? callInside(args, parts) : [];
        return { ...(inner.length === 1 && inner[0] || mended), stored: { id: idFor(raw.id), name, args } };
      })
    );
}

function callInside({ name, args }: Arguments, parts: RepairParts): Mended[] {
  if (typeof name !== "string") return [];
  if (parts.toolbox.meant(name)?.kind === "skill") return mend({ name, args: isRecord(args) ? args : { args } }, parts);
  return args === undefined ? [] : mend({ name, args }, parts);
}

/** One call can become several, where it lists edits. */
function mend(raw: RawCall, parts: RepairParts): Mended[] {
  const { toolbox } = parts;
  if (parts.strict) return [asSent(raw)];
  const given = raw.flaw ?? decodeArguments(raw.args);
  const wanted = isRecord(given) && "command" in given && isEditor(raw.name) ? String(given.command) : raw.name;
  const tool = toolbox.meant(wanted);
  const name = tool?.name ?? (bareName(raw.name).replaceAll(".", "_").slice(0, 64) || "unnamed");
  const spec = tool?.spec();
  if (typeof given === "string") {
    return [{
      name,
      args: {},
      problem: PROBLEMS[given],
      sent: JSON.stringify(raw.args),
      misshapen: given === "malformed" ? spec : undefined,
    }];
  }
  // The whole call may have been put where its arguments belong.
  const isEnvelope = typeof given.name === "string" &&
    (spec
      ? name !== "use" && toolbox.meant(given.name)?.name === name &&
        ("arguments" in given || "parameters" in given)
      : /^(?:tool_?call|function|tool|assistant)$/i.test(name));
  if (isEnvelope) return mend({ name: String(given.name), args: given.arguments ?? given.parameters }, parts);
  if (!spec) return [{ name, args: given }];
  const { edits, ...shared } = given;
  const each = name === "edit" && Array.isArray(edits) && edits.length && edits.every(isRecord)
    ? edits.map((edit) => ({ ...shared, ...edit }))
    : [given];
  return each.map((one) => {
    const isForeign = tool?.kind === "mcp";
    const { args, problem } = (isForeign ? fitForeignArguments : fitArguments)(one, spec);
    const path = typeof args.path === "string" && !isForeign ? parts.meantPath(args.path) : undefined;
    const lacking = Array.isArray(spec.parameters.required) && spec.parameters.required.some((key) => !(key in args));
    return { name, args: path ? { ...args, path } : args, problem, misshapen: lacking ? spec : undefined };
  });
}

function asSent({ name, args: sent, flaw }: RawCall): Mended {
  const args = typeof sent === "string" ? parseJson(sent) : sent;
  return isRecord(args) && !flaw ? { name, args } : { name, args: {}, problem: PROBLEMS[flaw ?? "malformed"] };
}
