import type { Vendor, VendorChannel, VendorOptions } from "../../providers/vendors/vendor.ts";
import type { Safeguard } from "../../safety/safeguards.ts";
import { CallRunner } from "../call_runner.ts";
import { Verifier } from "../check/verifier.ts";
import { ContextAttacher } from "../context_attacher.ts";
import type { AgentServices } from "../services.ts";
import type { Turn, TurnRunner } from "../turn.ts";
import { TurnEnding } from "../turn_ending.ts";
import type { TurnResult } from "../turn_state.ts";
import { filesToHide } from "./guarded_files.ts";
import { type VendorConnection, VendorRequest } from "./vendor_request.ts";

/** Neither CLI masks what its model reads, runs kolk's tool hooks, or starts its commands in kolk's sandbox. */
const WHEN_ASKING_FIRST: readonly Safeguard[] = ["floor", "rules", "quotas", "plan"];
const WHEN_NOT_ASKING: readonly Safeguard[] = ["plan"];
/** The CLI has its own system prompt, so the project's notes are attached to a prompt. */
const NO_PREFIX = { system: "", tools: [] };
const MAX_NAMED = 3;

/** Runs a session's turns in vendor CLIs. One CLI is open at a time. */
export class VendorRunners {
  #open: { vendor: Vendor; channel: VendorChannel } | undefined;
  readonly #notified = new Set<string>();

  constructor(private readonly services: AgentServices) {}

  for(vendor: Vendor): TurnRunner {
    const enforces = new Set(vendor.asksFirst ? WHEN_ASKING_FIRST : WHEN_NOT_ASKING);
    return { name: vendor.name, enforces, run: (turn) => this.#run(vendor, turn) };
  }

  /** Makes one request, and one more for each failing check, Stop hook or message from the user. */
  async #run(vendor: Vendor, turn: Turn): Promise<TurnResult> {
    const { services } = this;
    const connection = await this.#connect(vendor, turn);
    const attacher = new ContextAttacher(turn, services, { model: connection.model, prefix: NO_PREFIX });
    const calls = new CallRunner(turn, services.pipeline);
    const verifier = new Verifier(turn, calls, services.check);
    const ending = new TurnEnding(turn, calls, verifier, attacher);
    await attacher.storePrompt(turn.context);
    while (true) {
      const reason = turn.overBudget();
      if (reason) return { status: "stopped", result: "", reason };
      const request = new VendorRequest(turn, services, connection);
      const { answer, changed, unapproved, ran } = await request.run(await this.#options(turn, connection));
      unapproved.forEach((summary) => calls.unapproved.add(summary));
      calls.ran.push({ name: vendor.name, args: {}, text: "", ok: true, changed }, ...ran);
      if (await ending.tryToEnd(() => answer) !== undefined) return await verifier.conclude(answer);
    }
  }

  async #connect(vendor: Vendor, turn: Turn): Promise<VendorConnection> {
    const model = await turn.model();
    if (this.#open?.vendor !== vendor) {
      // Two processes must not have the same thread open.
      await this.#open?.channel.close();
      this.#open = { vendor, channel: vendor.open() };
    }
    const notifyOnce: VendorConnection["notifyOnce"] = (message, as = "notice") => {
      if (!this.#notified.has(message)) turn.emit(as, { message });
      this.#notified.add(message);
    };
    return { vendor, channel: this.#open.channel, model, notifyOnce };
  }

  async #options({ mode, plan, effort, signal }: Turn, connection: VendorConnection): Promise<VendorOptions> {
    const { vendor, notifyOnce } = connection;
    const { policy, resolver } = this.services;
    const { tier, network = tier === "full-auto" } = policy();
    const { level, remark } = await vendor.levelFor(effort, signal);
    const tools = mode === "chat" ? "none" : plan ? "reading" : "all";
    const hidden = vendor.asksFirst || tools === "none"
      ? []
      : this.#filesToHide(connection, tier === "full-auto" && !plan);
    const terms: VendorOptions = { cwd: resolver.workspace.cwd, tier, tools, network, hidden, level };
    const meaning = vendor.permissionNotice(terms);
    if (meaning) notifyOnce(meaning, "warning");
    if (remark) notifyOnce(remark);
    return terms;
  }

  /** With `isFree`, commands may push and publish, which takes the keys in the home folder. */
  #filesToHide({ vendor, notifyOnce }: VendorConnection, isFree: boolean): string[] {
    const { secretFiles, resolver, policy } = this.services;
    const { ofProject, elsewhere } = filesToHide(secretFiles(), policy());
    if (ofProject.length) {
      const names = ofProject.slice(0, MAX_NAMED).map(resolver.show).join(", ");
      notifyOnce(
        `${vendor.name} and its commands cannot read ${names}${ofProject.length > MAX_NAMED ? " and others" : ""}, ` +
          "because kolk cannot mask secrets for it. To allow one, pass --allow 'read(<file>)'.",
      );
    }
    return isFree ? ofProject : [...new Set([...ofProject, ...elsewhere])];
  }
}
