import type { History } from "../agent/history.ts";
import type { Recorder } from "../agent/undo/recorder.ts";
import type { Timeline } from "../agent/undo/timeline.ts";
import { Git } from "../platform/git.ts";
import { startTimer } from "../platform/time.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Emit } from "../protocol/events.ts";
import type { Access, Places } from "../safety/policy.ts";
import type { Manner } from "../store/checkpoints.ts";
import type { Change } from "../store/snapshots/change.ts";
import type { Vault } from "../store/snapshots/vault.ts";
import type { Store } from "../store/store.ts";
import type { CallRecorder, CallSetting } from "../tools/pipeline/pipeline.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { ToolOutput } from "../tools/tool.ts";

export interface SafekeepingParts {
  store: Store;
  session: string;
  places: Places;
  history: History;
  shell: Shell;
  warn(message: string): void;
}

/** By then the first request is on its way, and kolk has nothing else to do. */
const PREPARE_AFTER_MS = 500;

/** Makes a session's turns undoable. All that is slow to load waits until a call changes something. */
export class Safekeeping implements CallRecorder {
  #turn: { id: string; head: number | null | undefined; announced: boolean } | undefined;
  #stopTimer: (() => void) | undefined;
  #vault: Promise<Vault> | undefined;
  #recorder: Promise<Recorder> | undefined;

  constructor(private readonly parts: SafekeepingParts) {}

  /** With no `prompt`, it goes on with a turn that has begun before. */
  async beginTurn(id: string, prompt: string | undefined, mayChange: boolean, manner?: Manner): Promise<void> {
    const { store, session, history, warn } = this.parts;
    if (store.changes.unfinished(session).changes.length) {
      const { failures } = await (await this.timeline()).finish();
      warn(["An interrupted restore of files has been finished.", ...failures].join(" "));
    }
    if (prompt !== undefined) store.checkpoints.begin(session, id, prompt, history.head, manner);
    this.#turn = { id, head: prompt === undefined ? undefined : history.head, announced: false };
    if (!mayChange) return;
    this.#stopTimer = startTimer(PREPARE_AFTER_MS, () => void this.#loaded().then((recorder) => recorder.prepare()));
  }

  endTurn(): void {
    const { store, session, history } = this.parts;
    const turn = this.#turn;
    this.#stopTimer?.();
    this.#turn = undefined;
    if (turn && !turn.announced && turn.head === history.head) store.checkpoints.discard(session, turn.id);
  }

  async cover(
    access: Access,
    setting: Pick<CallSetting, "emit" | "signal">,
    run: () => ToolOutput | Promise<ToolOutput>,
  ): Promise<ToolOutput> {
    const turn = this.#turn;
    if (!turn || access.kind === "none" || access.kind === "read" || access.kind === "network") return await run();
    if (access.kind === "command") {
      const { onlyReads } = await import("../safety/shell/read_only.ts");
      if (onlyReads(access.command, this.parts.places)) return await run();
    }
    const recorder = await this.#loaded();
    this.#announce(setting.emit);
    if ("path" in access) return await recorder.file(turn.id, access.path, run);
    return await recorder.command(turn.id, access.kind === "mcp" ? access.tool : access.command, setting.signal, run);
  }

  /** Makes what hooks do after a change a part of the turn, or a formatter's work would pass for the user's. */
  async coverHooks(files: readonly string[], signal: AbortSignal, run: () => Promise<void>): Promise<string[]> {
    const turn = this.#turn;
    if (!turn?.announced) return await run().then(() => []);
    return await (await this.#loaded()).aftermath(turn.id, files, signal, run);
  }

  /** For changes that were made elsewhere, and have landed in the project. */
  record(changes: Change[], emit: Emit): void {
    if (!this.#turn || !changes.length) return;
    this.#announce(emit);
    this.parts.store.changes.add(this.#turn.id, this.parts.places.root, { changes, gaps: [] });
  }

  async timeline(): Promise<Timeline> {
    const [{ Timeline }, vault] = await Promise.all([import("../agent/undo/timeline.ts"), this.vault()]);
    return new Timeline({ ...this.parts, vault, root: this.parts.places.root });
  }

  /** The project has moved, so the next change starts snapshots of its new place. */
  relocate(): void {
    void this.close();
    this.#recorder = undefined;
  }

  async close(): Promise<void> {
    await this.#recorder?.then((recorder) => recorder.close())
      .catch((error) => this.parts.warn(`The snapshots could not be tidied: ${messageOf(error)}`));
  }

  #announce(emit: Emit): void {
    if (!this.#turn || this.#turn.announced) return;
    this.#turn.announced = true;
    emit("checkpoint.created", { id: this.#turn.id });
  }

  #loaded(): Promise<Recorder> {
    const { shell, places: { root } } = this.parts;
    const git = new Git(root, shell.env, shell.capture);
    const hasRunningJobs = (): boolean => shell.hasRunningJobs;
    return this.#recorder ??= Promise.all([import("../agent/undo/recorder.ts"), this.vault()])
      .then(([{ Recorder }, vault]) => new Recorder({ ...this.parts, vault, git, hasRunningJobs }));
  }

  vault(): Promise<Vault> {
    const { store, places: { kolkHome, env } } = this.parts;
    return this.#vault ??= import("../store/snapshots/vault.ts").then(({ Vault }) =>
      new Vault(kolkHome, store.db.path, env)
    );
  }
}
