// An editor for tests: the SDK's own client, on a real `kolk serve --acp`.
import assert from "node:assert/strict";
import * as acp from "@agentclientprotocol/sdk";
import { KOLK, type Scratch, until } from "../support/scratch.ts";
import type { Reply } from "../support/scripted_model.ts";

type Update<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;
type Asked = acp.RequestPermissionRequest;

export const pick = (optionId: string) => () => ({ outcome: { outcome: "selected", optionId } } as const);

/** The model's next replies. */
export function script(s: Scratch, ...replies: (Reply | Response)[]) {
  s.server.script = [...Array(s.server.requests.length), ...replies];
}

export class Editor {
  readonly child: Deno.ChildProcess;
  readonly agent: acp.ClientContext;
  readonly asked: Asked[] = [];
  readonly forms: acp.CreateElicitationRequest[] = [];
  readonly stderr: Promise<string>;
  /** As kolk wrote it. */
  stdout = "";
  updates: acp.SessionNotification[] = [];
  answer: (request: Asked, signal: AbortSignal) => acp.MaybePromise<acp.RequestPermissionResponse> = pick("reject");
  fill: () => acp.CreateElicitationResponse = () => ({ action: "cancel" });
  /** The session that the methods act on. */
  sessionId = "";

  private constructor(private readonly s: Scratch, flags: string[]) {
    const [program, ...args] = [...KOLK, "serve", "--acp", ...s.flags, ...flags];
    // Editors start an agent in any folder.
    const where = { cwd: s.home, env: s.env, clearEnv: true };
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const child = this.child = new Deno.Command(program!, { args, ...where, ...pipes }).spawn();
    s.after(async () => {
      try {
        child.kill("SIGTERM");
      } catch { /* It has exited. */ }
      await child.status;
    });
    this.stderr = new Response(child.stderr).text();
    const decoder = new TextDecoder();
    const tap = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, next) => {
        this.stdout += decoder.decode(bytes, { stream: true });
        next.enqueue(bytes);
      },
    });
    this.agent = acp.client({ name: "test" })
      .onNotification("session/update", ({ params }) => void this.updates.push(params))
      .onRequest("session/request_permission", ({ params, signal }) => {
        this.asked.push(params);
        return this.answer(params, signal);
      })
      .onRequest("elicitation/create", ({ params }) => (this.forms.push(params), this.fill()))
      .connect(acp.ndJsonStream(child.stdin, child.stdout.pipeThrough(tap))).agent;
  }

  static async start(s: Scratch, flags: string[] = [], clientCapabilities: acp.ClientCapabilities = {}) {
    const editor = new Editor(s, flags);
    const hello = await editor.agent.request("initialize", { protocolVersion: 1, clientCapabilities });
    return Object.assign(editor, { hello });
  }

  /** Started, and with a new session. */
  static async open(...given: Parameters<typeof Editor.start>) {
    const editor = await Editor.start(...given);
    return Object.assign(editor, { opened: await editor.newSession() });
  }

  async newSession(request: Partial<acp.NewSessionRequest> = {}) {
    const opened = await this.agent.request("session/new", { cwd: this.s.cwd, mcpServers: [], ...request });
    this.sessionId = opened.sessionId;
    return opened;
  }

  load(sessionId: string) {
    this.updates = [];
    this.sessionId = sessionId;
    return this.agent.request("session/load", { sessionId, cwd: this.s.cwd, mcpServers: [] });
  }

  /** What came before is forgotten. */
  async prompt(...blocks: (string | acp.ContentBlock)[]) {
    this.updates = [];
    const prompt = blocks.map((one): acp.ContentBlock => typeof one === "string" ? { type: "text", text: one } : one);
    return (await this.agent.request("session/prompt", { sessionId: this.sessionId, prompt })).stopReason;
  }

  cancel() {
    return this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  all<Kind extends acp.SessionUpdate["sessionUpdate"]>(kind: Kind): Update<Kind>[] {
    return this.updates.filter(({ sessionId, update }) => sessionId === this.sessionId && update.sessionUpdate === kind)
      .map(({ update }) => update as Update<Kind>);
  }

  next<Kind extends acp.SessionUpdate["sessionUpdate"]>(kind: Kind, is = (_: Update<Kind>): unknown => true) {
    return until(kind, () => this.all(kind).find(is));
  }

  text(voice: "agent_message_chunk" | "agent_thought_chunk" | "user_message_chunk" = "agent_message_chunk"): string {
    return this.all(voice).map(({ content }) => content.type === "text" ? content.text : "").join("");
  }

  /** The tool calls as they stand, each with the states that it went through. */
  get cards(): (acp.ToolCall & { states: unknown[] })[] {
    const changes = this.all("tool_call_update");
    const cards = this.all("tool_call").map((card) => {
      const own = changes.filter(({ toolCallId }) => toolCallId === card.toolCallId);
      return Object.assign({}, card, ...own, { states: [card, ...own].flatMap(({ status }) => status ?? []) });
    });
    for (const { toolCallId } of changes) assert.ok(cards.some((card) => card.toolCallId === toolCallId));
    return cards;
  }

  /** Closes kolk's input, as an editor that quits does. */
  async leave() {
    await this.child.stdin.close();
    return { code: (await this.child.status).code, stderr: await this.stderr };
  }
}

export function textsOf({ content }: Pick<acp.ToolCallUpdate, "content">): string[] {
  return (content ?? []).flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : []
  );
}

export function diffsOf({ content }: Pick<acp.ToolCallUpdate, "content">) {
  return (content ?? []).flatMap((part) => part.type === "diff" ? [[part.path, part.oldText, part.newText]] : []);
}
