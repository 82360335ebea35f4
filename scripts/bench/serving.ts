// Many sessions of one `kolk serve` that stream at once, each to a reader of its own.
import { join } from "node:path";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { sleep } from "../../src/util/time.ts";
import type { SessionEvent } from "../../src/protocol/events.ts";
import { Failure } from "../build/failure.ts";
import { attempt } from "../build/programs.ts";
import type { Benchmark } from "./benchmark.ts";
import { MODEL } from "./model_server.ts";
import { median } from "./sampling.ts";
import { environment, prepareFolder } from "./turn.ts";
import { chatFrames } from "./wires.ts";

const SESSIONS = 100;
const PIECES = 200;
const PIECE_MS = 50;
const TOKEN = "a-token-for-this-benchmark";

interface Reading {
  events: number;
  /** Events that were lost, came twice or out of order; or an answer that is not this session's own, whole. */
  faults: number;
  /** From when each event happened to when it was read. */
  delaysMs: number[];
}

export const serving: Benchmark = async ({ agents: [kolk], scratch }) => {
  await prepareFolder(scratch, { "README.md": "" });
  await using model = pacedModel();
  const baseUrl = `http://127.0.0.1:${model.server.addr.port}/v1`;
  const { command: [binary = ""] = [], env } = kolk?.launch({ home: join(scratch, "home"), baseUrl, prompt: "" }) ?? {};
  await using server = new Deno.Command(binary, {
    args: ["serve", "--port", "0", "--base-url", baseUrl, "-m", MODEL],
    cwd: join(scratch, "project"),
    clearEnv: true,
    env: { ...environment(scratch), ...env, KOLK_TOKEN: TOKEN },
    stdout: "piped",
  }).spawn();
  const { value: greeting = "" } = await server.stdout.pipeThrough(new TextDecoderStream()).getReader().read();
  const origin = /http:\S+/.exec(greeting)?.[0];
  if (!origin) throw new Failure(`The server did not start: ${greeting}`);
  const megabytes = async (): Promise<number> =>
    Number((await attempt("ps", ["-o", "rss=", "-p", `${server.pid}`])).stdout) / 1024;

  await converse(origin, "warm-up");
  const withOne = await megabytes();
  model.waitFor(SESSIONS);
  const all = Promise.all(Array.from({ length: SESSIONS }, (_, index) => converse(origin, `session-${index}`)));
  let [peak, isOver] = [0, false];
  all.catch(() => {}).finally(() => isOver = true);
  while (!isOver) [peak] = await Promise.all([megabytes().then((now) => Math.max(peak, now)), sleep(250)]);

  const readings = await all;
  const sum = (key: "events" | "faults"): number => readings.reduce((total, reading) => total + reading[key], 0);
  const delays = readings.flatMap(({ delaysMs }) => delaysMs);
  return {
    title: `${SESSIONS} sessions of one server, each streaming ${1000 / PIECE_MS} pieces a second at the same time`,
    table: [
      ["events", "median delay, ms", "with one session, MB", "peak, MB", "a session, MB"],
      [sum("events"), median(delays), withOne, peak].map((figure) => figure.toFixed(0))
        .concat(((peak - withOne) / SESSIONS).toFixed(2)),
    ],
    targets: [{ label: "lost or misplaced / all events", ratio: sum("faults") / sum("events"), limit: 0 }],
  };
};

function answerFor(name: string): string {
  return `A, ${Array.from({ length: PIECES }, (_, index) => `${name}/${index}`).join(" ")}`.slice(0, PIECES * 6).trim();
}

/** No reply starts before all the requests are there, so that every stream overlaps every other. */
function pacedModel(): { server: Deno.HttpServer<Deno.NetAddr>; waitFor(count: number): void } & AsyncDisposable {
  let [missing, together] = [1, Promise.withResolvers<void>()];
  const encoder = new TextEncoder();
  async function* reply(name: string): AsyncGenerator<Uint8Array> {
    if (--missing <= 0) together.resolve();
    await together.promise;
    for (const frame of chatFrames({ text: answerFor(name) }, name, MODEL)) {
      await sleep(PIECE_MS);
      yield encoder.encode(frame);
    }
  }
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: () => {} }, async (request) => {
    if (request.url.endsWith("/v1/models")) return Response.json({ data: [{ id: MODEL, max_model_len: 32768 }] });
    const name = /Answer as ([\w-]+)/.exec(await request.text())?.[1];
    if (!name) return new Response(null, { status: 404 });
    return new Response(ReadableStream.from(reply(name)), { headers: { "content-type": "text/event-stream" } });
  });
  return {
    server,
    waitFor: (count) => void ([missing, together] = [count, Promise.withResolvers<void>()]),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

async function converse(origin: string, name: string): Promise<Reading> {
  const ask = async (path: string, body?: object): Promise<Response> => {
    const init = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(origin + path, { ...init, headers: { authorization: `Bearer ${TOKEN}` } });
    if (!response.ok) throw new Failure(`${path} gave ${response.status}: ${await response.text()}`);
    return response;
  };
  const { id }: { id: string } = await (await ask("/sessions", {})).json();
  const { body } = await ask(`/sessions/${id}/events`);
  await (await ask(`/sessions/${id}/commands`, { type: "turn.start", data: { prompt: `Answer as ${name}` } })).text();
  const reading: Reading = { events: 0, faults: 0, delaysMs: [] };
  let text = "";
  for await (
    const message of body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ?? []
  ) {
    const event = JSON.parse(message.data) as SessionEvent;
    if (event.seq !== ++reading.events || event.session !== id) reading.faults++;
    if (event.type === "turn.finished") break;
    if (event.type !== "message.delta") continue;
    text += event.data.text;
    reading.delaysMs.push(Date.now() - Date.parse(event.ts));
  }
  return { ...reading, faults: reading.faults + Number(text !== answerFor(name)) };
}
