import { startTimer } from "../util/time.ts";
import type { Composer } from "./composer/composer.ts";
import { Picker } from "./dialogs/picker.ts";
import { TypingGuard } from "./dialogs/typing_guard.ts";
import { type Action, actionOf } from "./keys.ts";
import type { Input } from "./terminal/input.ts";
import type { SessionView } from "./session_view.ts";

export interface Powers {
  notify(text: string): void;
  exit(): void;
  redraw(): void;
  suspend(): void;
  openEditor(): void;
  changed(): void;
}

/** Two presses of Esc or Ctrl+C within this time belong together. */
const TWICE_MS = { escape: 700, interrupt: 2500 };
/** A letter that no other key follows within this time starts no word. */
const ALONE_MS = 500;
const WARM_EVERY_MS = 60_000;

/** Decides whom each key is for. */
export class KeyRouter {
  readonly gate = new TypingGuard();
  #armed: { action: Action; at: number } | undefined;
  #held: { input: Input; stopTimer(): void } | undefined;
  #cancelledAt = -Infinity;
  #warmed: { bench: SessionView; at: number } | undefined;

  constructor(private readonly composer: Composer, private readonly powers: Powers) {}

  take(input: Input, bench: SessionView, now: number): void {
    const { composer, powers, gate } = this;
    const action = actionOf(input);
    const armed = this.#armed;
    this.#armed = undefined;
    this.#releaseHeld(input, now);
    if (action === "suspend") return powers.suspend();
    if (action === "redraw") return powers.redraw();
    if (action === "nextTier") return bench.nextTier();
    if (bench.pane.take(input, action)) return;
    if (action === "interrupt" && bench.isAsking) return cancel(bench);
    if (this.#offerToDialog(input, action, bench, now)) return;

    const isAgain = (action === "escape" || action === "interrupt") && armed?.action === action &&
      now - armed.at < TWICE_MS[action];
    const wasEmpty = !composer.draft.text;
    if (action === "deleteOrQuit" && wasEmpty) return bench.isAsking ? undefined : powers.exit();
    if (composer.take(input, action)) {
      gate.typed(now, action === "send");
      if (bench.isAsking && action !== "send") gate.shut(now);
      return this.#warm(bench, wasEmpty, now);
    }
    if (action === "escape") this.#escape(bench, isAgain, now);
    if (action === "interrupt") this.#interrupt(bench, isAgain, now);
    if (action === "editor") powers.openEditor();
    if (action === "search") this.#search(bench);
  }

  #offerToDialog(input: Input, action: Action | undefined, bench: SessionView, now: number): boolean {
    const { dialog } = bench;
    if (!dialog) return false;
    const claim = dialog.claim?.(input, action, this.composer.draft.text !== "") ?? "yes";
    if (claim === "no" || (bench.isAsking && !dialog.takesAtOnce && !this.gate.isOpen(now))) return false;
    if (claim === "yes") return dialog.take(input, action), true;
    const stopTimer = startTimer(ALONE_MS, () => {
      this.#held = undefined;
      if (bench.dialog === dialog) dialog.take(input, action);
      this.powers.changed();
    });
    this.#held = { input, stopTimer };
    return true;
  }

  /** The letter that was held back has turned out to start a word. */
  #releaseHeld(next: Input, now: number): void {
    if (!this.#held || next.kind === "mouse") return;
    this.#held.stopTimer();
    this.composer.take(this.#held.input, undefined);
    this.#held = undefined;
    this.gate.typed(now, false);
    this.gate.shut(now);
  }

  #escape(bench: SessionView, isAgain: boolean, now: number): void {
    if (bench.activity.isChecking) return void bench.link.send({ type: "check.skip", data: {} });
    if (bench.isBusy) cancel(bench);
    // Whoever hammers on Esc wants the turn to stop, and nothing more.
    if (bench.isBusy || now - this.#cancelledAt < TWICE_MS.escape) return void (this.#cancelledAt = now);
    bench.pane.viewport.follow();
    if (isAgain) bench.run("/back");
    else this.#armed = { action: "escape", at: now };
  }

  #interrupt(bench: SessionView, isAgain: boolean, now: number): void {
    const { composer, powers } = this;
    if (isAgain) return powers.exit();
    if (bench.isBusy) cancel(bench);
    else composer.putAside();
    if (composer.draft.text) return;
    this.#armed = { action: "interrupt", at: now };
    powers.notify("Ctrl+C again quits.");
  }

  #search(bench: SessionView): void {
    const items = this.composer.history.map((text) => ({ text, label: text.slice(0, 300) }));
    bench.picker = new Picker("Earlier prompts", items, (item) => {
      bench.picker = undefined;
      if (item) this.composer.set(item.text);
    });
  }

  /** With a prompt's first letter, and now and then while a long one is written. */
  #warm(bench: SessionView, wasEmpty: boolean, now: number): void {
    const { text } = this.composer.draft;
    const isDue = wasEmpty || this.#warmed?.bench !== bench || now - this.#warmed.at > WARM_EVERY_MS;
    if (!text || /^[/!]/.test(text) || bench.isBusy || !isDue) return;
    this.#warmed = { bench, at: now };
    void bench.prepare(true);
  }
}

function cancel({ link }: SessionView): void {
  void link.send({ type: "turn.cancel", data: {} });
}
