import type {
  AgentContext,
  ClientCapabilities,
  PermissionOption,
  SendRequestOptions,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { SessionCommand } from "../../protocol/commands.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { EventData, SessionEvent } from "../../protocol/events.ts";
import type { Decision } from "../../protocol/user_prompter.ts";
import type { SessionClient } from "../../session/client.ts";
import { isRecord } from "../../util/validate.ts";
import type { AcpConfigOptions } from "./config_options.ts";
import type { AcpEventMapper } from "./event_mapper.ts";

export interface AcpPrompterDeps {
  session: SessionClient;
  editor: Editor;
  config: AcpConfigOptions;
  events: AcpEventMapper;
  cancel(): void;
}

type Approval = EventData<"permission.requested">;
type Question = EventData<"question.asked">;
type Offer = PermissionOption & { decision: Decision };

const ALL_EDITS = "edits";
const NO: Decision = { decision: "deny" };

/** Forwards a session's approvals and questions to the editor, and returns the answers. */
export class AcpPrompter {
  readonly #waiting = new Map<string, AbortController>();

  constructor(private readonly deps: AcpPrompterDeps) {}

  onEvent({ type, data }: SessionEvent): void {
    if (type === "permission.requested") {
      const { id } = data;
      void this.#ask(id, (requestOptions) => this.#approve(data, requestOptions), {
        type: "permission.resolve",
        data: { id, ...NO },
      });
    }
    if (type === "question.asked") {
      const { id } = data;
      void this.#ask(id, (requestOptions) => this.#choose(data, requestOptions), {
        type: "question.answer",
        data: { id, answer: null },
      });
    }
    if (type !== "permission.resolved" && type !== "question.answered") return;
    // The prompt may have been answered from a phone, or dismissed by the end of the turn.
    this.#waiting.get(data.id)?.abort();
    const isYes = type === "permission.resolved" ? data.decision === "allow" : data.answer !== null;
    this.deps.events.cards.change(data.id, { status: isYes ? "completed" : "failed" });
  }

  /** If the editor fails to ask, the answer is no. */
  async #ask(
    id: string,
    ask: (requestOptions: SendRequestOptions) => Promise<SessionCommand | undefined>,
    refusal: SessionCommand,
  ): Promise<void> {
    const { session, events } = this.deps;
    const settled = new AbortController();
    this.#waiting.set(id, settled);
    const answer = await ask({ cancellationSignal: settled.signal, stopWaitingOnCancel: true }).catch((error) => {
      if (!settled.signal.aborted) {
        events.note(`The editor could not show the prompt, so it was declined: ${messageOf(error)}`);
      }
    });
    this.#waiting.delete(id);
    if (!settled.signal.aborted) await session.send(answer ?? refusal).catch(() => {});
  }

  async #approve(request: Approval, requestOptions: SendRequestOptions): Promise<SessionCommand | undefined> {
    const { config, events } = this.deps;
    const offers = offersFor(request, config.asksForEdits);
    const options = offers.map(({ decision: _, ...option }) => option);
    const picked = await this.#pick(events.cards.forApproval(request), options, requestOptions);
    const offer = offers.find(({ optionId }) => optionId === picked);
    if (offer?.optionId === ALL_EDITS) await config.set("permission", "auto-approve");
    return offer && { type: "permission.resolve", data: { id: request.id, ...offer.decision } };
  }

  async #choose(question: Question, requestOptions: SendRequestOptions): Promise<SessionCommand | undefined> {
    const { editor, events } = this.deps;
    if (question.secret) {
      events.note("An editor cannot hide what you type. To store a key, run kolk in a terminal and send /key there.");
      return undefined;
    }
    const answer =
      await (editor.capabilities.elicitation?.form
        ? this.#byForm(question, requestOptions)
        : this.#byButtons(question, requestOptions));
    return answer === undefined ? undefined : { type: "question.answer", data: { id: question.id, answer } };
  }

  async #byForm({ question, options }: Question, requestOptions: SendRequestOptions): Promise<string | undefined> {
    const { session, editor } = this.deps;
    const reply = await editor.client.request("elicitation/create", {
      mode: "form",
      sessionId: session.id,
      message: question,
      requestedSchema: {
        type: "object",
        properties: { answer: { type: "string", title: "Your answer", enum: [...new Set(options)] } },
        required: ["answer"],
      },
    }, requestOptions);
    const given = reply.action === "accept" && isRecord(reply.content) ? reply.content.answer : undefined;
    return options.find((option) => option === given);
  }

  /** Every editor supports permission prompts, so the options are shown as their buttons. */
  async #byButtons(
    { id, question, options }: Question,
    requestOptions: SendRequestOptions,
  ): Promise<string | undefined> {
    const card = { toolCallId: id, title: question, kind: "other" } as const;
    this.deps.events.cards.open(card);
    const picked = await this.#pick(card, [
      ...options.map((name, index) => ({ optionId: String(index), name, kind: "allow_once" as const })),
      { optionId: "dismiss", name: "Dismiss", kind: "reject_once" },
    ], requestOptions);
    return options.find((_, index) => String(index) === picked);
  }

  async #pick(
    toolCall: ToolCallUpdate,
    options: PermissionOption[],
    requestOptions: SendRequestOptions,
  ): Promise<string | undefined> {
    const { session: { id: sessionId }, editor, cancel } = this.deps;
    const { outcome } = await editor.client.request(
      "session/request_permission",
      { sessionId, toolCall, options },
      requestOptions,
    );
    if (outcome.outcome === "selected") return outcome.optionId;
    // This may arrive before the editor's own cancel, and a plain denial would trigger another model request.
    cancel();
    return undefined;
  }
}

/** The narrowest option comes first, because an editor's "always" shortcut picks the first of its kind. */
function offersFor({ view, rules, preset }: Approval, asksForEdits: boolean): Offer[] {
  const always = (optionId: string, name: string, more: Partial<Decision> = {}): Offer => (
    { optionId, name, kind: "allow_always", decision: { decision: "allow", ...more } }
  );
  const kept = rules?.map((rule) => rule.replace(/^allow /, "")).join(", ");
  const offers: (Offer | false | "" | undefined)[] = [
    { optionId: "once", name: "Allow once", kind: "allow_once", decision: { decision: "allow" } },
    kept && always("session", `Allow ${kept} in this session`, { keep: "session" }),
    kept && always("project", `Allow ${kept} in this project`, { keep: "project" }),
    view.kind === "diff" && asksForEdits && always(ALL_EDITS, "Allow all edits in this session"),
    preset && always("read-only", "Allow this, and read-only commands everywhere", { preset: true }),
    { optionId: "reject", name: "Reject", kind: "reject_once", decision: NO },
  ];
  return offers.filter((offer): offer is Offer => Boolean(offer));
}

export interface Editor {
  client: AgentContext;
  capabilities: ClientCapabilities;
}
