import * as z from "zod/mini";
import { parseJson } from "../../util/validate.ts";
import type { RawCall } from "../model.ts";

export const callDelta = z.object({
  index: z.nullish(z.coerce.number()),
  id: z.nullish(z.coerce.string()),
  function: z.nullish(z.object({ name: z.nullish(z.string()), arguments: z.optional(z.unknown()) })),
  extra_content: z.optional(z.unknown()),
});
type CallDelta = z.infer<typeof callDelta>;

interface Nesting {
  depth: number;
  within: "structure" | "string" | "escape";
}

const OUTSIDE: Nesting = { depth: 0, within: "structure" };

interface PartialCall {
  id?: string;
  index?: number;
  name: string;
  args: string;
  /** The JSON nesting at the end of `args`. Rescanning `args` for every chunk would take quadratic time. */
  nesting: Nesting;
  signature?: unknown;
}

/** Assembles streamed tool calls, tolerating servers that omit or repeat ids and indexes. */
export class CallAssembler {
  readonly #calls: PartialCall[] = [];

  add(delta: CallDelta): void {
    const name = delta.function?.name ?? "";
    const given = delta.function?.arguments ?? "";
    const args = typeof given === "string" ? given : JSON.stringify(given);
    const last = this.#calls.at(-1);
    // A delta without a name continues the open call, whatever id or index the server gave it.
    let draft = this.#continued(delta) ?? (!name && args && last?.name && !isComplete(last) ? last : undefined);
    // A name and arguments after a complete call start a second call, even with the same id or index.
    if (draft && name && isComplete(draft) && (args.trim() || name !== draft.name)) draft = undefined;
    if (!draft) {
      draft = { id: delta.id || undefined, index: delta.index ?? undefined, name: "", args: "", nesting: OUTSIDE };
      this.#calls.push(draft);
    } else if (!name && args.trimStart().startsWith("{") && isComplete(draft)) {
      // This is also a second call: its name arrived alone and looked like a repeat.
      this.#calls.push(draft = { ...draft, args: "", nesting: OUTSIDE, signature: undefined });
    }
    const isRestOfName = !delta.id && !draft.args && draft.index !== undefined && !name.startsWith(draft.name);
    draft.name = isRestOfName ? draft.name + name : draft.name || name;
    draft.args += args;
    draft.nesting = nestingAfter(draft.nesting, args);
    draft.signature ??= delta.extra_content;
  }

  calls(): RawCall[] {
    return this.#started.map(({ id, name, args }) => ({ id, name, args }));
  }

  /** Returns each call's signature, or null if it has none. */
  signatures(): unknown[] {
    return this.#started.map(({ signature }) => signature ?? null);
  }

  get #started(): PartialCall[] {
    return this.#calls.filter(({ name, args }) => name || args);
  }

  /** Finds the call that a delta continues: by id, else by index, else the last one. */
  #continued({ id, index }: CallDelta): PartialCall | undefined {
    return this.#calls.findLast((draft) =>
      (!id || draft.id === id) && (typeof index !== "number" || (draft.index ?? index) === index)
    );
  }
}

function nestingAfter({ depth, within }: Nesting, piece: string): Nesting {
  for (const char of piece) {
    if (within === "escape") within = "string";
    else if (char === '"') within = within === "string" ? "structure" : "string";
    else if (within === "string") within = char === "\\" ? "escape" : within;
    else if (char === "{") depth++;
    else if (char === "}") depth--;
  }
  return { depth, within };
}

function isComplete({ args, nesting: { depth, within } }: PartialCall): boolean {
  return depth === 0 && within === "structure" && args.trimEnd().endsWith("}") && parseJson(args) !== undefined;
}
