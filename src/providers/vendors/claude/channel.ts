import { KolkError } from "../../../protocol/errors.ts";
import { noUsage } from "../../../protocol/outcome.ts";
import { randomId } from "../../../util/ids.ts";
import type { ChannelDeps } from "../cli_adapter.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import type { VendorChannel, VendorListener, VendorPrompt } from "../vendor.ts";
import { ADDED_ENV, argsFor } from "./args.ts";
import { ClaudeExchange } from "./exchange.ts";
import { checkBilling, failureOf, hasAnswered } from "./failure.ts";
import { initialize, modelsIn, send } from "./handshake.ts";

/** How long claude gets to finish an interrupted turn, and again to exit. */
const GRACE_MS = 3000;

interface Running {
  child: JsonLinesProcess;
  launch: string;
  thread: string;
}

/** Keeps one `claude` process running between turns, and restarts it only if the flags or the thread change. */
export class ClaudeChannel implements VendorChannel {
  #running: Running | undefined;
  #isInTurn = false;

  constructor(private readonly deps: ChannelDeps) {}

  async exchange(prompt: VendorPrompt, listener: VendorListener, signal: AbortSignal): Promise<string> {
    const running = await this.#runningFor(prompt, signal);
    const tracking: VendorListener = {
      ...listener,
      thread(thread): void {
        running.thread = thread?.id ?? "";
        listener.thread(thread);
      },
    };
    const exchange = new ClaudeExchange(
      running.child,
      tracking,
      prompt.thread ?? { id: running.thread, totals: noUsage() },
    );
    exchange.begin(prompt);
    this.#isInTurn = true;
    const result = await exchange.result(signal).catch(async (error) => {
      this.#interrupt();
      const hasEnded = signal.aborted && await exchange.result(AbortSignal.timeout(GRACE_MS)).catch(() => false);
      if (hasEnded) throw error;
      // Resuming this thread would continue the interrupted turn.
      listener.thread(undefined);
      await this.#end(0);
      throw error;
    }).finally(() => this.#isInTurn = false);
    if (hasAnswered(result)) return result.result;
    // A new process will read the sign-in again.
    await this.close();
    throw failureOf(result, exchange.hints, this.deps.now());
  }

  close(): Promise<void> {
    if (this.#isInTurn) this.#interrupt();
    return this.#end(GRACE_MS);
  }

  async #runningFor({ options, thread }: VendorPrompt, signal: AbortSignal): Promise<Running> {
    const { cli, model, onListing } = this.deps;
    const args = argsFor(model, options, Deno.uid() === 0);
    const launch = JSON.stringify([options.cwd, args]);
    const before = this.#running;
    if (before && !before.child.hasEnded && before.launch === launch && before.thread === thread?.id) {
      before.child.skipUnread();
      return before;
    }
    await this.close();
    signal.throwIfAborted();
    const id = thread?.id ?? crypto.randomUUID();
    const child = await cli.start([...args, thread ? "--resume" : "--session-id", id], options.cwd, ADDED_ENV);
    const running = this.#running = { child, launch, thread: id };
    try {
      const handshake = await cli.withTimeout("initialize", initialize(child, signal), signal);
      checkBilling(handshake.account?.apiKeySource, handshake.account?.apiProvider);
      if (handshake.hooks_applied === false && options.tools !== "none") {
        throw new KolkError(
          "Nothing was run: claude will not submit its tool calls to kolk, so the floor and your rules cannot be enforced. " +
            "Its managed settings may turn hooks off. Use another model.",
        );
      }
      onListing(modelsIn(handshake));
      return running;
    } catch (error) {
      await this.#end(0);
      throw error;
    }
  }

  #interrupt(): void {
    const request = { type: "control_request", request_id: randomId(12), request: { subtype: "interrupt" } };
    if (this.#running) send(this.#running.child, request);
  }

  async #end(graceMs: number): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.child.end(graceMs);
  }
}
