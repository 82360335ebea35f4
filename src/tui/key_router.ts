import { startTimer } from "../util/time.ts";
import type { Composer } from "./composer/composer.ts";
import { Picker } from "./dialogs/picker.ts";
import type { Action, Keymap } from "./keybindings.ts";
import type { SessionView } from "./session_view.ts";
import type { Input } from "./terminal/input_decoder.ts";

export interface AppActions {
  notify(text: string): void;
  exit(): void;
  redraw(): void;
  suspend(): void;
  openEditor(): void;
  pasteImage(): void;
  /** Returns false if the paste is not the paths of files. */
  dropFiles(pasted: string): boolean;
  changed(): void;
}

/** Two presses of Esc or Ctrl+C within this time belong together. */
const TWICE_MS = { escape: 700, interrupt: 2500 };
/** A letter with no other key within this time is a shortcut, not the start of a word. */
const ALONE_MS = 500;
const WARM_EVERY_MS = 60_000;

/** Routes each key to the transcript, a dialog, the composer or the app. */
export class KeyRouter {
  readonly guard = new TypingGuard();
  #armed: { action: Action; at: number } | undefined;
  #held: { input: Input; stopTimer(): void } | undefined;
  #cancelledAt = -Infinity;
  #warmed: { view: SessionView; at: number } | undefined;

  constructor(private readonly composer: Composer, private readonly keymap: Keymap, private readonly app: AppActions) {}

  handle(input: Input, view: SessionView, now: number): void {
    const { composer, app, guard } = this;
    const action = this.keymap.actionOf(input);
    const armed = this.#armed;
    this.#armed = undefined;
    this.#releaseHeld(input, now);
    if (action === "suspend") return app.suspend();
    if (action === "redraw") return app.redraw();
    if (action === "nextTier") return view.nextTier();
    if (view.pane.handle(input, action)) return;
    if (action === "interrupt" && view.isAsking) return cancel(view);
    if (this.#offerToDialog(input, action, view, now)) return;

    const isAgain = (action === "escape" || action === "interrupt") && armed?.action === action &&
      now - armed.at < TWICE_MS[action];
    const wasEmpty = !composer.draft.text;
    if (action === "deleteOrQuit" && wasEmpty) return view.isAsking ? undefined : app.exit();
    if (input.kind === "paste" && app.dropFiles(input.text)) return;
    if (action === "up" && wasEmpty && view.unqueue()) return;
    if (action === "complete" && view.isBusy && !composer.isCompleting && !wasEmpty) {
      return view.enqueue(composer.stash());
    }
    if (composer.handle(input, action)) {
      guard.typed(now, action === "send");
      if (view.isAsking && action !== "send") guard.close(now);
      return this.#warm(view, wasEmpty, now);
    }
    if (action === "escape") this.#escape(view, isAgain, now);
    if (action === "interrupt") this.#interrupt(view, isAgain, now);
    if (action === "pasteImage") app.pasteImage();
    if (action === "editor") app.openEditor();
    if (action === "search") this.#search(view);
  }

  #offerToDialog(input: Input, action: Action | undefined, view: SessionView, now: number): boolean {
    const { dialog } = view;
    if (!dialog) return false;
    const claim = dialog.claim?.(input, action, this.composer.draft.text !== "") ?? "yes";
    if (claim === "no" || (view.isAsking && !dialog.skipsTypingGuard && !this.guard.isOpen(now))) return false;
    if (claim === "yes") return dialog.handle(input, action), true;
    const stopTimer = startTimer(ALONE_MS, () => {
      this.#held = undefined;
      if (view.dialog === dialog) dialog.handle(input, action);
      this.app.changed();
    });
    this.#held = { input, stopTimer };
    return true;
  }

  /** The letter that was held back has turned out to start a word. */
  #releaseHeld(next: Input, now: number): void {
    if (!this.#held || next.kind === "mouse") return;
    this.#held.stopTimer();
    this.composer.handle(this.#held.input, undefined);
    this.#held = undefined;
    this.guard.typed(now, false);
    this.guard.close(now);
  }

  #escape(view: SessionView, isAgain: boolean, now: number): void {
    if (!view.isBusy && view.pane.refold()) return;
    if (view.activity.isChecking) return void view.link.send({ type: "check.skip", data: {} });
    if (view.isBusy) cancel(view);
    // Repeated presses of Esc that stop a turn must not also open the /back picker.
    if (view.isBusy || now - this.#cancelledAt < TWICE_MS.escape) return void (this.#cancelledAt = now);
    view.pane.viewport.follow();
    if (isAgain) view.run("/back");
    else this.#armed = { action: "escape", at: now };
  }

  #interrupt(view: SessionView, isAgain: boolean, now: number): void {
    const { composer, app } = this;
    if (isAgain) return app.exit();
    if (view.isBusy) cancel(view);
    else composer.stash();
    if (composer.draft.text) return;
    this.#armed = { action: "interrupt", at: now };
    app.notify("Press Ctrl+C again to quit.");
  }

  #search(view: SessionView): void {
    const items = this.composer.history.map((text) => ({ text, label: text.slice(0, 300) }));
    view.picker = new Picker("Earlier prompts", items, (item) => {
      view.picker = undefined;
      if (item) this.composer.set(item.text);
    });
  }

  /** Preloads the model on a prompt's first letter, and periodically while a long prompt is typed. */
  #warm(view: SessionView, wasEmpty: boolean, now: number): void {
    const { text } = this.composer.draft;
    const isDue = wasEmpty || this.#warmed?.view !== view || now - this.#warmed.at > WARM_EVERY_MS;
    if (!text || /^[/!?]/.test(text) || view.isBusy || !isDue) return;
    this.#warmed = { view, at: now };
    void view.prepare(true);
  }
}

function cancel({ link }: SessionView): void {
  void link.send({ type: "turn.cancel", data: {} });
}

/** A key that comes this soon after a question cannot be an answer to it. */
const NOTICE_MS = 300;
/** A user who was typing must pause for this long. */
const PAUSE_MS = 1000;

/** Keeps keys that were meant for the composer from answering a question that has just come up. */
export class TypingGuard {
  #typedAt = -Infinity;
  #opensAt = 0;

  /** Records a key that went to the composer. Typing keeps a closed guard closed. */
  typed(now: number, isLastOfPrompt: boolean): void {
    this.#typedAt = isLastOfPrompt ? -Infinity : now;
    if (!this.isOpen(now)) this.#opensAt = now + PAUSE_MS;
  }

  close(now: number): void {
    this.#opensAt = Math.max(now + NOTICE_MS, this.#typedAt + PAUSE_MS);
  }

  isOpen(now: number): boolean {
    return now >= this.#opensAt;
  }
}
