// The full-screen interface on a real pseudo-terminal: how soon it takes keys, how fast it shows them, and its rest.
import { join } from "node:path";
import { sleep } from "../../src/util/time.ts";
import { Emulator } from "../terminal/emulator.ts";
import type { Agent } from "./agents.ts";
import type { Result, Setup, Target } from "./benchmark.ts";
import { MODEL } from "./model_server.ts";
import { median, sampleInterleaved } from "./sampling.ts";
import { environment, prepareFolder, writeFiles } from "./turn.ts";

const LENGTHS = [100, 10_000];
const KEYS_A_RUN = 15;
const FRAME_MS = 16;
/** Two figures of a few milliseconds count as the same within this. */
const SAME = 1.5;
const IDLE_MS = 3000;
const TOKEN_MS = 20;

export async function screen({ agents, runs, scratch }: Setup): Promise<Result> {
  const subjects = agents.filter(({ name }) => name !== "Codex");
  for (const { name } of subjects) await prepareFolder(join(scratch, name), { "a.txt": "a\n" });
  const open = (agent: Agent, server: Server): Promise<Emulator> =>
    start(agent, join(scratch, agent.name), server.baseUrl);

  await using quiet = serveLines(0);
  const launches = await sampleInterleaved(subjects, runs, (agent) => timeLaunch(() => open(agent, quiet)));
  const [ours = NaN, theirs] = [...launches.values()].map(median);
  const [kolk] = subjects;
  const typing: Typing[] = [];
  for (const lines of LENGTHS) {
    await using server = serveLines(lines);
    if (kolk) typing.push(await timeKeys(await open(kolk, server), lines, runs * KEYS_A_RUN));
  }
  const [short, long] = typing;
  const targets: Target[] = [
    ...theirs ? [{ label: "launch to a usable composer, kolk / pi", ratio: ours / theirs, limit: 1 / 3 }] : [],
    ...typing.map(({ lines, slow }) => ({
      label: `key to paint at ${lines} lines, 95th percentile / ${FRAME_MS} ms`,
      ratio: slow / FRAME_MS,
      limit: 1,
    })),
    { label: "key to paint, median, long / short", ratio: (long?.middle ?? NaN) / (short?.middle ?? NaN), limit: SAME },
    { label: "bytes written while idle", ratio: typing.reduce((sum, { idleBytes }) => sum + idleBytes, 0), limit: 0 },
  ];
  const table = [
    ["", "median, ms", "95th percentile, ms"],
    ...[...launches].map(([{ name }, taken]) => [`launch to a usable composer, ${name}`, median(taken).toFixed(0), ""]),
    ...typing.map((
      { lines, middle, slow },
    ) => [`key to paint while streaming, ${lines} lines`, middle.toFixed(1), slow.toFixed(1)]),
  ];
  return { title: `The full screen: ${runs} launches, and ${runs * KEYS_A_RUN} keys`, table, targets };
}

interface Typing {
  lines: number;
  middle: number;
  slow: number;
  idleBytes: number;
}

async function start(agent: Agent, folder: string, baseUrl: string): Promise<Emulator> {
  const home = join(folder, "home");
  const { command, env, files } = agent.launch({ home, baseUrl, prompt: "" });
  await writeFiles(home, files);
  const place = { cwd: join(folder, "project"), env: { ...environment(folder), ...env, TERM: "xterm-256color" } };
  // The space tells when the terminal is set up, and the agent starts.
  const announced = ["sh", "-c", 'printf " "; exec "$@"', "sh", ...command.slice(0, command.indexOf("-p"))];
  return new Emulator(announced, { ...place, columns: 120, rows: 40 });
}

/** Until the model's name is on the screen, and a key typed then is too. */
async function timeLaunch(open: () => Promise<Emulator>): Promise<number> {
  const ui = await open();
  const started = await new Promise<number>((resolve) => ui.onOutput = () => resolve(performance.now()));
  await ui.shows(MODEL);
  await ui.type("zq");
  await ui.shows("zq");
  const elapsed = performance.now() - started;
  await ui.close();
  return elapsed;
}

async function timeKeys(ui: Emulator, lines: number, keys: number): Promise<Typing> {
  await ui.shows(MODEL);
  await ui.type("Go\r");
  await ui.shows("streaming");
  const taken: number[] = [];
  for (let key = 0; key < keys; key++) {
    // Nothing else on the screen has these letters, and the pauses are out of step with the stream.
    const letter = key % 2 ? "ж" : "щ";
    await sleep(23 + key % 17);
    const started = performance.now();
    await new Promise<void>((resolve) => {
      ui.onOutput = (text) => text.includes(letter) && resolve();
      void ui.type(letter);
    });
    taken.push(performance.now() - started);
  }
  await ui.type("\x1b");
  await ui.shows("Interrupted");
  await sleep(300);
  const before = ui.output.length;
  await sleep(IDLE_MS);
  const idleBytes = ui.output.length - before;
  await ui.close();
  const slow = taken.toSorted((a, b) => a - b)[Math.floor(keys * 0.95)] ?? NaN;
  return { lines, middle: median(taken), slow, idleBytes };
}

interface Server extends AsyncDisposable {
  baseUrl: string;
}

/** A model whose answer has this many lines of Markdown at once, and then goes on at 50 words a second. */
function serveLines(lines: number): Server {
  const frame = (content: string): Uint8Array =>
    new TextEncoder().encode(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
  const part = (n: number): string =>
    `## Part ${n}\n\nSome **bold** \`code\` ${n}.\n\n- one ${n}\n- two\n\n\`\`\`js\nconst a = ${n};\nf(a);\n\`\`\`\n\n`;
  const answer = (): ReadableStream<Uint8Array> => {
    let word = 0;
    return new ReadableStream({
      start: (controller) => controller.enqueue(frame(Array.from({ length: lines / 10 }, (_, n) => part(n)).join(""))),
      pull: (controller) =>
        sleep(TOKEN_MS).then(() => controller.enqueue(frame(`streaming ${word}${++word % 30 ? " " : "\n\n"}`))).catch(
          () => {},
        ),
    });
  };
  const abort = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: abort.signal, onListen() {} },
    ({ method, url }) => {
      if (method === "POST") return new Response(answer());
      return url.endsWith("/v1/models")
        ? Response.json({ data: [{ id: MODEL, max_model_len: 1e6 }] })
        : new Response(null, { status: 404 });
    },
  );
  return {
    baseUrl: `http://127.0.0.1:${server.addr.port}/v1`,
    [Symbol.asyncDispose]: () => (abort.abort(), server.finished),
  };
}
