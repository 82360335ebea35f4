import { type RequestContext, sideRequest } from "../agent/side_request.ts";
import type { Effort } from "../protocol/choices.ts";
import type { Model } from "../providers/model.ts";
import { BYTES_PER_TOKEN, clip } from "../tools/output.ts";
import { fenced } from "../util/text.ts";

const VERDICT_BYTES = 1500;
const SYSTEM = "You review a change that was made for a request. Judge only whether it does all that was asked, " +
  "and whether it breaks something. Leave style alone. If it is right, answer OK. " +
  "Otherwise answer REPAIR: and then what to change, naming the files.";

export function hasCritic(effort: Effort): boolean {
  return effort !== "low" && effort !== "medium";
}

export async function reviewChange(
  context: RequestContext,
  model: Model,
  request: string,
  patch: string,
): Promise<string | undefined> {
  const room = model.window * BYTES_PER_TOKEN;
  const text = `The request:\n${clip(request, room / 8)}\n\nThe change:\n${fenced(clip(patch, room / 2))}`;
  const messages = [{ role: "user", text }] as const;
  return parseRepair(
    (await sideRequest(context, model, { system: SYSTEM, tools: [], messages, effort: "low" }, VERDICT_BYTES)).text,
  );
}

/** Only an explicit instruction triggers a repair. A vague reply leaves the work unchanged. */
export function parseRepair(verdict: string): string | undefined {
  const repair = /^[\s*#>_-]*REPAIR[*_]*\s*[:\n][\s*_]*(\S[^]*)/im.exec(verdict)?.[1]?.trim();
  return repair && !/^(?:none|nothing|n\/a|not needed)\W*$/i.test(repair) ? repair : undefined;
}
