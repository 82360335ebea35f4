import assert from "node:assert/strict";
import { request } from "node:http";
import type { Grant } from "../../src/protocol/choices.ts";
import type { SessionEvent } from "../../src/protocol/events.ts";
import { bindingFor, HttpServer } from "../../src/server/http_server.ts";
import { SessionHost } from "../../src/session/host.ts";
import type { PoolOptions } from "../../src/session/serving/session_pool.ts";
import { KOLK, type Scratch, until } from "../support/scratch.ts";
import { MODEL } from "../support/scripted_model.ts";

export const TOKEN = "the-operators-token-in-tests";

/** Text that goes on arriving. */
export class Tap {
  text = "";
  isOver = false;
  readonly #reader;

  constructor(stream: ReadableStream<Uint8Array<ArrayBuffer>>) {
    this.#reader = stream.pipeThrough(new TextDecoderStream()).getReader();
    (async () => {
      for (let read; !(read = await this.#reader.read()).done;) this.text += read.value;
    })().catch(() => {}).finally(() => this.isOver = true);
  }

  /** The JSON of each whole frame, whichever wire it came on. */
  get frames(): string[] {
    return this.text.split("\n").slice(0, -1).flatMap((line) => /^(?:data: )?(\{.*)/s.exec(line)?.[1] ?? []);
  }

  get events(): SessionEvent[] {
    return this.frames.map((frame) => JSON.parse(frame));
  }

  next<T extends SessionEvent["type"]>(type: T, count = 1) {
    return until(type, () => this.events.filter((event) => event.type === type)[count - 1]) as Promise<
      Extract<SessionEvent, { type: T }>
    >;
  }

  async match(pattern: RegExp) {
    return await until(`${pattern}`, () => {
      assert.ok(!this.isOver || pattern.test(this.text), `it ended with: ${this.text}`);
      return pattern.exec(this.text);
    });
  }

  ended() {
    return until("the stream's end", () => this.isOver);
  }

  leave() {
    return this.#reader.cancel();
  }
}

export class Client {
  constructor(readonly origin: string, readonly token: string | null = TOKEN) {}

  as(token: string | null) {
    return new Client(this.origin, token);
  }

  fetch(path: string, body?: unknown, headers: Record<string, string> = {}) {
    return fetch(this.origin + path, {
      method: body === undefined ? "GET" : "POST",
      body: typeof body === "object" ? JSON.stringify(body) : body as string,
      headers: { ...this.token && { authorization: `Bearer ${this.token}` }, ...headers },
      redirect: "manual",
    });
  }

  async json(path: string, body?: unknown) {
    const response = await this.fetch(path, body);
    const value = await response.json();
    assert.ok(response.ok, `${path}: ${response.status} ${value.error}`);
    return value;
  }

  async refuses(status: number, cause: RegExp, path: string, body?: unknown, headers = {}) {
    const response = await this.fetch(path, body, headers);
    const { error } = await response.json();
    assert.equal(response.status, status, `${path}: ${error}`);
    assert.match(error, cause);
  }

  async session(title?: string): Promise<string> {
    return (await this.json("/sessions", { title })).id;
  }

  command(session: string, type: string, data = {}) {
    return this.json(`/sessions/${session}/commands`, { type, data });
  }

  async follow(session: string, headers = {}, query = "") {
    const response = await this.fetch(`/sessions/${session}/events${query}`, undefined, headers);
    assert.equal(response.status, 200);
    return new Tap(response.body!);
  }

  async code(grant: Grant, session?: string): Promise<string> {
    return (await this.json("/pairings", { grant, session })).code;
  }

  async device(grant: Grant, session?: string) {
    const { token, id } = await this.as(null).json("/pair", { code: await this.code(grant, session) });
    return Object.assign(this.as(token), { id });
  }

  /** `fetch` would not send another Host, nor leave a body unfinished. */
  rawStatus(path: string, headers: Record<string, string>, start?: string) {
    return new Promise<number>((resolve, reject) => {
      const options = {
        method: start ? "POST" : "GET",
        headers: { authorization: `Bearer ${this.token}`, ...headers },
      };
      const sent = request(this.origin + path, options, ({ statusCode }) => (resolve(statusCode!), sent.destroy()));
      sent.on("error", reject);
      if (start) sent.write(start);
      else sent.end();
    });
  }
}

/** A kolk process whose output can be read while it runs. */
export function launch(s: Scratch, ...args: string[]) {
  const [program, ...rest] = [...KOLK, ...s.flags, ...args];
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(program!, { args: rest, cwd: s.cwd, env: s.env, clearEnv: true, ...pipes }).spawn();
  const input = child.stdin.getWriter();
  const end = async (signal: Deno.Signal) => {
    try {
      child.kill(signal);
    } catch { /* It has exited. */ }
    return (await child.status).code;
  };
  s.after(() => end("SIGKILL"));
  const write = (text: string) => input.write(new TextEncoder().encode(text));
  const out = new Tap(child.stdout);
  return {
    out,
    err: new Tap(child.stderr),
    end,
    write,
    send: (type: string, data = {}) => write(`${JSON.stringify({ type, data })}\n`),
    finish: async () => (await input.close(), await out.ended(), (await child.status).code),
  };
}

export async function serveProcess(s: Scratch, ...args: string[]) {
  const server = launch(s, "serve", "--port", "0", ...args);
  const [origin] = await server.out.match(/http:\/\/127\.0\.0\.1:\d+/);
  const [, token] = await server.out.match(/Token: (\S+) /);
  return { ...server, api: new Client(origin, s.env.KOLK_TOKEN?.trim() || token) };
}

/** A server in this process, which starts faster and has a clock that the test can move. */
export async function serve(s: Scratch, { options, ...plan }: Partial<PoolOptions> = {}, allowedHosts: string[] = []) {
  const host = await SessionHost.open({ env: s.env, cwd: s.cwd });
  const source = { baseUrl: `${s.server.origin}/v1`, model: MODEL };
  const service = await host.service({ options: { ...source, ...options }, ...plan });
  const clock = { ahead: 0 };
  const told: string[] = [];
  const gateway = new HttpServer(bindingFor({ host: undefined, ports: [0], allowedHosts }, { KOLK_TOKEN: TOKEN }), {
    host,
    service,
    env: s.env,
    notify: (message) => told.push(message),
    now: () => Date.now() + clock.ahead,
  });
  s.after(async () => (await gateway.close(), host.close()));
  return Object.assign(new Client(`http://127.0.0.1:${gateway.port}`), { clock, told, service });
}
