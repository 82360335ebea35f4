import {
  describeAttached,
  describeCompaction,
  describeReading,
  describeSwitch,
  describeTask,
  describeTaskEnd,
} from "../protocol/event_text.ts";
import type { EventData, SessionEvent, TurnOutcome } from "../protocol/events.ts";
import { describeCheck, describeSearch } from "../protocol/outcome.ts";
import { viewToText } from "../protocol/view_text.ts";
import { oneLine, stripEscapes } from "../util/text.ts";
import { startTimer } from "../util/time.ts";
import type { Terminal } from "./terminal.ts";

const TICK_MS = 1000;
const CHECK_STYLES = { green: "green", red: "red", unverified: "yellow" } as const;
const WAITING = "waiting for the model";

/** This front end sends slash commands without an id, so a result with an id belongs to another client. */
export function isForOtherClient({ type, data }: SessionEvent): boolean {
  return type === "command.finished" && data.id !== undefined;
}

/** Prints the notices and errors that go to stderr in every output format. */
export function showProblems(terminal: Terminal, { type, data }: SessionEvent): void {
  if (type === "notice") terminal.note(data.message, "dim");
  if (type === "warning") terminal.note(`kolk: ${data.message}`, "yellow");
  if (type === "provider.switched") terminal.note(describeSwitch(data), "yellow");
  if (type === "command.finished" && data.status !== "ok") terminal.note(`kolk: ${viewToText(data.view)}`, "red");
  if ((type === "turn.finished" || type === "turn.cancelled") && data.reason) {
    terminal.note(`kolk: ${data.reason}`, data.status === "failed" ? "red" : "yellow");
  }
}

/**
 * Prints a session's events as text. A terminal shows the model's output as it streams. For a pipe, the output is held
 * until it is known to be the final answer, because stdout cannot be retracted.
 */
export class TextProgress {
  #stopTicker: (() => void) | undefined;
  #activity: string | undefined;
  #model: string | undefined;
  #checking = false;

  constructor(private readonly terminal: Terminal) {}

