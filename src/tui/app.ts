import type { Environment } from "../platform/environment.ts";
import { asKolkError } from "../protocol/errors.ts";
import type { ForegroundRequest, PairingRequest } from "../protocol/views.ts";
import { PagesServer } from "../server/pages_server.ts";
import type { SessionHost } from "../session/host.ts";
import type { SessionOptions } from "../session/options.ts";
import { oneLine, plural } from "../util/text.ts";
import { startTimer } from "../util/time.ts";
import { Composer } from "./composer/composer.ts";
import { droppedFiles, insertFile, insertImage } from "./composer/dropped_files.ts";
import { Picker } from "./dialogs/picker.ts";
import { frameOf, TICK_MS } from "./frame.ts";
import { KeyRouter } from "./key_router.ts";
import { Keymap } from "./keybindings.ts";
import { type AppCallbacks, SessionView } from "./session_view.ts";
import { Canvas } from "./terminal/canvas.ts";
import { Tty } from "./terminal/tty.ts";
import { Highlighter } from "./text/highlight.ts";
import { cellStyle, colourDepth } from "./theme.ts";
import { TranscriptPane } from "./transcript/pane.ts";

export interface AppOptions {
  host: SessionHost;
  env: Environment;
  version: string;
  options: SessionOptions;
}

const NOTICE_MS = 2500;
/** How often to look for a model while none is available. */
const MODEL_POLL_MS = 3000;
const MINUTE_MS = 60_000;

