import * as z from "zod/mini";
import type { Workspace } from "../platform/workspace.ts";
import { KolkError } from "../protocol/errors.ts";
import type { Arguments, Image, ToolSpec } from "../protocol/messages.ts";
import type { UserPrompter } from "../protocol/user_prompter.ts";
import type { View } from "../protocol/views.ts";
import type { Access } from "../safety/policy.ts";
import type { Scrub } from "../safety/scrubber.ts";
import { validate, type Validated } from "../util/validate.ts";

export interface PathResolver {
  workspace: Workspace;
  /** Resolves a path that the model wrote to a real path. */
  resolve(path: string): string;
  /** Formats a real path as the model should write it. */
  show(path: string): string;
  /** Returns a test for the real paths that one search by this tool must omit. */
  hiddenFrom(tool: string): (path: string) => boolean;
}

export interface RunContext {
  signal: AbortSignal;
  /** The maximum size of the result in bytes. */
  outputLimit: number;
  shellSeconds: number;
  /** Extra environment variables for a command. */
  variables?: Readonly<Record<string, string>>;
  /** A hook needs a command's output and errors apart, even though their order then suffers. */
  keepsStreams?: boolean;
  user: Pick<UserPrompter, "choose"> | undefined;
  /** The pipeline scrubs the result anyway. A tool needs this only before a cut, which could split a secret. */
  scrub: Scrub;
  /** Shows output while the call runs. */
  progress(text: string): void;
  /** Checks a further access that the call turns out to need, and throws if it is refused. */
  permit(access: Access): Promise<void>;
  /** Saves masked output that is about to be cut, and returns the advice that says where. */
  save?(text: string): string | undefined;
}

/** The text of a file before and after a call. `before` is undefined for a new file. */
export interface FileChange {
  path: string;
  before: string | undefined;
  after: string;
}

export interface ToolOutput {
  text: string;
  failed?: boolean;
  /** The real paths of the changed files. */
  changed?: string[];
  /** This is set only if a command ran to completion. */
  exitCode?: number;
  images?: Image[];
  written?: FileChange;
  /** A command's two streams, if `keepsStreams` was set. */
  streams?: Record<"stdout" | "stderr", string>;
  /** The tool did nothing, and `text` is its error. */
  threw?: boolean;
  /** Something was refused only because the run is non-interactive. */
  neededApproval?: boolean;
  /** What happened, for code that must not depend on the wording of `text`. */
  facts?: { createdFile?: boolean; syntaxError?: boolean; timedOut?: boolean };
}

/** A valid call, ready to be judged and run. A `KolkError` from either method goes to the model as the result. */
export interface PreparedCall {
  access: Access;
  /** The call changes nothing, although its access does not show that. */
  isReadOnly?: boolean;
  /** Returns what the user sees before approving, if the access alone is not enough. */
  preview?(): Promise<View>;
  run(context: RunContext): ToolOutput | Promise<ToolOutput>;
}

export interface Tool {
  readonly name: string;
  /** A `skill` is a text to load, so to ask for its description is to call it. */
  readonly kind?: "mcp" | "skill";
  /** What a large model is told in addition to the description. */
  readonly details?: string;
  spec(): ToolSpec;
  prepare(args: Arguments, resolver: PathResolver): Validated<PreparedCall>;
}

export function defineTool<Args>(definition: {
  name: string;
  /** Keep this short, because it is sent with every request. */
  description: string;
  details?: string;
  parameters: z.ZodMiniType<Args>;
  prepare(args: Args, resolver: PathResolver): PreparedCall;
}): Tool {
  const { name, description, details, parameters } = definition;
  let spec: ToolSpec | undefined;
  return {
    name,
    details,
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

/** Validates an argument that only some of a tool's actions need. */
export function requireArgument(value: string | undefined, name: string): string {
  if (value?.trim()) return value;
  throw new KolkError(`This action needs ${name}. Call it again with ${name}.`);
}
