import {
  describeAttached,
  describeCompaction,
  describeSwitch,
  describeTask,
  describeTaskEnd,
  type TodoItem,
  todoItemsIn,
} from "../../protocol/event_text.ts";
import type { EventBody } from "../../protocol/events.ts";
import { parseSlash } from "../../protocol/slash.ts";
import { oneLine } from "../../util/text.ts";
import type { Role } from "../text/row.ts";
import type { Call, Content, Entry, Subagent } from "./entry.ts";

type Of<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

/** Turns a session's events into the entries that the screen shows. */
export class Transcript {
  readonly entries: Entry[] = [];
  /** The model's latest todo list. */
  todo: readonly TodoItem[] = [];
  readonly #calls = new Map<string, Of<"call">>();
  readonly #questions = new Map<string, string>();
  #answer: Of<"answer"> | undefined;
  #thinking: Of<"thinking"> | undefined;
  #subagents: Of<"subagents"> | undefined;
  #isCheckNext = false;
  #startedAt = 0;

  add<Kind extends Content["kind"]>(content: Content & { kind: Kind }): Of<Kind> {
    const entry = { ...content, revision: 0 } as Of<Kind>;
    this.entries.push(entry);
    return entry;
  }

  /** Adds a message from kolk itself, unless it is empty. */
  note(role: Role, text: string): void {
    if (text) this.add({ kind: "note", role, text });
  }

  remove(entry: Entry | undefined): void {
    const index = entry ? this.entries.lastIndexOf(entry) : -1;
    if (index >= 0) this.entries.splice(index, 1);
  }

  onEvent({ type, data }: EventBody, now: number): void {
    if (type !== "reasoning.delta" && type !== "session.status") this.#endThinking();
    switch (type) {
      case "turn.started": {
        this.#startedAt = now;
        if (data.continued) return this.note("dim", `Continuing: ${oneLine(data.prompt, 80)}`);
        // The command that started this turn is already on the screen.
        const last = this.entries.findLast(({ kind }) => kind !== "note");
        const isEchoed = last?.kind === "prompt" && isCommand(last.text) && isCommand(data.prompt);
        if (!isEchoed) this.add({ kind: "prompt", text: data.prompt });
        return;
      }
      case "reasoning.delta":
        this.#thinking ??= this.add({ kind: "thinking", pieces: [], isOver: false });
        return extend(this.#thinking, data.text);
      case "message.delta":
        this.#answer ??= this.add({ kind: "answer", pieces: [] });
        return extend(this.#answer, data.text.replaceAll("\r", ""));
      case "message.completed":
        if (!this.#answer && data.text.trim()) this.add({ kind: "answer", pieces: [data.text.replaceAll("\r", "")] });
        return void (this.#answer = undefined);
      case "message.discarded":
        this.remove(this.#answer);
        this.add({ kind: "discarded", reason: data.reason, text: this.#answer?.pieces.join("") ?? "" });
        return void (this.#answer = undefined);
      case "check.started":
        return void (this.#isCheckNext = true);
      case "tool.requested":
        this.#calls.set(
          data.id,
          this.add({
            ...data,
            kind: "call",
            state: "waiting",
            output: "",
            isCheck: this.#isCheckNext && data.name !== "shell",
          }),
        );
        return void (this.#isCheckNext &&= data.name === "shell");
      case "permission.requested":
        // The permissions of a subagent run are not tied to a single call.
        if (!this.#calls.has(data.call)) return void this.add({ kind: "view", view: data.view });
        return this.#changeCall(data.call, () => ({ preview: data.view }));
      case "tool.started":
        return this.#changeCall(data.id, () => ({ state: "running", startedAt: now }));
      case "tool.output":
        return this.#changeCall(data.id, ({ output }) => ({ output: output + data.text }));
      case "tool.finished":
        this.#changeCall(
          data.id,
          ({ startedAt = now }) => ({
            state: data.status,
            output: data.output,
            exitCode: data.exit_code,
            patch: data.patch,
            durationMs: now - startedAt,
          }),
        );
        this.todo = todoItemsIn(data.name, data.output) ?? this.todo;
        return void this.#calls.delete(data.id);
      case "question.asked":
        return void this.#questions.set(data.id, oneLine(data.question, 200));
      case "question.answered":
        return this.note("dim", `${this.#questions.get(data.id)} → ${data.answer ?? "dismissed"}`);
      case "run.planned":
        this.#subagents = undefined;
        return data.tasks.forEach((task) =>
          this.#noteSubagent({ id: task.id, summary: task.summary, details: describeTask(task), note: task.note })
        );
      case "subagent.started":
        return this.#noteSubagent({
          id: data.id,
          status: "running",
          state: data.model ? `running on ${data.model}` : "running",
          note: data.note,
        });
      case "subagent.progress":
        return this.#noteSubagent({ id: data.id, state: data.text });
      case "subagent.finished":
        return this.#noteSubagent({
          id: data.id,
          status: data.status,
          state: describeTaskEnd(data),
          ...data.note && { note: data.note },
        });
      case "context.attached":
        return this.note("dim", describeAttached(data));
      case "context.compacted":
        // /compact reports this itself.
        if (data.kind === "manual") return;
        return this.note("dim", describeCompaction(data));
      case "provider.switched":
        return this.note("warn", describeSwitch(data));
      case "notice":
        return this.note("dim", data.message);
      case "warning":
        return this.note("warn", data.message);
      case "turn.finished":
      case "turn.cancelled":
        this.endTurn();
        return void this.add({ kind: "receipt", outcome: data, seconds: (now - this.#startedAt) / 1000 });
    }
  }

  /** Closes whatever the turn left unfinished, for example after a crash. */
  endTurn(): void {
    // The user's own command belongs to no turn.
    for (const call of this.#calls.values().filter(({ name }) => name !== "shell")) {
      change(call, { state: "cancelled" });
      this.#calls.delete(call.id);
    }
    this.#endThinking();
    this.#answer = this.#subagents = undefined;
  }

  #endThinking(): void {
    if (this.#thinking) change(this.#thinking, { isOver: true });
    this.#thinking = undefined;
  }

  #changeCall(id: string, changes: (call: Call) => Partial<Call>): void {
    const call = this.#calls.get(id);
    if (call) change(call, changes(call));
  }

  #noteSubagent(news: Pick<Subagent, "id"> & Partial<Subagent>): void {
    const tree = this.#subagents ??= this.add({ kind: "subagents", all: [] });
    const index = tree.all.findIndex(({ id }) => id === news.id);
    const now = { status: "queued", ...tree.all[index], ...news };
    change(tree, { all: index < 0 ? [...tree.all, now] : tree.all.with(index, now) });
  }
}

function extend(entry: Of<"answer" | "thinking">, text: string): void {
  const piece = entry.pieces.length ? text : text.replace(/^\n+/, "");
  if (piece) entry.pieces.push(piece);
  entry.revision++;
}

function isCommand(text: string): boolean {
  return parseSlash(text, () => true) !== undefined;
}

export function change<T extends Entry>(entry: T, changes: Partial<T>): void {
  Object.assign(entry, changes).revision++;
}
