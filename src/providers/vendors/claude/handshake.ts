import { KolkError } from "../../../protocol/errors.ts";
import { oneLine } from "../../../util/text.ts";
import { estimateRung } from "../../ladder.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import { DEFAULT_MODEL, type VendorModelInfo } from "../cli_adapter.ts";
import { failureOf } from "./failure.ts";
import { type Handshake, readFrame } from "./frames.ts";

const REQUEST_ID = "initialize";
/** A user may take long over an approval. */
const HOOK_SECONDS = 7 * 86_400;
const HOOKS = {
  // By this it puts every call to kolk, also those that it would allow by itself.
  PreToolUse: [{ hookCallbackIds: ["kolk"], timeout: HOOK_SECONDS }],
  // Not `Read`: its edits must match the real text.
  PostToolUse: [{ matcher: "Bash|Grep", hookCallbackIds: ["kolk-mask"], timeout: HOOK_SECONDS }],
};

export function send(child: JsonLinesProcess, frame: Record<string, unknown>): void {
  child.write(`${JSON.stringify(frame)}\n`);
}

/** Opens the talk with a new process. No model is asked. */
export async function initialize(child: JsonLinesProcess, signal: AbortSignal): Promise<Handshake> {
  send(child, { type: "control_request", request_id: REQUEST_ID, request: { subtype: "initialize", hooks: HOOKS } });
  for (let value; (value = await child.next(signal));) {
    const frame = readFrame(value);
    if (frame?.type === "result") throw failureOf(frame, {}, 0);
    if (frame?.type !== "control_response" || frame.response.request_id !== REQUEST_ID) continue;
    const { response, error } = frame.response;
    if (response) return response;
    throw new KolkError(`claude would not start: ${oneLine(error ?? "it gave no reason", 300)}. Update it.`);
  }
  throw await child.failure();
}

/** The best first. Its entry `default` only says which of the others that is. */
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
