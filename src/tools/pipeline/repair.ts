import { mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import type { Arguments, ToolCall, ToolSpec } from "../../protocol/messages.ts";
import type { RawCall, Reply } from "../../providers/model.ts";
import { randomId } from "../../util/ids.ts";
import { isRecord, parseJson } from "../../util/validate.ts";
import { decodeArguments, fitArguments, fitForeignArguments } from "../calls/arguments.ts";
import { bareName, isEditor } from "../calls/tool_aliases.ts";
import type { Toolbox } from "../toolbox.ts";

export interface RepairedCall {
  /** The history gets the repaired call, because models imitate it and strict servers reject malformed calls. */
  stored: ToolCall;
  /** The tool to run, which for `use` is the inner call's. */
  name: string;
  args: Arguments;
  /** Whether kolk makes the call rather than the model. */
  internal?: boolean;
  /** Why the call cannot run. */
  problem?: string;
  /** The arguments that were left out, because the tool lacks them. */
  ignored?: string[];
  /** The raw arguments, if they could not be parsed. */
  sent?: string;
  /** The tool's spec if the arguments were malformed or incomplete, so that a retry can enforce its schema. */
  violatedSpec?: ToolSpec;
}

export interface RepairOptions {
  toolbox: Toolbox;
  strict: boolean;
  /** Whether the history has a call with this id. */
  isTaken(id: string): boolean;
  workspace: Workspace;
}

type Repair = Omit<RepairedCall, "stored">;

/** Mistral's templates take ids of exactly this length. */
const ID_LENGTH = 9;

const PROBLEMS = {
  cut: "The call was cut off before its end, so it was not run. Send it again, in smaller pieces if it is long.",
  malformed: "The arguments are not one JSON object, so the call was not run. Send it again as valid JSON.",
};

export function newCallId(): string {
  return randomId(ID_LENGTH);
}

/** Turns each call into what the model evidently meant, or records why it cannot run. */
export function repairCalls(
  { calls, cutOff }: Pick<Reply, "calls" | "cutOff">,
  options: RepairOptions,
): RepairedCall[] {
  const used = new Set<string>();
  const idFor = (wanted: string | undefined): string => {
    const id = wanted && !used.has(wanted) && !options.isTaken(wanted) ? wanted : newCallId();
    used.add(id);
    return id;
  };
  return calls
    .map((raw, index): RawCall => cutOff && index === calls.length - 1 ? { ...raw, flaw: "cut" } : raw)
    .flatMap((raw) =>
      repairCall(raw, options).map((repair) => {
        const { name, args } = repair;
        const inner = name === "use" && !repair.problem ? unwrapUse(args, options) : [];
        return { ...(inner.length === 1 && inner[0] || repair), stored: { id: idFor(raw.id), name, args } };
      })
    );
}

function unwrapUse({ name, args }: Arguments, options: RepairOptions): Repair[] {
  if (typeof name !== "string") return [];
  if (options.toolbox.resolve(name)?.kind === "skill") {
    return repairCall({ name, args: isRecord(args) ? args : { args } }, options);
  }
  return args === undefined ? [] : repairCall({ name, args }, options);
}

/** A call that lists several edits becomes several calls. */
function repairCall(raw: RawCall, options: RepairOptions): Repair[] {
  const { toolbox } = options;
  if (options.strict) return [asSent(raw)];
  const given = raw.flaw ?? decodeArguments(raw.args);
  const wanted = isRecord(given) && "command" in given && isEditor(raw.name) ? String(given.command) : raw.name;
  const tool = toolbox.resolve(wanted);
  const name = tool?.name ?? (bareName(raw.name).replaceAll(".", "_").slice(0, 64) || "unnamed");
  const spec = tool?.spec();
  if (typeof given === "string") {
    return [{
      name,
      args: {},
      problem: PROBLEMS[given],
      sent: JSON.stringify(raw.args),
      violatedSpec: given === "malformed" ? spec : undefined,
    }];
  }
  // The whole call may have been put where its arguments belong.
  const isEnvelope = typeof given.name === "string" &&
    (spec
      ? name !== "use" && toolbox.resolve(given.name)?.name === name &&
        ("arguments" in given || "parameters" in given)
      : /^(?:tool_?call|function|tool|assistant)$/i.test(name));
  if (isEnvelope) return repairCall({ name: String(given.name), args: given.arguments ?? given.parameters }, options);
  if (!spec) return [{ name, args: given }];
  const { edits, ...shared } = given;
  const each = name === "edit" && Array.isArray(edits) && edits.length && edits.every(isRecord)
    ? edits.map((edit) => ({ ...shared, ...edit }))
    : [given];
  return each.map((one) => {
    const isForeign = tool?.kind === "mcp";
    const { args, problem, ignored } = (isForeign ? fitForeignArguments : fitArguments)(one, spec);
    const path = typeof args.path === "string" && !isForeign
      ? intendedPath(args.path, options.workspace, mayExist)
      : undefined;
    const lacking = Array.isArray(spec.parameters.required) && spec.parameters.required.some((key) => !(key in args));
    return {
      name,
      args: path ? { ...args, path } : args,
      problem,
      ...ignored && { ignored },
      violatedSpec: lacking ? spec : undefined,
    };
  });
}

function asSent({ name, args: sent, flaw }: RawCall): Repair {
  const args = typeof sent === "string" ? parseJson(sent) : sent;
  return isRecord(args) && !flaw ? { name, args } : { name, args: {}, problem: PROBLEMS[flaw ?? "malformed"] };
}

/** Folders that models make up to stand for the project. */
const PLACEHOLDER_ROOTS =
  /^\/(?:(?:home|Users)\/[^/]+(?:\/(?:my-?)?(?:project|repo|workspace|app))?|(?:absolute\/|full\/)?path\/to(?:\/(?:your|the))?(?:\/(?:project|repo))?|workspace|project|repo|app|testbed)(?:\/|$)/;

/**
 * Maps an invented absolute path to the project's file, relative to the working directory. A path whose top folder
 * exists is left alone.
 */
export function intendedPath(
  path: string,
  { root, cwd }: Workspace,
  exists: (path: string) => boolean,
): string | undefined {
  if (!path.startsWith("/")) return undefined;
  const names = path.split("/").filter(Boolean);
  if (names.includes("..")) return undefined;
  const top = names.slice(0, names[0] === "home" || names[0] === "Users" ? 2 : 1);
  if (exists("/" + top.join("/"))) return undefined;

  for (let from = 0; from < names.length; from++) {
    const tail = names.slice(from);
    // This finds the longest suffix whose file, or at least whose folder, exists in the project.
    const base = [cwd, root].find((base) =>
      exists(join(base, ...tail)) || (tail.length > 1 && exists(join(base, ...tail.slice(0, -1))))
    );
    // A bare file name matches only if the folders before it are a known placeholder.
    const explained = tail.length > 1 || from === 0 ||
      from <= (PLACEHOLDER_ROOTS.exec(path)?.[0].split("/").filter(Boolean).length ?? 0) + 1;
    if (base && explained) return relative(cwd, join(base, ...tail));
  }
  return PLACEHOLDER_ROOTS.test(path) ? path.replace(PLACEHOLDER_ROOTS, "") || "." : undefined;
}