  show(event: SessionEvent): void {
    const { terminal } = this;
    const { type, data } = event;
    switch (type) {
      case "turn.started":
      case "permission.resolved":
      case "question.answered":
        return this.#busy(WAITING);
      case "prompt.progress":
        if (this.#activity) this.#activity = describeReading(data);
        return;
      case "reasoning.delta":
        return this.#busy("thinking");
      case "message.delta":
        return terminal.stdoutIsTerminal ? terminal.print(data.text) : this.#busy("writing");
      case "message.completed":
        if (!terminal.stdoutIsTerminal && (data.calls || data.nudged) && data.text.trim()) {
          terminal.note(data.text.trim());
        }
        return terminal.endLine();
      case "message.discarded":
        return terminal.note(`(Discarded: ${data.reason}.)`, "dim");
      case "context.compacted":
        // /compact reports this itself.
        if (data.kind === "manual") return;
        return terminal.note(`(${describeCompaction(data)})`, "dim");
      case "context.attached": {
        const line = describeAttached(data);
        return line ? terminal.note(line, "dim") : undefined;
      }
      case "usage.reported":
        if (!data.subagent || !this.#model) this.#model = data.model;
        return;
      case "run.planned":
        for (const task of data.tasks) {
          terminal.note(`  ${task.id}: ${oneLine(task.summary, 100)}`);
          terminal.note(`    ${[describeTask(task), task.note].filter(Boolean).join(" · ")}`, "dim");
        }
        return;
      case "subagent.started":
        return terminal.note(`  ${data.id}: started on ${[data.model, data.note].filter(Boolean).join("; ")}`, "dim");
      case "subagent.progress":
        return terminal.note(`  ${data.id} → ${data.text}`, "dim");
      case "subagent.finished":
        return terminal.note(
          `  ${data.id}: ${[describeTaskEnd(data), data.note].filter(Boolean).join(". ")}`,
          data.status === "completed" ? "green" : data.status === "failed" ? "red" : "yellow",
        );
      case "tool.requested":
        terminal.note(`→ ${this.#checking ? data.summary.replace(/^bash/, "check:") : data.summary}`, "dim");
        return;
      case "check.started":
        this.#checking = true;
        return;
      case "tool.started":
        return this.#busy("running");
      case "tool.output":
        if (/^\[listening on port/.test(data.text)) terminal.note(`  ${data.text.trim()}`, "dim");
        return;
      case "tool.finished":
        this.#checking = false;
        showResult(terminal, data);
        return this.#busy(WAITING);
      case "permission.requested":
      case "question.asked":
        return this.#busy(undefined);
      case "search.progress":
        this.#busy(undefined);
        return terminal.stderrIsTerminal ? terminal.status(`${describeSearch(data)}…`) : undefined;
      case "command.progress":
        this.#busy(undefined);
        return terminal.stderrIsTerminal ? terminal.status(data.text) : undefined;
      case "command.finished": {
        this.#busy(undefined);
        terminal.status(undefined);
        // A command that starts a turn has no answer of its own.
        const answer = data.status === "ok" && viewToText(data.view);
        return answer ? terminal.print(`${answer}\n`) : undefined;
      }
      case "turn.finished":
      case "turn.cancelled":
        return this.#finish(data, event.session);
    }
  }

  #finish({ result, files_changed, check, usage }: TurnOutcome, session: string): void {
    const { terminal } = this;
    this.#busy(undefined);
    terminal.endLine();
    if (!terminal.stdoutIsTerminal && result) terminal.print(result.endsWith("\n") ? result : `${result}\n`);
    if (files_changed.length) terminal.note(`Changed: ${oneLine(files_changed.join(", "), 400)}`, "green");
    if (check) terminal.note(describeCheck(check), CHECK_STYLES[check.state]);
    if (!terminal.stderrIsTerminal || !this.#model) return;
    const cost = usage.cost_usd ? ` · $${usage.cost_usd.toFixed(4)}` : "";
    terminal.note(
      `${this.#model} · ${usage.input_tokens} tokens in, ${usage.output_tokens} out${cost} · session ${session}`,
      "dim",
    );
  }

  /** A local model can be silent for minutes while it loads or reads, so the wait is shown with its time. */
  #busy(activity: string | undefined): void {
    if (activity === this.#activity || !this.terminal.stderrIsTerminal) return;
    this.#activity = activity;
    this.#stopTicker?.();
    this.terminal.status(undefined);
    if (!activity) return;
    const tick = (seconds: number): void => {
      if (seconds) this.terminal.status(`${this.#activity}… ${seconds} s`);
      this.#stopTicker = startTimer(TICK_MS, () => tick(seconds + 1));
    };
    tick(0);
  }
}

const TAIL_LINES = 5;
const LINE_LENGTH = 200;

/** Shows why a call failed, and the end of a command's output, against which the model's claims can be checked. */
function showResult(terminal: Terminal, { name, status, output }: EventData<"tool.finished">): void {
  // A command's closing note says how it ended, or which port it took.
  const closing = /(?:^|\n)\[([^\n]*)\]$/.exec(output.slice(-600));
  const note = closing?.[1];
  const isJob = note?.startsWith("Background job");
  if (name === "bash" && (status === "ok" || closing)) {
    showTail(terminal, closing && (status !== "ok" || isJob) ? output.slice(0, -closing[0].length) : output);
  }
  // After its first paragraph, a refusal only instructs the model.
  const problem = status === "refused" ? output.split("\n\n")[0]! : note ?? output;
  if (status !== "ok") terminal.note(`  ✗ ${oneLine(problem, LINE_LENGTH)}`, "red");
  else if (isJob) terminal.note(`  ${note?.split(". ")[0]}`, "dim");
}

function showTail(terminal: Terminal, output: string): void {
  const lines = stripEscapes(output).split("\n").filter((line) => line.trim());
  if (lines.length > TAIL_LINES) terminal.note("  │ …", "dim");
  for (const line of lines.slice(-TAIL_LINES)) terminal.note(`  │ ${oneLine(line, LINE_LENGTH)}`, "dim");
}
