import type { SessionCommand } from "../protocol/commands.ts";
import type { EventData, SessionEvent } from "../protocol/events.ts";
import { containsKey, redactKeys } from "../protocol/key_redaction.ts";
import { parseSlash } from "../protocol/slash.ts";
import type { Decision } from "../protocol/user_prompter.ts";
import type { Effect } from "../protocol/views.ts";
import type { SessionClient } from "../session/client.ts";
import { SessionActivity } from "./activity.ts";
import type { Composer } from "./composer/composer.ts";
import { ApprovalDialog } from "./dialogs/approval.ts";
import { type Dialog, DialogQueue } from "./dialogs/dialog.ts";
import { FullAutoDialog } from "./dialogs/full_auto.ts";
import { Picker } from "./dialogs/picker.ts";
import { questionDialog } from "./dialogs/question.ts";
import type { Keymap } from "./keybindings.ts";
import { SessionLink } from "./session_link.ts";
import type { Content, Entry } from "./transcript/entry.ts";
import type { TranscriptPane } from "./transcript/pane.ts";

/** What a view needs from the app, which outlives it. */
export interface AppCallbacks {
  composer: Composer;
  keymap: Keymap;
  newPane(): TranscriptPane;
  welcome(cwd: string): Content;
  /** Called when a question appears, so that keys already being typed do not answer it. */
  questionShown(): void;
  ring(): void;
  applyEffect(effect: Exclude<Effect, { kind: "reload" }>, message: string): void;
  changed(): void;
}

/** After a turn this long, the user has probably looked away. */
const LONG_TURN_MS = 10_000;

/** Displays one session. It turns events into a transcript and dialogs, and the user's input into commands. */
export class SessionView {
  readonly link: SessionLink;
  readonly activity = new SessionActivity();
  pane: TranscriptPane;
  /** A list that the user opened. A question from the session takes precedence. */
  picker: Dialog | undefined;
  /** The prompts and commands that wait for the running turn to end. */
  readonly queued: string[] = [];
  #stopsQueue = false;
  #sending = 0;
  readonly #questions = new DialogQueue(() => this.#onQuestionShown());
  /** The unsent text that was returned to the start of the draft. */
  #returned = "";
  #setup: Entry | undefined;
  #directory = "";
  #isUsed = false;

