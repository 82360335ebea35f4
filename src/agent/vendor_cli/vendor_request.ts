import { relative } from "../../platform/paths.ts";
import type { Usage } from "../../protocol/events.ts";
import type { Model } from "../../providers/model.ts";
import {
  LostThreadError,
  type Vendor,
  type VendorChannel,
  type VendorListener,
  type VendorOptions,
} from "../../providers/vendors/vendor.ts";
import type { Access } from "../../safety/policy.ts";
import type { CallRecorder } from "../../tools/pipeline/pipeline.ts";
import type { ExecutedCall } from "../call_runner.ts";
import type { AgentServices } from "../services.ts";
import type { Turn } from "../turn.ts";
import { reportUsage } from "../usage.ts";
import { VendorEventMapper } from "./vendor_event_mapper.ts";
import { VendorPermissions } from "./vendor_permissions.ts";
import { VendorThreadSync } from "./vendor_thread_sync.ts";

export interface VendorConnection {
  vendor: Vendor;
  channel: VendorChannel;
  model: Model;
  /** Shows a message once per session. */
  notifyOnce(message: string, as?: "notice" | "warning"): void;
}

export interface VendorResponse {
  answer: string;
  /** Relative to the project. */
  changed: string[];
  unapproved: string[];
  ran: ExecutedCall[];
}

/** Sends the history's new messages to a vendor CLI, and records the result. */
export class VendorRequest {
  readonly #mapper: VendorEventMapper;
  readonly #permissions: VendorPermissions;
  readonly #changes: VendorChangeTracker;
  readonly #threads: VendorThreadSync;
  readonly #started = performance.now();

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly connection: VendorConnection,
  ) {
    const { store: { facts }, sessionId, tracker, resolver, scrub } = services;
    const { vendor, model } = connection;
    this.#mapper = new VendorEventMapper(turn, { scrub, resolver, model: model.name });
    this.#permissions = new VendorPermissions(turn, services);
    this.#changes = new VendorChangeTracker(turn, tracker, resolver.workspace.root);
    this.#threads = new VendorThreadSync(facts, sessionId, vendor.name, turn.history);
  }

  async run(terms: VendorOptions): Promise<VendorResponse> {
    const { turn: { emit }, connection: { vendor }, services: { scrub } } = this;
    const { changed, unapproved } = this.#mapper;
    const work = (): Promise<string> =>
      this.#exchange(terms).catch((error) => {
        if (!(error instanceof LostThreadError)) throw error;
        emit("notice", {
          message: `${vendor.name} no longer has this conversation, so kolk is sending it a transcript.`,
        });
        return this.#exchange(terms);
      });
    const answer = terms.tools !== "all" ? await work() : await this.#changes.around(vendor.name, work, (all) => {
      const paths = all.filter((path) => !changed.has(path));
      paths.forEach((path) => changed.add(path));
      if (paths.length) emit("files.changed", { paths });
    });
    return {
      answer: scrub(answer),
      changed: [...changed],
      ran: this.#mapper.ran,
      unapproved: [...unapproved, ...this.#permissions.unapproved],
    };
  }

  async #exchange(terms: VendorOptions): Promise<string> {
    const { putBack, ...prompt } = this.#threads.takeOut();
    // Until the CLI reports otherwise, its thread is unchanged.
    let keep = putBack;
    const listener = this.#listener((thread) => void (keep = () => this.#threads.keep(thread)));
    try {
      return await this.connection.channel.exchange({ ...prompt, options: terms }, listener, this.turn.signal);
    } catch (error) {
      if (error instanceof LostThreadError) listener.thread(undefined);
      throw error;
    } finally {
      this.#mapper.end();
      keep();
    }
  }

  #listener(thread: VendorListener["thread"]): VendorListener {
    const [mapper, permissions] = [this.#mapper, this.#permissions];
    const { connection: { vendor, notifyOnce }, services: { scrub } } = this;
    return {
      thread,
      delta: (kind, text) => mapper.delta(kind, text),
      text: (text) => mapper.text(text),
      call(call): void {
        const shown = mapper.call(call);
        if (!vendor.asksFirst) mapper.start(shown);
      },
      permit: async (call, doubted) => {
        const shown = mapper.call(call);
        shown.refusal = await permissions.refusal(call, shown, doubted);
        if (shown.refusal) return shown.refusal;
        const path = permissions.writes(call.id);
        if (path) await this.#changes.beforeWriting(path);
        return void mapper.start(shown);
      },
      mask: (output) => scrub(output),
      result: (result) => mapper.result(result, permissions.writes(result.id)),
      usage: (usage) => this.#report(usage),
      notice: notifyOnce,
    };
  }

  #report(usage: Usage): void {
    const { turn, connection: { model } } = this;
    const toolCallCount = this.#mapper.calls;
    reportUsage(turn, { model, usage, started: this.#started, iteration: 0, pass: "main", toolCallCount });
  }
}

/** Records what a vendor CLI changes as part of the turn, for /undo. */
class VendorChangeTracker {
  /** By path, the function that stops watching a file. */
  readonly #watched = new Map<string, () => Promise<unknown>>();

  constructor(private readonly turn: Turn, private readonly recorder: CallRecorder, private readonly root: string) {}

  /** Runs the work between two snapshots. `onChanges` is called even if the work fails. */
  async around<T>(vendor: string, work: () => Promise<T>, onChanges: (paths: string[]) => void): Promise<T> {
    const done = Promise.withResolvers<T>();
    const { changed = [] } = await this.recorder.track({ kind: "mcp", tool: vendor }, this.turn, async () => {
      done.resolve(work());
      await done.promise.catch(() => {});
      await Promise.all([...this.#watched.values()].map((end) => end()));
      return { text: "" };
    });
    onChanges(changed.map((path) => relative(this.root, path)));
    return await done.promise;
  }

  /** A file that a call names is saved even where the snapshots do not reach, such as outside the project. */
  async beforeWriting(path: string): Promise<void> {
    if (this.#watched.has(path)) return;
    const [saved, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const access: Access = { kind: "write", path };
    const tracked = this.recorder.track(access, this.turn, async () => {
      saved.resolve();
      await ended.promise;
      return { text: "", changed: [path] };
    });
    this.#watched.set(path, () => (ended.resolve(), tracked));
    await Promise.race([saved.promise, tracked]);
  }
}
