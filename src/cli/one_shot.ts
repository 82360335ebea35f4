import { fileError } from "../platform/files.ts";
import type { TurnOutcome } from "../protocol/events.ts";
import { emptyOutcome, isBadUsage, outcomeOf } from "../protocol/outcome.ts";
import type { SessionClient } from "../session/client.ts";
import type { SessionHost } from "../session/host.ts";
import { sleep, startTimer } from "../util/time.ts";
import { EXIT, onEndingSignals, SIGNAL_EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./launch.ts";
import { promptForApprovals } from "./plain/approvals.ts";
import { type Prompt, readPrompt } from "./read_prompt.ts";
import { sendPrompt } from "./send_prompt.ts";
import { isForOtherClient, showProblems, TextProgress } from "./text_output.ts";

/** Why the run ends before its turn does. */
interface Halt {
  exitCode: number;
  limit?: string;
}

const INTERRUPTED = "Interrupted.";
/** Under `npm start`, one Ctrl+C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 500;
const SIGNAL_DELIVERY_MS = 10;

/** Runs one prompt, and returns the exit code. */
export async function runOnce(launch: Launch): Promise<number> {
  const { invocation, terminal, jsonResult } = launch;
  const halt = haltOnDemand(launch);
  const attended = invocation.format === "text" && Deno.stdin.isTerminal() && terminal.stderrIsTerminal;
  const halted = (): number => {
    const { exitCode, limit }: Halt = halt.reason;
    if (limit) terminal.note(`kolk: ${limit}`, "yellow");
    jsonResult?.print(limit ? emptyOutcome("stopped", limit) : emptyOutcome("interrupted", INTERRUPTED));
    return exitCode;
  };
  try {
    const outputSchema = invocation.outputSchema === undefined
      ? undefined
      : (await import("../session/output_schema.ts")).readOutputSchema(invocation.outputSchema);
    const prompt = await readPrompt(invocation.prompt, (message) => terminal.note(`kolk: ${message}`, "yellow"), halt);
    const code = await withHost(launch, attended, async (host) => {
      const session = await host.openSession({
        ...invocation.session,
        outputSchema,
        attended,
        oneShot: true,
        servesPages: true,
      });
      if (jsonResult && invocation.session.resume) jsonResult.session = session.id;
      return await runPrompt(launch, session, prompt, { attended, halt, host });
    }, halt);
    // A signal that came during the wait for a locked database is delivered only now.
    if (code === EXIT.failed) await sleep(SIGNAL_DELIVERY_MS);
    if (code === undefined || !await terminal.flush()) return halted();
    // A turn that was done before the timeout keeps its own code; a signal or a lost answer never passes for success.
    return halt.aborted && !halt.reason.limit ? halt.reason.exitCode : code;
  } catch (error) {
    if (error !== halt.reason) throw error;
    return halted();
  }
}

/** Returns undefined if the run was halted before it had an outcome. */
async function runPrompt(
  launch: Launch,
  session: SessionClient,
  prompt: Prompt,
  { attended, halt, host }: { attended: boolean; halt: AbortSignal; host: SessionHost },
): Promise<number | undefined> {
  const { invocation: { format }, env, terminal, jsonResult } = launch;
  const progress = new TextProgress(terminal);
  let outcome: TurnOutcome | undefined;
  let badUsage = false;
  session.subscribe((event) => {
    if (format === "stream-json") terminal.print(`${JSON.stringify(event)}\n`);
    if (isForOtherClient(event)) return;
    if (format === "text") progress.show(event);
    // The result has only the last reply.
    if (format === "json" && event.type === "message.completed" && event.data.nudged) terminal.note(event.data.text);
    showProblems(terminal, event);
    // A halted command only reports that it failed, while the halt has the reason.
    if (halt.aborted && event.type === "command.finished" && event.data.status !== "ok") return;
    outcome = outcomeOf(event) ?? outcome;
    if (jsonResult && (outcome || event.turn)) jsonResult.session = session.id;
    badUsage ||= isBadUsage(event);
  });
  if (attended) promptForApprovals(session, terminal);
  const cancel = (): Promise<void> =>
    session.send({ type: "turn.cancel", data: { limit: halt.reason.limit } }).catch(() => {});
  halt.addEventListener("abort", cancel);
  try {
    const pairing = !halt.aborted && await sendPrompt(session, { type: "turn.start", data: prompt }, { env });
    if (pairing) await (await import("./serve.ts")).servePages(launch, host, pairing, halt);
  } finally {
    await session.close();
  }
  if (badUsage) return EXIT.usage;
  if (outcome) jsonResult?.print(outcome, launch.invocation.outputSchema !== undefined);
  return outcome && EXIT[outcome.status];
}

/** Aborts, with a `Halt` as its reason, on a signal, on the timeout, or when stdout is lost. */
function haltOnDemand({ invocation: { timeoutSeconds }, terminal, jsonResult }: Launch): AbortSignal {
  const controller = new AbortController();
  const halt = (reason: Halt): void => {
    controller.abort(reason);
    terminal.limitFlushWait();
  };
  let firstSignalAt: number | undefined;
  onEndingSignals((exitCode) => {
    if (performance.now() - (firstSignalAt ??= performance.now()) <= ECHO_MS) return halt({ exitCode });
    jsonResult?.print(emptyOutcome("interrupted", INTERRUPTED));
    terminal.exit(exitCode);
  });
  terminal.onStdoutError = (error) => {
    const readerLeft = error instanceof Deno.errors.BrokenPipe;
    terminal.onStdoutError = undefined;
    if (!readerLeft) terminal.note(`kolk: ${fileError("write to stdout", error).message}`, "red");
    halt({ exitCode: readerLeft ? SIGNAL_EXIT.SIGPIPE : EXIT.failed });
  };
  if (timeoutSeconds) {
    const limit = `The run reached its --timeout of ${timeoutSeconds} s. Continue with 'kolk -r' and a longer timeout.`;
    startTimer(timeoutSeconds * 1000, () => halt({ exitCode: EXIT.stopped, limit }));
  }
  return controller.signal;
}
