import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import { sleep, within } from "../../util/time.ts";
import { NOTE_BYTES } from "../output.ts";
import type { RunContext, ToolOutput } from "../tool.ts";
import { describePorts, describeState, type Job } from "./job.ts";
import type { Shell } from "./shell.ts";

const MAX_SECONDS = EFFORT_LIMITS.ultra.shellSeconds;
/** How long a background command gets to fail or to open its port before the model is answered. */
const SETTLE_MS = 1500;
const SETTLE_STEP_MS = 50;
const PORT_CHECK_MS = 1000;

export interface CommandRequest {
  command: string;
  timeout?: number;
  background?: boolean;
}

interface CommandOutcome {
  facts?: ToolOutput["facts"];
  note: string;
  failed: boolean;
  exitCode?: number;
}

export async function runCommand(shell: Shell, request: CommandRequest, context: RunContext): Promise<ToolOutput> {
  context.signal.throwIfAborted();
  const job = await shell.start(request.command, context.variables, {
    all: context.save !== undefined,
    streams: context.keepsStreams,
    pipelineStatus: !request.background,
  });
  job.listener = context.progress;
  const seconds = Math.min(request.timeout || context.shellSeconds, MAX_SECONDS);
  const waiting = request.background ? leaveRunning(shell, job, context.signal) : waitFor(shell, job, seconds, context);
  const { note, ...outcome } = await waiting.catch(async (): Promise<CommandOutcome> => {
    await job.stop();
    return { note: "Interrupted; the command was stopped.", failed: true };
  });
  job.listener = undefined;
  const output = job.takeOutput(context.outputLimit - NOTE_BYTES, context.scrub, context.save);
  const notes = [note, outcome.failed && shell.sandbox.explain(output)].filter(Boolean).map((text) => `[${text}]`);
  return {
    text: [output, ...notes].filter(Boolean).join("\n") || "[Done, with no output.]",
    streams: job.streams(context.scrub),
    ...outcome,
  };
}

async function waitFor(
  shell: Shell,
  job: Job,
  seconds: number,
  { signal, progress }: RunContext,
): Promise<CommandOutcome> {
  const deadline = performance.now() + seconds * 1000;
  let ports: number[] = [];
  while (true) {
    await within(Math.min(PORT_CHECK_MS, deadline - performance.now()), job.finished, signal);
    if (job.exitCode !== undefined || performance.now() >= deadline) break;
    if (ports.length) continue;
    ports = await job.ports();
    if (ports.length) progress(`[${describePorts(ports)}]\n`);
  }
  if (job.exitCode === undefined) {
    ports = await job.ports();
    await job.stop();
    const advice = ports.length
      ? `It was ${describePorts(ports)}: start a server with background set to true.`
      : "Give it a longer timeout, or set background to true.";
    return { note: `Timed out after ${seconds} s and was stopped. ${advice}`, failed: true, facts: { timedOut: true } };
  }
  const exit = job.exitCode ? `Exit code ${job.exitCode}.` : "";
  const leftBehind = job.running ? (await leaveRunning(shell, job, signal)).note : "";
  return {
    note: job.running ? `${exit} ${leftBehind}`.trim() : exit,
    failed: job.exitCode !== 0,
    exitCode: job.exitCode,
  };
}

async function leaveRunning(shell: Shell, job: Job, signal: AbortSignal): Promise<CommandOutcome> {
  const deadline = performance.now() + SETTLE_MS;
  while (job.running && performance.now() < deadline && !(await job.ports()).length) {
    await sleep(SETTLE_STEP_MS, signal);
  }
  const id = shell.addJob(job);
  job.isReported = !job.running;
  const how =
    `See more with use {"name":"job","args":{"id":"${id}","action":"output"}}; the action stop ends it. You will be told if it ends.`;
  return {
    note: `Background job ${id}: ${await describeState(job)}.${job.running ? ` ${how}` : ""}`,
    failed: !job.running && job.exitCode !== 0,
  };
}
