import { KolkError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { readDocument } from "./front_matter.ts";
import { injectionIn } from "./injection.ts";

/** Where a skill or a command file was found. */
export interface Place {
  kind: "skill" | "command";
  scope: "built-in" | "project" | "personal";
  /** What its folder or file is called. */
  label: string;
  path: string;
}

/** A skill or a command file. */
export interface PromptFile extends Place {
  name: string;
  description: string;
  whenToUse: string;
  argumentHint: string;
  userInvocable: boolean;
  modelInvocable: boolean;
  expectsTools: boolean;
  allowedTools: string;
  /** It has hooks of its own, which kolk does not run. */
  hasHooks: boolean;
  body: string;
}

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1024;

/** It throws a reason that fits after a colon. */
export async function readPromptFile(place: Place, text: string): Promise<PromptFile> {
  const isSkill = place.kind === "skill";
  const injection = isSkill && injectionIn(text);
  if (injection) throw new KolkError(`it looks like a prompt injection: ${injection}`);
  const { fields, body } = await readDocument(text);
  const flag = (key: string, usual: boolean): boolean => {
    const word = fields.get(key)?.replace(/\s+#.*/, "").toLowerCase() || String(usual);
    if (/^(?:true|yes|on|1|false|no|off|0)$/.test(word)) return /^(?:true|yes|on|1)$/.test(word);
    throw new KolkError(`in its front matter, ${key} must be true or false`);
  };
  const line = (key: string): string => oneLine(fields.get(key) ?? "", LONGEST_DESCRIPTION);
  const name = slug(isSkill && line("name").replace(/\s+#.*/, "") || place.label);
  if (!name || name.length > LONGEST_NAME) {
    throw new KolkError(`its name must have 1 to ${LONGEST_NAME} letters or digits`);
  }
  if (!body) throw new KolkError("it has no text");
  return {
    ...place,
    name,
    description: line("description") || oneLine(body.replace(/\n[^]*/, "").replace(/^#+/, ""), 100),
    whenToUse: line("when_to_use"),
    argumentHint: line("argument_hint"),
    userInvocable: flag("user_invocable", true),
    modelInvocable: isSkill && !flag("disable_model_invocation", false),
    expectsTools: flag("expects_tools", true),
    allowedTools: fields.get("allowed_tools") ?? "",
    hasHooks: fields.has("hooks"),
    body,
  };
}

/** A name as it is typed after the slash. */
export function slug(name: string): string {
  return name.normalize().toLowerCase().replace(/[^\p{L}\p{M}\p{N}_:.]+/gu, "-").replace(/^-|-$/g, "");
}
