import * as z from "zod/mini";
import type { Workspace } from "../platform/workspace.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Arguments, Image, ToolSpec } from "../protocol/messages.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import { validate, type Validated } from "../protocol/validate.ts";
import type { View } from "../protocol/views.ts";
import type { Access } from "../safety/policy.ts";
import type { Scrub } from "../safety/scrubber.ts";

export interface PathResolver {
  workspace: Workspace;
  /** Where a path that the model wrote really leads. */
  resolve(path: string): string;
  /** A real path as the model should write it. */
  show(path: string): string;
  /** For one search by this tool: whether it must leave a real path out. */
  hiddenFrom(tool: string): (path: string) => boolean;
}

export interface RunContext {
  signal: AbortSignal;
  /** The most bytes that the result may have. */
  outputLimit: number;
  shellSeconds: number;
  /** Added to the environment of a command of kolk's own. */
  variables?: Readonly<Record<string, string>>;
  user: UserPrompter | undefined;
  /** The result passes it anyway. It is here for a tool that cuts text, which could halve a secret. */
  scrub: Scrub;
  /** Shows output while the call runs. */
  progress(text: string): void;
  /** Judges something further that the call turns out to need, and throws if it is refused. */
  permit(access: Access): Promise<void>;
}

export interface ToolOutput {
  text: string;
  failed?: boolean;
  /** Real paths. */
  changed?: string[];
  /** Of a command that ran to its end. */
  exitCode?: number;
  images?: Image[];
  /** Something was refused only because nobody could be asked. */
  neededApproval?: boolean;
  /** What happened, for code that must not depend on the wording of `text`. */
  facts?: { createdFile?: boolean; syntaxError?: boolean; timedOut?: boolean };
}

/** A valid call, ready to be judged and run. A `KolkError` from either method goes to the model as the result. */
export interface PreparedCall {
  access: Access;
  /** What a user sees before approving, where the access alone does not tell. */
  preview?(): Promise<View>;
  run(context: RunContext): ToolOutput | Promise<ToolOutput>;
}

export interface Tool {
  readonly name: string;
  /** A `skill` is a text to load, so to ask for its description is to call it. */
  readonly kind?: "mcp" | "skill";
  spec(): ToolSpec;
  prepare(args: Arguments, resolver: PathResolver): Validated<PreparedCall>;
}

export function defineTool<Args>(definition: {
  name: string;
  /** Every request pays for it, so it is short. */
  description: string;
  parameters: z.ZodMiniType<Args>;
  prepare(args: Args, resolver: PathResolver): PreparedCall;
}): Tool {
  const { name, description, parameters } = definition;
  let spec: ToolSpec | undefined;
  return {
    name,
    spec: () => spec ??= { name, description, parameters: toSchema(parameters) },
    prepare(args, resolver): Validated<PreparedCall> {
      const checked = validate(parameters, args);
      return checked.problem === undefined ? { value: definition.prepare(checked.value, resolver) } : checked;
    },
  };
}

/** Bounds are checked here, and in a schema they only cost tokens or break a server's grammar. */
const NOT_SENT = ["minimum", "maximum", "exclusiveMinimum", "minLength", "minItems", "maxItems", "propertyNames"];

function toSchema(parameters: z.ZodMiniType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, {
    io: "input",
    override: ({ jsonSchema }) => NOT_SENT.forEach((keyword) => delete jsonSchema[keyword]),
  });
  return schema;
}

export const nonEmpty = z.string().check(z.minLength(1, "is empty"));

/** For an argument that only some of a tool's actions need. */
export function needed(value: string | undefined, name: string): string {
  if (value?.trim()) return value;
  throw new KolkError(`This action needs ${name}. Call it again with that.`);
}
