import { TIERS } from "../protocol/choices.ts";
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
import { Picker } from "./dialogs/picker.ts";
import { questionDialog } from "./dialogs/question.ts";
import { KEY_HELP } from "./keybindings.ts";
import { SessionLink } from "./session_link.ts";
import type { Content, Entry } from "./transcript/entry.ts";
import type { TranscriptPane } from "./transcript/pane.ts";

/** What a view needs from the app, which outlives it. */
export interface AppCallbacks {
  composer: Composer;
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
    viewport.follow();
    if (text.startsWith("!")) return this.run(`/shell ${text.slice(1)}`);
    const isKnown = (typed: string): boolean =>
      this.link.reader?.commands().some(({ name }) => name === typed) ?? false;
    // As a command, a stray key is refused before it can steer a turn or answer an approval.
    if (parseSlash(text, isKnown) || containsKey(text)) {
      transcript.add({ kind: "prompt", text: redactKeys(text) });
      return this.run(text);
    }
    if (this.activity.turnStartedAt !== undefined) transcript.add({ kind: "prompt", text, steers: true });
    if (this.#questions.shown?.dismissWith(text)) return;
    void this.link.send({ type: "turn.steer", data: { prompt: text } });
  }

  run(line: string, quietly = false): void {
    if (!quietly) this.activity.showCommand(redactKeys(line).split(" ")[0] ?? "", Date.now());
    void this.link.run(line, quietly);
  }

  nextTier(): void {
    const index = TIERS.indexOf(this.activity.status?.permission ?? "ask");
    this.run(`/permissions ${TIERS[(index + 1) % TIERS.length]}`, true);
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
    const isEdit = view.kind === "diff" && this.activity.status?.permission === "ask";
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
    if (status !== "ok") return this.pane.transcript.note("bad", message ?? "");
    if (effect && effect.kind !== "reload") return app.applyEffect(effect, message ?? "");
    if (effect) this.#showStored();
    if (effect?.draft) {
      app.composer.stash();
      app.composer.set(effect.draft);
    }
    const firstNew = this.pane.transcript.entries.length;
    if (view.kind === "picker") {
      const echo = this.pane.transcript.entries.at(-1);
      if (echo?.kind === "prompt" && parseSlash(echo.text)) this.pane.transcript.remove(echo);
      this.picker = new Picker(view.title, view.options, (option) => {
        this.picker = undefined;
        if (option) this.run(option.command);
      });
    } else if (!quietly && message !== "") this.pane.transcript.add({ kind: "view", view });
    // The keys follow the full list, but not the help for one command.
    if (name === "help" && view.kind === "table" && view.rows.length > 1) {
      this.pane.transcript.add({ kind: "view", view: { kind: "table", columns: ["key", "action"], rows: KEY_HELP } });
    }
    if (!quietly && activity.turnStartedAt === undefined) this.pane.viewport.showFrom(firstNew);
    // The command may have named another model.
    if (!activity.status?.window) void this.prepare(false);
  }

  #refused(message: string, { type, data }: SessionCommand): void {
    if (type !== "turn.steer") this.activity.endCommand();
    this.pane.transcript.note("bad", message);
    if (type === "turn.steer") this.#returnToComposer(data.prompt);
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
