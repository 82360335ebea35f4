import type { LoadSessionResponse, SessionConfigOption, SessionUpdate } from "@agentclientprotocol/sdk";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { EventData, SessionEvent } from "../../protocol/events.ts";
import { viewToText } from "../../protocol/view_text.ts";
import type { View } from "../../protocol/views.ts";
import type { SessionClient } from "../../session/client.ts";
import { randomId } from "../../util/ids.ts";

type Choice = Omit<Extract<View, { kind: "picker" }>["options"][number], "current">;

/** Editors have a single selector for permissions, so plan mode is listed among the tiers. */
const PLANNING: Choice = { label: "plan", command: "/plan on", detail: "Only read, and answer with a plan" };

const MODEL_SELECTOR = { id: "model", name: "Model", category: "model", command: "/model --quiet" } as const;
const SELECTORS = [
  { id: "permission", name: "Permission", category: "mode", command: "/permissions" },
  MODEL_SELECTOR,
  { id: "mode", name: "Mode", category: "_kolk_mode", command: "/mode" },
  { id: "effort", name: "Effort", category: "thought_level", command: "/effort" },
] as const;
type Selector = typeof SELECTORS[number];

/** Presents a session's status and slash-command pickers as an editor's selectors. */
export class AcpConfigOptions {
  readonly #choices = new Map<string, Choice[]>();
  readonly #answers = new Map<string, EventData<"command.finished"> | undefined>();
  readonly #sent = new Map<string, string>();
  #status: EventData<"session.status"> | undefined;
  #isOpen = false;

  constructor(private readonly session: SessionClient, private readonly update: (update: SessionUpdate) => void) {}

  get asksForEdits(): boolean {
    return this.#status?.permission === "ask";
  }

  /** Models are listed later, because their servers may be slow. */
  async open(): Promise<LoadSessionResponse> {
    for (const selector of SELECTORS) if (selector !== MODEL_SELECTOR) await this.#list(selector);
    this.#choices.get("permission")?.push(PLANNING);
    this.#isOpen = true;
    this.#report();
    const availableModes = (this.#choices.get("permission") ?? [])
      .map(({ label, detail }) => ({ id: label, name: label, description: detail }));
    return { modes: { currentModeId: this.#current("permission"), availableModes }, configOptions: this.#options() };
  }

  async findModels(): Promise<void> {
    if (this.#choices.has("model")) return;
    await this.session.send({ type: "session.prepare", data: {} });
    await this.#list(MODEL_SELECTOR);
    this.#report();
  }

  async set(id: string, value: string): Promise<SessionConfigOption[]> {
    const selector = SELECTORS.find((selector) => selector.id === id);
    if (!selector) {
      throw usageError(`Unknown option "${id}". Use one of: ${SELECTORS.map(({ id }) => id).join(", ")}.`);
    }
    const choices = this.#choicesOf(selector.id);
    const choice = choices.find(({ label }) => label === value);
    if (!choice) {
      throw usageError(`Invalid ${id} "${value}". Use one of: ${choices.map(({ label }) => label).join(", ")}.`);
    }
    await this.#run(choice.command);
    if (id === "permission" && choice !== PLANNING && this.#status?.plan) await this.#run("/plan off");
    return this.#options();
  }

  onEvent({ type, data }: SessionEvent): void {
    if (type === "session.status") {
      this.#status = data;
      this.#report();
    }
    if (type === "command.finished" && data.id && this.#answers.has(data.id)) this.#answers.set(data.id, data);
  }

  async #list({ id, command }: Selector): Promise<void> {
    const view = await this.#run(command);
    this.#choices.set(id, view.kind === "picker" ? [...view.options] : []);
  }

  async #run(line: string): Promise<View> {
    const id = randomId(8);
    this.#answers.set(id, undefined);
    try {
      await this.session.send({ type: "command.run", data: { line, id } });
      const answer = this.#answers.get(id);
      if (answer?.status === "ok") return answer.view;
      throw new KolkError(answer ? viewToText(answer.view) : `${line} returned no result. Try again.`);
    } finally {
      this.#answers.delete(id);
    }
  }

  #current(id: Selector["id"]): string {
    return id === "permission" && this.#status?.plan ? PLANNING.label : this.#status?.[id] ?? "";
  }

  /** The current model may be one that no provider lists. */
  #choicesOf(id: Selector["id"]): Choice[] {
    const [listed = [], label] = [this.#choices.get(id), this.#current(id)];
    const isMissing = id === "model" && label && !listed.some((choice) => choice.label === label);
    return isMissing ? [{ label, command: `/model ${label}` }, ...listed] : listed;
  }

  #options(): SessionConfigOption[] {
    return SELECTORS.filter(({ id }) => this.#current(id)).map(({ id, name, category }) => ({
      type: "select",
      id,
      name,
      category,
      currentValue: this.#current(id),
      options: this.#choicesOf(id).map(({ label, detail }) => ({ value: label, name: label, description: detail })),
    }));
  }

  #report(): void {
    if (!this.#isOpen || !this.#status) return;
    const { title, window: size, context_tokens: used, cost_usd: amount } = this.#status;
    this.#sendIfChanged({ sessionUpdate: "current_mode_update", currentModeId: this.#current("permission") });
    this.#sendIfChanged({ sessionUpdate: "config_option_update", configOptions: this.#options() });
    if (title) this.#sendIfChanged({ sessionUpdate: "session_info_update", title });
    if (size) {
      this.#sendIfChanged({
        sessionUpdate: "usage_update",
        used,
        size,
        cost: amount ? { amount, currency: "USD" } : null,
      });
    }
  }

  #sendIfChanged(update: SessionUpdate): void {
    const text = JSON.stringify(update);
    if (this.#sent.get(update.sessionUpdate) !== text) this.update(update);
    this.#sent.set(update.sessionUpdate, text);
  }
}
