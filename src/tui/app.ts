import type { Environment } from "../platform/environment.ts";
import { startTimer } from "../util/time.ts";
import { asKolkError } from "../protocol/errors.ts";
import { oneLine, plural } from "../util/text.ts";
import type { ForegroundRequest, PairingRequest } from "../protocol/views.ts";
import { PagesServer } from "../server/pages_server.ts";
import type { SessionHost } from "../session/host.ts";
import type { SessionOptions } from "../session/options.ts";
import { Composer } from "./composer/composer.ts";
import { KeyRouter } from "./key_router.ts";
import { Picker } from "./dialogs/picker.ts";
import { frameOf } from "./frame.ts";
import { TICK_MS } from "./status_rows.ts";
import { Canvas } from "./terminal/canvas.ts";
import { Tty } from "./terminal/tty.ts";
import { Highlighter } from "./text/highlight.ts";
import { depthOf, lookOf } from "./theme.ts";
import { TranscriptPane } from "./transcript/pane.ts";
import { SessionView, type Surroundings } from "./session_view.ts";

export interface AppParts {
  host: SessionHost;
  env: Environment;
  version: string;
  options: SessionOptions;
}

const NOTICE_MS = 2500;
/** While there is no model, kolk looks for one this often. */
const LOOK_AGAIN_MS = 3000;
const MINUTE_MS = 60_000;