  constructor(session: SessionClient, private readonly app: AppCallbacks) {
    this.pane = app.newPane();
    this.link = new SessionLink(session, {
      event: (event) => (this.#onEvent(event), app.changed()),
      answer: (data, quietly) => (this.#answer(data, quietly), app.changed()),
      refused: (message, command) => (this.#refused(message, command), app.changed()),
      changed: () => (app.composer.refresh(), app.changed()),
    });
  }

  get dialog(): Dialog | undefined {
    return this.#questions.shown?.dialog ?? this.picker;
  }

  get isAsking(): boolean {
    return this.#questions.shown !== undefined;
  }

  get isBusy(): boolean {
    return this.activity.turnStartedAt !== undefined || this.link.isCommandRunning;
  }

  /** Whether there is anything to resume. */
  get isStored(): boolean {
    return this.#isUsed || this.activity.status?.title !== undefined;
  }

  /** Shows the stored conversation in place of what is there. */
  #showStored(): void {
    const { transcript } = this.pane = this.app.newPane();
    transcript.add(this.app.welcome(this.#directory));
    for (const event of this.link.reader?.transcript() ?? []) transcript.onEvent(event, 0);
    transcript.endTurn();
  }

  submit(text: string): void {
    const { transcript, viewport } = this.pane;
    this.pane.refold();
    viewport.follow();
    if (text === "?") {
      return void transcript.add({
        kind: "view",
        view: { kind: "table", columns: ["key", "action"], rows: this.app.keymap.help },
      });
    }
    if (text.startsWith("!")) return this.run(`/shell ${text.slice(1)}`);
    const isKnown = (typed: string): boolean =>
      this.link.reader?.commands().some(({ name }) => name === typed) ?? false;
    // As a command, a stray key is refused before it can steer a turn or answer an approval.
    if (parseSlash(text, isKnown) || containsKey(text)) {
      transcript.add({ kind: "prompt", text: redactKeys(text) });
      return this.run(text);
    }
    const isRunning = this.activity.turnStartedAt !== undefined;
    const enclosed = this.app.composer.draft.imagesIn(text);
    // Steering carries only text.
    if (enclosed.length && isRunning) return this.enqueue(text);
    if (isRunning) transcript.add({ kind: "prompt", text, steers: true });
    if (this.#questions.shown?.dismissWith(text)) return;
    this.#track(this.link.send(
      enclosed.length
        ? { type: "turn.start", data: { prompt: text, enclosed } }
        : { type: "turn.steer", data: { prompt: text } },
    ));
  }

  enqueue(text: string): void {
    // A stray key must not stay on the screen.
    if (containsKey(text)) this.submit(text);
    else if (text) this.queued.push(text);
  }

  /** Takes the latest queued text back into the composer. Returns false if there is none. */
  unqueue(): boolean {
    const text = this.queued.pop();
    if (text) this.app.composer.set(text);
    return text !== undefined;
  }

  /** The queue moves on when all that was sent has ended well. Otherwise it returns to the composer. */
  #track(sent: Promise<void>): void {
    if (!this.#sending++) this.#stopsQueue = false;
    void sent.then(() => {
      this.#sending--;
      this.#advanceQueue();
    });
  }

  #advanceQueue(): void {
    if (this.#sending || this.isBusy || !this.queued.length) return;
    if (this.#stopsQueue) this.queued.splice(0).forEach((text) => this.#returnToComposer(text));
    else this.submit(this.queued.shift() ?? "");
    this.#advanceQueue();
    this.app.changed();
  }

  run(line: string, quietly = false): void {
    if (!quietly) this.activity.showCommand(redactKeys(line).split(" ")[0] ?? "", Date.now());
    this.#track(this.link.run(line, quietly));
  }

  /** Goes from ask to auto-approve, to plan mode, and then to full-auto if the user confirms that. */
  nextTier(): void {
    const { permission = "ask", plan } = this.activity.status ?? {};
    const leavePlanning = async (tier: string | undefined): Promise<void> => {
      this.picker = undefined;
      if (!tier) return;
      await this.link.run(`/permissions ${tier}`, true);
      await this.link.run("/plan off", true);
    };
    // On the way to plan mode, auto-approve is only passed through, so it must not apply to the plan.
    const startPlanning = async (): Promise<void> => {
      await this.link.run("/plan on", true);
      await this.link.run("/permissions ask", true);
    };
    if (this.picker instanceof FullAutoDialog) void leavePlanning("ask");
    else if (plan) this.picker = new FullAutoDialog(leavePlanning);
    else if (permission === "auto-approve") void startPlanning();
    else this.run(`/permissions ${permission === "ask" ? "auto-approve" : "ask"}`, true);
  }

  prepare(warm: boolean): Promise<void> {
    return this.link.send({ type: "session.prepare", data: { warm } });
  }

  #onEvent(event: SessionEvent): void {
    const { type, data } = event;
    const { activity, app } = this;
    const now = Date.parse(event.ts);
    if (type === "command.finished") return this.#endWait();
    if (type === "turn.finished" && now - (activity.turnStartedAt ?? now) > LONG_TURN_MS) app.ring();
    activity.onEvent(event, now);
    if (type === "session.started") {
      this.#directory = data.cwd;
      this.#showStored();
    }
    if (type === "session.status") this.#showSetup(data.problem);
    if (type === "warning" && data.unsent) return this.#returnToComposer(data.unsent);
    if (type === "warning" && data.reload) this.#showStored();
    this.pane.transcript.onEvent(event, now);
    if (type === "turn.finished" || type === "turn.cancelled") {
      this.#stopsQueue = data.status !== "ok";
      // The turn may have been started by another client, or have resumed by itself.
      queueMicrotask(() => this.#advanceQueue());
    }
    this.#isUsed ||= type === "usage.reported";
    if (type === "permission.requested") this.#askApproval(data);
    if (type === "question.asked") this.#askQuestion(data);
    if (type === "permission.resolved" || type === "question.answered") this.#questions.remove(data.id);
  }

  #askApproval(request: EventData<"permission.requested">): void {
    const { id, view } = request;
    const decide = (decision: Decision): void => {
      this.#questions.remove(id);
      void this.link.send({ type: "permission.resolve", data: { id, ...decision } });
    };
    const allowEdits = async (): Promise<void> => {
      this.#questions.remove(id);
      await this.link.run("/permissions auto-approve");
      decide({ decision: "allow" });
    };
    const isEdit = view.kind === "diff" && request.call !== "" && this.activity.status?.permission === "ask";
    this.#questions.add({
      id,
      dialog: new ApprovalDialog(request, { decide, allowEdits: isEdit ? allowEdits : undefined }),
      dismissWith(reason): boolean {
        decide({ decision: "deny", reason });
        return true;
      },
    });
  }

  #askQuestion(question: EventData<"question.asked">): void {
    const { id } = question;
    const answer = (answer: string | null): void => {
      this.#questions.remove(id);
      void this.link.send({ type: "question.answer", data: { id, answer } });
    };
    this.#questions.add({
      id,
      dialog: questionDialog(question, answer),
      dismissWith(): boolean {
        answer(null);
        return false;
      },
    });
  }

  #onQuestionShown(): void {
    this.app.questionShown();
    this.app.ring();
    // The call must be visible before the user approves it.
    if (this.dialog instanceof ApprovalDialog) this.pane.viewport.follow();
  }

  /** Another process's command may have shown its progress here too. */
  #endWait(): void {
    if (!this.link.isCommandRunning) this.activity.endCommand();
  }

  #answer({ name, status, view, effect }: EventData<"command.finished">, quietly: boolean): void {
    const { activity, app } = this;
    this.#endWait();
    const message = view.kind === "text" ? view.text : undefined;
    this.#stopsQueue ||= status !== "ok" && activity.turnStartedAt === undefined;
    if (status !== "ok") return this.pane.transcript.note("bad", message ?? "");
    // What follows in the queue must not go to the session that is being left.
    this.#stopsQueue ||= effect?.kind === "open" || effect?.kind === "exit";
    if (effect && effect.kind !== "reload") return app.applyEffect(effect, message ?? "");
    if (effect) this.#showStored();
    if (effect?.draft) app.composer.offer(effect.draft);
    const firstNew = this.pane.transcript.entries.length;
    if (view.kind === "picker") {
      const echo = this.pane.transcript.entries.at(-1);
      if (echo?.kind === "prompt" && parseSlash(echo.text)) this.pane.transcript.remove(echo);
      this.picker = new Picker(view.title, view.options, (option) => {
        this.picker = undefined;
        if (option) this.run(option.command);
      });
    } else if (name === "btw" && message) this.pane.transcript.add({ kind: "answer", pieces: [message] });
    else if (!quietly && message !== "") this.pane.transcript.add({ kind: "view", view });
    if (!quietly && activity.turnStartedAt === undefined) this.pane.viewport.showFrom(firstNew);
    // The command may have named another model.
    if (!activity.status?.window) void this.prepare(false);
  }

  #refused(message: string, { type, data }: SessionCommand): void {
    const isPrompt = type === "turn.steer" || type === "turn.start";
    if (!isPrompt) this.activity.endCommand();
    this.#stopsQueue = true;
    this.pane.transcript.note("bad", message);
    if (isPrompt) this.#returnToComposer(data.prompt);
  }

  /** Returns text that never reached the model to the composer. */
  #returnToComposer(text: string): void {
    const { transcript } = this.pane;
    const { composer } = this.app;
    transcript.remove(
      transcript.entries.findLast((entry) => entry.kind === "prompt" && entry.steers && entry.text === text),
    );
    const typed = composer.draft.text;
    const earlier = typed.startsWith(this.#returned) ? this.#returned : "";
    this.#returned = [earlier, text].filter(Boolean).join("\n");
    composer.set([this.#returned, typed.slice(earlier.length).replace(/^\n/, "")].filter(Boolean).join("\n"));
  }

  #showSetup(problem: string | undefined): void {
    const { transcript } = this.pane;
    if (problem === (this.#setup?.kind === "setup" ? this.#setup.problem : undefined)) return;
    transcript.remove(this.#setup);
    this.#setup = problem === undefined ? undefined : transcript.add({ kind: "setup", problem });
    this.pane.viewport.showFrom(transcript.entries.length - 1);
  }
}
