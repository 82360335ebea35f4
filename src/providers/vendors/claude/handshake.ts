import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { estimateRung } from "../../ladder.ts";
import { DEFAULT_MODEL, type VendorModelInfo } from "../cli_adapter.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import { failureOf } from "./failure.ts";
import { type Handshake, readFrame } from "./frames.ts";

const REQUEST_ID = "initialize";
/** The user may take a long time to answer an approval. */
const HOOK_SECONDS = 7 * 86_400;
const HOOKS = {
  // This hook sends every call to kolk, including those that claude would allow by itself.
  PreToolUse: [{ hookCallbackIds: ["kolk"], timeout: HOOK_SECONDS }],
  // `Read` is not masked, because claude's edits must match the real text.
  PostToolUse: [{ matcher: "Bash|Grep", hookCallbackIds: ["kolk-mask"], timeout: HOOK_SECONDS }],
};

export function send(child: JsonLinesProcess, frame: Record<string, unknown>): void {
  child.write(`${JSON.stringify(frame)}\n`);
}

/** Performs the handshake with a new process. This makes no model request. */
export async function initialize(child: JsonLinesProcess, signal: AbortSignal): Promise<Handshake> {
  send(child, { type: "control_request", request_id: REQUEST_ID, request: { subtype: "initialize", hooks: HOOKS } });
  for (let value; (value = await child.next(signal));) {
    const frame = readFrame(value);
    if (frame?.type === "result") throw failureOf(frame, {}, 0);
    if (frame?.type !== "control_response" || frame.response.request_id !== REQUEST_ID) continue;
    const { response, error } = frame.response;
    if (response) return response;
    throw new KolkError(`claude failed to start: ${oneLine(error ?? "no reason given", 300)}. Update it.`);
  }
  throw await child.failure();
}

/** Lists the models, best first. The entry `default` only points to one of the others. */
export function modelsIn({ models }: Handshake): VendorModelInfo[] {
  const all = models.filter((model) => model !== undefined);
  const usual = all.find(({ value }) => value === DEFAULT_MODEL)?.resolvedModel;
  const named = all.filter(({ value }) => value !== DEFAULT_MODEL);
  const theDefault = named.find(({ resolvedModel }) => usual && resolvedModel === usual);
  const rung = ({ name }: VendorModelInfo): number => estimateRung({ name })?.rung ?? named.length;
  return named.map((model) => (
    { name: model.value, levels: model.supportedEffortLevels ?? [], vision: true, isDefault: model === theDefault }
  )).sort((one, other) => rung(one) - rung(other));
}