/** The full-screen interface. It owns the terminal, and shows one session at a time. */
export class App {
  readonly #ended = Promise.withResolvers<void>();
  readonly #highlighter = new Highlighter(() => (this.#bench?.pane.layout.forget(), this.#changed()));
  readonly #composer = new Composer({
    commands: () => this.#bench?.link.reader?.commands() ?? [],
    files: () => this.#bench?.link.files(Date.now()) ?? [],
  }, (text) => this.#bench?.submit(text));
  readonly #controls = new KeyRouter(this.#composer, {
    notify: (text) => this.#notify(text),
    exit: () => this.exit(),
    redraw: () => this.#tty?.clear(),
    suspend: () => this.#tty?.suspend(),
    openEditor: () => void this.#openEditor(),
    changed: () => this.#changed(),
  });
  #tty: Tty | undefined;
  #bench: SessionView | undefined;
  #notice: { text: string; until: number } | undefined;
  #isPaintDue = false;
  #stopTimer: (() => void) | undefined;
  readonly #pages: PagesServer;

  constructor(private readonly parts: AppParts) {
    this.#pages = new PagesServer({ ...parts, notify: (text) => this.#note("dim", text) });
  }

  get isAway(): boolean {
    return this.#tty?.isAway ?? false;
  }

  /** Gives the id of the session that it ended on, if that can be resumed. */
  async run(prompt: string | undefined): Promise<string | undefined> {
    const [canvas] = await Promise.all([Canvas.open(), this.#open(this.parts.options)]);
    const tty = this.#tty = new Tty(canvas, {
      input: (input) => (this.#bench && this.#controls.take(input, this.#bench, Date.now()), this.#changed()),
      cleared: () => this.#changed(),
    });
    tty.start();
    if (prompt) this.#bench?.submit(prompt);
    await this.#ended.promise;
    const bench = this.#bench;
    this.#bench = undefined;
    this.#stopTimer?.();
    tty.giveBack();
    await bench?.link.close();
    await this.#pages.close();
    return bench?.isStored ? bench.link.session.id : undefined;
  }

  exit(): void {
    this.#ended.resolve();
  }

  /** What was typed and never sent. */
  get draft(): string {
    return this.#composer.draft.whole.trim();
  }

  giveBackTerminal(): void {
    this.#tty?.giveBack();
  }

  async #open(options: SessionOptions): Promise<void> {
    const leaving = this.#bench;
    const cleared = leaving !== undefined && !options.resume;
    const session = await this.parts.host.openSession({
      ...options,
      attended: true,
      interactive: true,
      servesPages: true,
      cleared,
    });
    const bench = this.#bench = new SessionView(session, this.#surroundings());
    const reader = await bench.link.start();
    // Its hooks must have ended before the new one's begin.
    await leaving?.link.close(cleared ? "clear" : "resume");
    void bench.prepare(false);
    this.#composer.history = [...new Set([...this.#composer.history, ...reader.prompts()])];
    this.#changed();
  }

  /** The tier and the theme belong to this run of kolk. A new session also goes on with the same model and dials. */
  async #switchTo(id: string | undefined, message: string): Promise<void> {
    const { options } = this.parts;
    const { permission: tier, theme, sandbox, model, mode, effort, detour, base_url } = this.#bench?.activity.status ??
      {};
    const carried = id
      ? { resume: { id }, model: undefined, mode: undefined, effort: undefined }
      : { resume: undefined, model: detour ? options.model : model, mode, effort };
    try {
      await this.#open({ ...options, ...carried, baseUrl: options.baseUrl ?? base_url, tier, sandbox });
      if (theme) this.#bench?.run(`/theme ${theme}`, true);
      this.#note("dim", message);
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
    this.#changed();
  }

  #surroundings(): Surroundings {
    const { env: { HOME }, version } = this.parts;
    const shortened = (cwd: string): string =>
      HOME && `${cwd}/`.startsWith(`${HOME}/`) ? `~${cwd.slice(HOME.length)}` : cwd;
    return {
      welcome: (cwd) => ({ kind: "welcome", version, directory: shortened(cwd) }),
      composer: this.#composer,
      newPane: () => new TranscriptPane(this.#highlighter, (text) => this.#copy(text)),
      asked: () => this.#controls.gate.shut(Date.now()),
      ring: () => this.#tty?.write("\x07"),
      changed: () => this.#changed(),
      carryOut: (effect, message) => {
        if (effect.kind === "exit") this.exit();
        if (effect.kind === "open") void this.#switchTo(effect.session, message);
        if (effect.kind === "copy") this.#copy(effect.text);
        if (effect.kind === "lend") this.#offerTerminal(effect, message);
        if (effect.kind === "pair") void this.#pair(effect);
        if (effect.kind === "mouse") {
          this.#notify(this.#tty?.toggleMouse() ? "kolk has the mouse." : "The terminal has the mouse; PgUp scrolls.");
        }
      },
    };
  }

  /** Both ways, since a terminal does not tell whether it takes the first, and the second fails over SSH. */
  async #copy(text: string): Promise<void> {
    this.#tty?.write(`\x1b]52;c;${new TextEncoder().encode(text).toBase64()}\x07`);
    const isSure = await (await import("../platform/desktop.ts")).copyToClipboard(text, this.parts.env);
    const what = text.includes("\n") ? plural(text.trimEnd().split("\n").length, "line") : `"${oneLine(text, 30)}"`;
    this.#notify(`Copied ${what}${isSure ? "" : ", if the terminal allows that"}.`);
  }

  /** The terminal can only be lent from a key, so this asks for one. */
  #offerTerminal(lending: ForegroundRequest, message: string): void {
    const [tty, bench] = [this.#tty, this.#bench];
    if (!tty || !bench) return;
    const run = async (): Promise<number> =>
      (await import("../platform/terminal.ts")).runInForeground(lending, this.parts.env);
    bench.picker = new Picker(message, [{ label: "Hand it the terminal" }], (agreed) => {
      bench.picker = undefined;
      if (agreed) void tty.lend(run).then((code) => bench.run(`${lending.after} ${code}`));
    });
  }

  async #openEditor(): Promise<void> {
    const edit = async (): Promise<string> =>
      (await import("../platform/desktop.ts")).editInEditor(this.#composer.draft.whole, this.parts.env);
    try {
      this.#composer.set(await this.#tty?.lend(edit) ?? "");
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
    this.#changed();
  }

  async #pair(wish: PairingRequest): Promise<void> {
    try {
      const text = await this.#pages.pair(wish);
      this.#bench?.pane.transcript.add({ kind: "view", view: { kind: "text", text } });
      this.#changed();
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
  }

  #note(role: "dim" | "bad", text: string): void {
    this.#bench?.pane.transcript.note(role, text);
    this.#changed();
  }

  #notify(text: string): void {
    this.#notice = { text, until: Date.now() + NOTICE_MS };
    this.#changed();
  }

  /** A batch of events, or all the keys of one read, make one frame. */
  #changed(): void {
    if (this.#isPaintDue) return;
    this.#isPaintDue = true;
    queueMicrotask(() => {
      this.#isPaintDue = false;
      this.#paint(Date.now());
    });
  }

  #paint(now: number): void {
    const [tty, bench] = [this.#tty, this.#bench];
    if (!tty || !bench) return;
    const { pane, activity, dialog } = bench;
    if (this.#notice && this.#notice.until <= now) this.#notice = undefined;
    const scene = { pane, activity, dialog, composer: this.#composer, notice: this.#notice?.text };
    const [theme, depth] = [activity.status?.theme ?? "kolkrabbi", depthOf(this.parts.env)];
    tty.show(frameOf(scene, tty.size.columns, tty.size.rows, now), (style) => lookOf(style, theme, depth));
    this.#wakeLater(bench, now);
  }

  /** An idle screen has no timer. */
  #wakeLater(bench: SessionView, now: number): void {
    const { phase, status, coolsUntil = 0 } = bench.activity;
    const waits = [
      phase && !bench.dialog && TICK_MS,
      this.#notice && this.#notice.until - now,
      coolsUntil > now && MINUTE_MS,
      status?.problem && LOOK_AGAIN_MS,
    ].filter((wait) => typeof wait === "number");
    this.#stopTimer?.();
    if (!waits.length) return;
    this.#stopTimer = startTimer(
      Math.min(...waits),
      () => status?.problem && !phase ? void bench.prepare(false) : this.#changed(),
    );
  }
}