/** The full-screen interface. It owns the terminal, and shows one session at a time. */
export class App {
  readonly #ended = Promise.withResolvers<void>();
  readonly #highlighter = new Highlighter(() => (this.#view?.pane.layout.clear(), this.#changed()));
  readonly #composer = new Composer({
    commands: () => this.#view?.link.reader?.commands() ?? [],
    files: () => this.#view?.link.files(Date.now()),
  }, (text) => this.#view?.submit(text));
  readonly #keymap: Keymap;
  readonly #keys: KeyRouter;
  #tty: Tty | undefined;
  #view: SessionView | undefined;
  #notice: { text: string; until: number } | undefined;
  #leftInQueue: string[] = [];
  #isPaintDue = false;
  #stopTimer: (() => void) | undefined;
  readonly #pages: PagesServer;

  constructor(private readonly init: AppOptions) {
    this.#pages = new PagesServer({ ...init, notify: (text) => this.#note("dim", text) });
    const { keybindings, vim = false } = init.host.interfaceSettings;
    this.#composer.usesVim = vim;
    this.#keymap = new Keymap(keybindings);
    this.#keys = new KeyRouter(this.#composer, this.#keymap, {
      notify: (text) => this.#notify(text),
      exit: () => this.exit(),
      redraw: () => this.#tty?.clear(),
      suspend: () => this.#tty?.suspend(),
      openEditor: () => void this.#openEditor(),
      pasteImage: () => void this.#pasteImage().catch((error) => this.#note("bad", asKolkError(error).message)),
      dropFiles: (pasted) => this.#dropFiles(pasted),
      changed: () => this.#changed(),
    });
  }

  get isSuspended(): boolean {
    return this.#tty?.isSuspended ?? false;
  }

  /** Runs until the user exits. Returns the id of the last session, if it can be resumed. */
  async run(prompt: string | undefined): Promise<string | undefined> {
    const [canvas] = await Promise.all([Canvas.open(), this.#open(this.init.options)]);
    const tty = this.#tty = new Tty(canvas, {
      input: (input) => (this.#view && this.#keys.handle(input, this.#view, Date.now()), this.#changed()),
      cleared: () => this.#changed(),
    });
    tty.start();
    for (const problem of this.#keymap.problems) this.#note("bad", problem);
    if (prompt) this.#view?.submit(prompt);
    await this.#ended.promise;
    const view = this.#view;
    this.#view = undefined;
    this.#leftInQueue = view?.queued ?? [];
    this.#stopTimer?.();
    tty.restore();
    await view?.link.close();
    await this.#pages.close();
    return view?.isStored ? view.link.session.id : undefined;
  }

  exit(): void {
    this.#ended.resolve();
  }

  /** The text that was typed but not sent. */
  get draft(): string {
    return [...this.#leftInQueue, this.#composer.draft.expanded].join("\n").trim();
  }

  restoreTerminal(): void {
    this.#tty?.restore();
  }

  async #open(options: SessionOptions): Promise<void> {
    const leaving = this.#view;
    const cleared = leaving !== undefined && !options.resume;
    const session = await this.init.host.openSession({
      ...options,
      attended: true,
      interactive: true,
      servesPages: true,
      patches: true,
      cleared,
    });
    const view = this.#view = new SessionView(session, this.#callbacks());
    const reader = await view.link.start();
    // The old session's hooks must finish before the new session's start.
    await leaving?.link.close(cleared ? "clear" : "resume");
    void view.prepare(false);
    this.#composer.history = [...new Set([...this.#composer.history, ...reader.prompts()])];
    this.#changed();
  }

  /** The tier and the theme last for the whole process. A new session also keeps the model, mode and effort. */
  async #switchTo(id: string | undefined, message: string): Promise<void> {
    const { options } = this.init;
    const { permission: tier, theme, sandbox, model, mode, effort, detour, base_url } = this.#view?.activity.status ??
      {};
    const carried = id
      ? { resume: { id }, model: undefined, mode: undefined, effort: undefined }
      : { resume: undefined, model: detour ? options.model : model, mode, effort };
    try {
      await this.#open({ ...options, ...carried, baseUrl: options.baseUrl ?? base_url, tier, sandbox });
      if (theme) this.#view?.run(`/theme ${theme}`, true);
      this.#note("dim", message);
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
    this.#changed();
  }

  #callbacks(): AppCallbacks {
    const { env: { HOME }, version } = this.init;
    const shortened = (cwd: string): string =>
      HOME && `${cwd}/`.startsWith(`${HOME}/`) ? `~${cwd.slice(HOME.length)}` : cwd;
    return {
      welcome: (cwd) => ({ kind: "welcome", version, directory: shortened(cwd) }),
      composer: this.#composer,
      keymap: this.#keymap,
      newPane: () => new TranscriptPane(this.#highlighter, (text) => this.#copy(text), this.#keymap.label("unfold")),
      questionShown: () => this.#keys.guard.close(Date.now()),
      ring: () => this.#tty?.write("\x07"),
      changed: () => this.#changed(),
      applyEffect: (effect, message) => {
        if (effect.kind === "exit") this.exit();
        if (effect.kind === "open") void this.#switchTo(effect.session, message);
        if (effect.kind === "copy") this.#copy(effect.text);
        if (effect.kind === "lend") this.#offerTerminal(effect, message);
        if (effect.kind === "pair") void this.#pair(effect);
        if (effect.kind === "vim") {
          this.#composer.usesVim = !this.#composer.usesVim;
          this.#note(
            "dim",
            this.#composer.usesVim ? "Vim keys are on. To keep them, run /config set vim true" : "Vim keys are off.",
          );
        }
        if (effect.kind === "mouse") {
          this.#notify(this.#tty?.toggleMouse() ? "Mouse capture is on." : "Mouse capture is off; PgUp scrolls.");
        }
      },
    };
  }

  /** Uses both OSC 52, whose success cannot be detected, and a clipboard program, which fails over SSH. */
  async #copy(text: string): Promise<void> {
    this.#tty?.write(`\x1b]52;c;${new TextEncoder().encode(text).toBase64()}\x07`);
    const isSure = await (await import("../platform/desktop.ts")).copyToClipboard(text, this.init.env);
    const what = text.includes("\n") ? plural(text.trimEnd().split("\n").length, "line") : `"${oneLine(text, 30)}"`;
    this.#notify(`Copied ${what}${isSure ? "" : ", if the terminal allows that"}.`);
  }

  /** The terminal can be handed over only while handling a key, so this asks for confirmation. */
  #offerTerminal(request: ForegroundRequest, message: string): void {
    const [tty, view] = [this.#tty, this.#view];
    if (!tty || !view) return;
    const run = async (): Promise<number> =>
      (await import("../platform/terminal.ts")).runInForeground(request, this.init.env);
    view.picker = new Picker(message, [{ label: "Run it in this terminal" }], (agreed) => {
      view.picker = undefined;
      if (agreed) void tty.handOver(run).then((code) => view.run(`${request.after} ${code}`));
    });
  }

  async #openEditor(): Promise<void> {
    const edit = async (): Promise<string> =>
      (await import("../platform/desktop.ts")).editInEditor(this.#composer.draft.expanded, this.init.env);
    try {
      this.#composer.set(await this.#tty?.handOver(edit) ?? "");
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
    this.#changed();
  }

  async #pasteImage(): Promise<void> {
    const image = await (await import("../platform/desktop.ts")).imageFromClipboard(this.init.env);
    if (!image) return this.#notify("Found no image in the clipboard. On Linux, this needs wl-paste or xclip.");
    insertImage(this.#composer.draft, "", image);
    this.#changed();
  }

  /** Within a command or a word, a path stays a path. */
  #dropFiles(pasted: string): boolean {
    const { draft, draft: { text, cursor } } = this.#composer;
    const paths = /^[/!]/.test(text) || /\S/.test(text.charAt(cursor - 1)) ? undefined : droppedFiles(pasted);
    try {
      paths?.forEach((path) => insertFile(draft, path));
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
    return paths !== undefined;
  }

  async #pair(request: PairingRequest): Promise<void> {
    try {
      const text = await this.#pages.pair(request);
      this.#view?.pane.transcript.add({ kind: "view", view: { kind: "text", text } });
      this.#changed();
    } catch (error) {
      this.#note("bad", asKolkError(error).message);
    }
  }

  #note(role: "dim" | "bad", text: string): void {
    this.#view?.pane.transcript.note(role, text);
    this.#changed();
  }

  #notify(text: string): void {
    this.#notice = { text, until: Date.now() + NOTICE_MS };
    this.#changed();
  }

  /** Coalesces a batch of events, or all the keys of one read, into one frame. */
  #changed(): void {
    if (this.#isPaintDue) return;
    this.#isPaintDue = true;
    queueMicrotask(() => {
      this.#isPaintDue = false;
      this.#paint(Date.now());
    });
  }

  #paint(now: number): void {
    const [tty, view] = [this.#tty, this.#view];
    if (!tty || !view) return;
    const { pane, activity, dialog, queued } = view;
    if (this.#notice && this.#notice.until <= now) this.#notice = undefined;
    const content = {
      pane,
      activity,
      dialog,
      queued,
      keymap: this.#keymap,
      composer: this.#composer,
      notice: this.#notice?.text,
    };
    const [theme, depth] = [activity.status?.theme ?? "kolkrabbi", colourDepth(this.init.env)];
    tty.show(frameOf(content, tty.size.columns, tty.size.rows, now), (style) => cellStyle(style, theme, depth));
    this.#scheduleRepaint(view, now);
  }

  /** An idle screen has no timer. */
  #scheduleRepaint(view: SessionView, now: number): void {
    const { phase, status, coolsUntil = 0 } = view.activity;
    const waits = [
      phase && !view.dialog && TICK_MS,
      this.#notice && this.#notice.until - now,
      coolsUntil > now && MINUTE_MS,
      status?.problem && MODEL_POLL_MS,
    ].filter((wait) => typeof wait === "number");
    this.#stopTimer?.();
    if (!waits.length) return;
    this.#stopTimer = startTimer(
      Math.min(...waits),
      () => status?.problem && !phase ? void view.prepare(false) : this.#changed(),
    );
  }
}
