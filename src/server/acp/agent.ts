import * as acp from "@agentclientprotocol/sdk";
import type { Environment } from "../../platform/environment.ts";
import { isAbsolute, realPath } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { asKolkError, KolkError, usageError } from "../../protocol/errors.ts";
import { SessionHost } from "../../session/host.ts";
import type { SessionOptions } from "../../session/options.ts";
import { AcpSession } from "./session.ts";

export interface AgentParts {
  env: Environment;
  trustProject: boolean;
  version: string;
  /** From the flags, for every session. */
  options: SessionOptions;
}

type Opening = Pick<acp.ResumeSessionRequest, "cwd" | "mcpServers"> & { sessionId?: string };

const ERROR_CODES = { usage: -32602, failed: -32603, missing: -32002 };
const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

/** kolk as an agent of the Agent Client Protocol, for one editor. */
export class AcpAgent {
  readonly #threads = new Map<string, AcpSession>();
  #abilities: acp.ClientCapabilities = {};
  #isClosed = false;

  constructor(private readonly parts: AgentParts) {}

  connect(stream: acp.Stream): acp.AgentConnection {
    return acp.agent({ name: "kolk" })
      .onRequest("initialize", ({ params }) => {
        this.#abilities = params.clientCapabilities ?? {};
        const agentInfo = { name: "kolk", title: "kolk", version: this.parts.version };
        return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo, authMethods: [] };
      })
      .onRequest("session/new", ({ params: { cwd, mcpServers }, client }) =>
        answering(async () => {
          const thread = await this.#open({ cwd, mcpServers }, client);
          return { sessionId: thread.id, ...await thread.begin({ replay: false }) };
        }))
      .onRequest(
        "session/load",
        ({ params, client }) => answering(async () => (await this.#open(params, client)).begin({ replay: true })),
      )
      .onRequest(
        "session/resume",
        ({ params, client }) => answering(async () => (await this.#open(params, client)).begin({ replay: false })),
      )
      .onRequest("session/list", ({ params }) => answering(async () => ({ sessions: await this.#list(params.cwd) })))
      .onRequest("session/close", ({ params }) => answering(() => this.#close(params.sessionId)))
      .onRequest(
        "session/prompt",
        ({ params, signal }) =>
          answering(async () => ({ stopReason: await this.#thread(params).prompt(params.prompt, signal) })),
      )
      .onRequest(
        "session/set_mode",
        ({ params }) => answering(async () => void await this.#thread(params).dials.set("permission", params.modeId)),
      )
      .onRequest("session/set_config_option", ({ params }) =>
        answering(async () => ({
          configOptions: await this.#thread(params).dials.set(params.configId, String(params.value)),
        })))
      .onNotification("session/cancel", ({ params }) => this.#threads.get(params.sessionId)?.cancel())
      .connect(stream);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#threads.keys()].map((id) => this.#close(id)));
  }

  /** Each has a host of its own, so that it starts from the settings and the trust as they are by then. */
  async #open({ cwd, mcpServers = [], sessionId: id }: Opening, client: acp.AgentContext): Promise<AcpSession> {
    if (!isAbsolute(cwd) || !tryOrUndefined(() => Deno.statSync(cwd))?.isDirectory) {
      throw usageError(`"${cwd}" is no folder. Give the absolute path of one that exists.`);
    }
    if (id !== undefined) await this.#close(id);
    const { env, trustProject, options } = this.parts;
    const host = await SessionHost.open({ env, cwd, trustProject });
    try {
      const session = await host.openSession({
        ...options,
        resume: id === undefined ? undefined : { id },
        mcpServers: Object.fromEntries(mcpServers.map((server) => [server.name, asSetting(server)])),
        attended: true,
        interactive: true,
        patches: true,
      });
      if (this.#isClosed || (id !== undefined && id !== session.id)) {
        await session.close();
        throw this.#isClosed ? new KolkError("kolk is closing.") : missing(`There is no session "${id}".`);
      }
      const thread = new AcpSession({ host, session, cwd, editor: { client, abilities: this.#abilities } });
      this.#threads.set(thread.id, thread);
      return thread;
    } catch (error) {
      host.close();
      throw error;
    }
  }

  /** Those of one folder, or all. */
  async #list(folder: string | null | undefined): Promise<acp.SessionInfo[]> {
    const host = await SessionHost.open({ env: this.parts.env, cwd: "/" });
    try {
      const real = folder && realPath(folder);
      return host.stored().filter(({ cwd }) => !real || cwd === real).map(({ id, title, cwd, updated_at }) => (
        { sessionId: id, title, cwd: folder || cwd, updatedAt: new Date(updated_at).toJSON() }
      ));
    } finally {
      host.close();
    }
  }

  async #close(id: string): Promise<void> {
    const thread = this.#threads.get(id);
    this.#threads.delete(id);
    await thread?.close();
  }

  #thread({ sessionId }: { sessionId: string }): AcpSession {
    const thread = this.#threads.get(sessionId);
    if (!thread) throw missing(`Session "${sessionId}" is not open here. Load it, or start a new one.`);
    return thread;
  }
}

function asSetting(server: acp.McpServer): object {
  const table = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "url" in server
    ? { type: server.type, url: server.url, headers: table(server.headers) }
    : { command: server.command, args: server.args, env: table(server.env) };
}

function missing(message: string): acp.RequestError {
  return new acp.RequestError(ERROR_CODES.missing, message);
}

/** An editor shows an error's message, which the SDK would make "Internal error". */
async function answering<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof acp.RequestError) throw error;
    const { kind, message } = asKolkError(error);
    throw new acp.RequestError(ERROR_CODES[kind], message);
  }
}
