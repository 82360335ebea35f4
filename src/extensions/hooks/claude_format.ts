// Converts tool calls and messages to and from the format that Claude Code and Julia Code hooks expect.
import { absolutePath, join, resolve } from "../../platform/paths.ts";
import type { Arguments, Message } from "../../protocol/messages.ts";
import type { Call } from "../../tools/pipeline/pipeline.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { ExtensionDeps } from "../services.ts";

const OTHER_NAMES = new Map(Object.entries({
  bash: ["Bash", "exec"],
  read: ["Read"],
  write: ["Write"],
  edit: ["Edit", "MultiEdit"],
  list: ["LS"],
  glob: ["Glob"],
  grep: ["Grep"],
  fetch: ["WebFetch"],
  web_search: ["WebSearch"],
  notebook: ["NotebookEdit", "Edit"],
  ask: ["AskUserQuestion"],
  todo: ["TodoWrite"],
  subagent: ["Agent", "Task"],
}));

const FILE = { path: "file_path" };
const OTHER_KEYS = new Map(Object.entries<Record<string, string>>({
  read: FILE,
  write: FILE,
  edit: { ...FILE, old: "old_string", new: "new_string" },
  notebook: { ...FILE, source: "new_source" },
  bash: { background: "run_in_background" },
  todo: { items: "todos" },
}));

/** Lists a tool's names. Claude Code's comes first, as the default for a hook without a specific matcher. */
export function namesOf(tool: string): string[] {
  return tool.startsWith("mcp__") ? [tool, tool.slice("mcp__".length)] : [...OTHER_NAMES.get(tool) ?? [], tool];
}

/** Returns the arguments under both kolk's and Claude Code's names. `file_path` is absolute. */
export function toolInput({ name, args }: Call, from: { cwd: string; home: string }): Arguments {
  const twins = Object.entries(OTHER_KEYS.get(name) ?? {}).filter(([own]) => own in args).map(([own, other]) => [
    other,
    own === "path" ? resolve(absolutePath(String(args.path), from)) : args[own],
  ]);
  return { ...args, ...Object.fromEntries(twins) };
}

/** A hook may return all or part of its input, so only the values that differ from `given` count as updates. */
export function updatedArguments({ name, args }: Call, given: Arguments, updates: readonly Arguments[]): Arguments {
  const ownKeys = new Map(Object.entries(OTHER_KEYS.get(name) ?? {}).map(([own, other]) => [other, own]));
  const changes = updates.flatMap((update) => Object.entries(update))
    .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(given[key]))
    .map(([key, value]) => [ownKeys.get(key) ?? key, value]);
  // An MCP tool's arguments have no aliases, so a hook can also remove one by omitting it.
  const kept = Object.entries(args)
    .filter(([key]) => !name.startsWith("mcp__") || updates.every((update) => key in update));
  return Object.fromEntries([...kept, ...changes]);
}

/** Writes the conversation to a file for hooks to read, in Claude Code's transcript format. */
export class HookTranscript {
  readonly #path: string;
  #written: { count: number; last: Message | undefined } | undefined;

  constructor(private readonly deps: Pick<ExtensionDeps, "paths" | "session" | "messages" | "resolver">) {
    this.#path = join(deps.paths.logs, `transcript-${deps.session.id}.jsonl`);
  }

  current(): string {
    const messages = this.deps.messages();
    const written = this.#written;
    const append = written !== undefined && messages[written.count - 1] === written.last;
    const lines = messages.slice(append ? written.count : 0).map((message) =>
      `${JSON.stringify(this.#line(message))}\n`
    );
    this.#written = tryOrUndefined(() => {
      Deno.mkdirSync(this.deps.paths.logs, { recursive: true, mode: 0o700 });
      Deno.writeTextFileSync(this.#path, lines.join(""), { append, mode: 0o600 });
      return { count: messages.length, last: messages.at(-1) };
    });
    return this.#path;
  }

  remove(): void {
    tryOrUndefined(() => Deno.removeSync(this.#path));
  }

  #line(message: Message): object {
    const { session, paths: { home }, resolver: { workspace: { cwd } } } = this.deps;
    const { role, text } = message;
    const content = role === "user"
      ? text
      : role === "tool"
      ? [{ type: "tool_result", tool_use_id: message.callId, content: text, is_error: !message.ok }]
      : [
        ...text ? [{ type: "text", text }] : [],
        ...message.calls.map((call) => (
          { type: "tool_use", id: call.id, name: namesOf(call.name)[0], input: toolInput(call, { cwd, home }) }
        )),
      ];
    const type = role === "assistant" ? role : "user";
    return { type, sessionId: session.id, message: { role: type, content } };
  }
}
