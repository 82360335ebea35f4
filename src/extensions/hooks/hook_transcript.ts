import { join } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Message } from "../../protocol/messages.ts";
import type { ExtensionParts } from "../parts.ts";
import { namesOf, toolInput } from "./dialect.ts";

/** The conversation as a file for hooks to read, in the lines that those of Claude Code expect. */
export class HookTranscript {
  readonly #path: string;
  #written: { count: number; last: Message | undefined } | undefined;

  constructor(private readonly parts: Pick<ExtensionParts, "paths" | "session" | "messages" | "resolver">) {
    this.#path = join(parts.paths.logs, `transcript-${parts.session.id}.jsonl`);
  }

  /** Brings it up to date, and gives its path. */
  current(): string {
    const messages = this.parts.messages();
    const written = this.#written;
    const append = written !== undefined && messages[written.count - 1] === written.last;
    const lines = messages.slice(append ? written.count : 0).map((message) =>
      `${JSON.stringify(this.#line(message))}\n`
    );
    this.#written = tryOrUndefined(() => {
      Deno.mkdirSync(this.parts.paths.logs, { recursive: true, mode: 0o700 });
      Deno.writeTextFileSync(this.#path, lines.join(""), { append, mode: 0o600 });
      return { count: messages.length, last: messages.at(-1) };
    });
    return this.#path;
  }

  remove(): void {
    tryOrUndefined(() => Deno.removeSync(this.#path));
  }

  #line(message: Message): object {
    const { session, paths: { home }, resolver: { workspace: { cwd } } } = this.parts;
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
