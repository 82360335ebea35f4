// What an agent costs when the model costs nothing: one turn that reads small files, one a round.
import { join } from "node:path";
import { Failure } from "../build/failure.ts";
import type { Agent } from "./agents.ts";
import type { Result, Setup, Target } from "./benchmark.ts";
import { median, sampleInterleaved } from "./sampling.ts";
import { prepareFolder, runTurn, type TurnRecord } from "./turn.ts";

interface Figures {
  launch: number;
  round: number;
  memory: number;
  requestBytes: number;
}

const ROUNDS = 20;
const PROMPT = "Read each file in src.";
export const ANSWER = "I have read them all.";

/** No line is in two files, and none changes when it is quoted as JSON. */
export const FILES = Array.from({ length: ROUNDS }, (_, file) => ({
  path: `src/part_${file + 1}.ts`,
  lines: Array.from({ length: 5 }, (_, line) => `export const part${file + 1}Value${line + 1} = ${line + 1};`),
}));

const TARGETS: { figure: keyof Figures; peer: Agent["name"]; limit: number }[] = [
  { figure: "launch", peer: "Codex", limit: 1 / 2 },
  { figure: "launch", peer: "pi", limit: 1 / 5 },
  { figure: "round", peer: "pi", limit: 1 / 4 },
  { figure: "memory", peer: "pi", limit: 1 / 2 },
];

export async function overhead({ agents, runs, scratch }: Setup): Promise<Result> {
  const project = Object.fromEntries(FILES.map(({ path, lines }) => [path, `${lines.join("\n")}\n`]));
  for (const { name } of agents) await prepareFolder(join(scratch, name), project);
  const samples = await sampleInterleaved(agents, runs, (agent) => measure(agent, join(scratch, agent.name)));
  return {
    title: `One turn of ${ROUNDS} reads: median (least-most) of ${runs} after a warm-up`,
    table: [
      ["", "launch, ms", "a round, ms", "memory, MB", "first request, bytes"],
      ...[...samples].map(([{ name }, taken]) => row(name, taken)),
    ],
    targets: targets(new Map([...samples].map(([{ name }, taken]) => [name, taken]))),
  };
}

async function measure(agent: Agent, folder: string): Promise<Figures> {
  const replies = [...FILES.map(({ path }) => agent.readCall(path)), { text: ANSWER }];
  const turn = await runTurn(agent, folder, PROMPT, replies);
  const fault = faultOf(turn);
  const first = turn.requests[0];
  const last = turn.requests.at(-1);
  if (fault || !first || !last) {
    throw new Failure(`${agent.name} did not do the turn: ${fault}.\n${turn.stderr.trim().slice(-1000)}`);
  }
  return {
    launch: first.arrivedAt - turn.startedAt,
    round: (last.arrivedAt - first.arrivedAt) / ROUNDS,
    memory: turn.peakMegabytes,
    requestBytes: first.body.length,
  };
}

/** A broken agent must not look fast. */
export function faultOf({ exitCode, requests, stdout }: TurnRecord): string | undefined {
  if (exitCode !== 0) return `it exited with ${exitCode}`;
  if (requests.length !== ROUNDS + 1) return `it made ${requests.length} requests, not ${ROUNDS + 1}`;
  const unread = FILES.find(({ lines }, round) => {
    const nextRequest = new TextDecoder().decode(requests[round + 1]?.body);
    return !lines.every((line) => nextRequest.includes(line));
  });
  if (unread) return `the content of ${unread.path} did not come back`;
  return stdout.includes(ANSWER) ? undefined : "it did not print the answer";
}

function row(name: string, samples: Figures[]): string[] {
  function spread(figure: keyof Figures, digits: number): string {
    const values = samples.map((sample) => sample[figure]);
    const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)];
    return `${middle.toFixed(digits)} (${least.toFixed(digits)}-${most.toFixed(digits)})`;
  }
  const bytes = medianOf(samples, "requestBytes").toFixed(0);
  return [name, spread("launch", 0), spread("round", 2), spread("memory", 1), bytes];
}

function targets(samples: Map<Agent["name"], Figures[]>): Target[] {
  return TARGETS.flatMap(({ figure, peer, limit }) => {
    const [ours, theirs] = [samples.get("kolk"), samples.get(peer)];
    if (!ours || !theirs) return [];
    return { label: `${figure}, kolk / ${peer}`, ratio: medianOf(ours, figure) / medianOf(theirs, figure), limit };
  });
}

function medianOf(samples: Figures[], figure: keyof Figures): number {
  return median(samples.map((sample) => sample[figure]));
}
