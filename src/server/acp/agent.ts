import * as acp from "@agentclientprotocol/sdk";
import type { Environment } from "../../platform/environment.ts";
import { isAbsolute, realPath } from "../../platform/paths.ts";
import { asKolkError, KolkError, usageError } from "../../protocol/errors.ts";
import { SessionHost } from "../../session/host.ts";
import type { SessionOptions } from "../../session/options.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { AcpSession } from "./session.ts";

export interface AcpAgentOptions {
  env: Environment;
  trustProject: boolean;
  version: string;
  options: SessionOptions;
}

type OpenRequest = Pick<acp.ResumeSessionRequest, "cwd" | "mcpServers"> & { sessionId?: string };

const ERROR_CODES = { usage: -32602, failed: -32603, missing: -32002 };
const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

/** Serves the Agent Client Protocol to one editor. */
export class AcpAgent {
  readonly #sessions = new Map<string, AcpSession>();
  #capabilities: acp.ClientCapabilities = {};
  #isClosed = false;

  constructor(private readonly init: AcpAgentOptions) {}

  connect(stream: acp.Stream): acp.AgentConnection {
    return acp.agent({ name: "kolk" })
      .onRequest("initialize", ({ params }) => {
        this.#capabilities = params.clientCapabilities ?? {};
        const agentInfo = { name: "kolk", title: "kolk", version: this.init.version };
        return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo, authMethods: [] };
      })
      .onRequest("session/new", ({ params: { cwd, mcpServers }, client }) =>
        respond(async () => {
          const opened = await this.#open({ cwd, mcpServers }, client);
          return { sessionId: opened.id, ...await opened.begin({ replay: false }) };
        }))
      .onRequest(
        "session/load",
        ({ params, client }) => respond(async () => (await this.#open(params, client)).begin({ replay: true })),
      )
      .onRequest(
        "session/resume",
        ({ params, client }) => respond(async () => (await this.#open(params, client)).begin({ replay: false })),
      )
      .onRequest(
        "session/list",
        ({ params }) => respond(async () => ({ sessions: await this.#list(params.cwd) })),
      )
      .onRequest("session/close", ({ params }) => respond(() => this.#close(params.sessionId)))
      .onRequest(
        "session/prompt",
        ({ params, signal }) =>
          respond(async () => ({ stopReason: await this.#session(params).prompt(params.prompt, signal) })),
      )
      .onRequest(
        "session/set_mode",
        ({ params }) => respond(async () => void await this.#session(params).config.set("permission", params.modeId)),
      )
      .onRequest("session/set_config_option", ({ params }) =>
        respond(async () => ({
          configOptions: await this.#session(params).config.set(params.configId, String(params.value)),
        })))
      .onNotification("session/cancel", ({ params }) => this.#sessions.get(params.sessionId)?.cancel())
      .connect(stream);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#sessions.keys()].map((id) => this.#close(id)));
  }

  /** Each session gets its own host, so that it starts with the current settings and trust. */
  async #open({ cwd, mcpServers = [], sessionId: id }: OpenRequest, client: acp.AgentContext): Promise<AcpSession> {
    if (!isAbsolute(cwd) || !tryOrUndefined(() => Deno.statSync(cwd))?.isDirectory) {
      throw usageError(`"${cwd}" is not a folder. Use the absolute path of an existing folder.`);
    }
    if (id !== undefined) await this.#close(id);
    const { env, trustProject, options } = this.init;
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
        throw this.#isClosed ? new KolkError("kolk is shutting down.") : notFound(`Session "${id}" not found.`);
      }
      const opened = new AcpSession({ host, session, cwd, editor: { client, capabilities: this.#capabilities } });
      this.#sessions.set(opened.id, opened);
      return opened;
    } catch (error) {
      host.close();
      throw error;
    }
  }

  async #list(folder: string | null | undefined): Promise<acp.SessionInfo[]> {
    const host = await SessionHost.open({ env: this.init.env, cwd: "/" });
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
    const opened = this.#sessions.get(id);
    this.#sessions.delete(id);
    await opened?.close();
  }

  #session({ sessionId }: { sessionId: string }): AcpSession {
    const opened = this.#sessions.get(sessionId);
    if (!opened) throw notFound(`Session "${sessionId}" is not open here. Load it, or start a new one.`);
    return opened;
  }
}

function asSetting(server: acp.McpServer): object {
  const table = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "url" in server
    ? { type: server.type, url: server.url, headers: table(server.headers) }
    : { command: server.command, args: server.args, env: table(server.env) };
}

function notFound(message: string): acp.RequestError {
  return new acp.RequestError(ERROR_CODES.missing, message);
}

/** Editors show an error's message, which the SDK would replace with "Internal error". */
async function respond<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof acp.RequestError) throw error;
    const { kind, message } = asKolkError(error);
    throw new acp.RequestError(ERROR_CODES[kind], message);
  }
}
