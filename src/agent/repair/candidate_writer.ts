import { noUsage } from "../../protocol/outcome.ts";
import type { Completer, Completion, CompletionRequest } from "../../providers/completion.ts";
import type { Model } from "../../providers/model.ts";
import { estimateTokens } from "../../providers/tokens.ts";
import { BYTES_PER_TOKEN } from "../../tools/output.ts";
import type { AgentServices } from "../services.ts";
import { retrying, sideRequest } from "../side_request.ts";
import type { Turn } from "../turn.ts";
import { reportUsage } from "../usage.ts";
import { Guesses } from "./guesses.ts";
import { LineLeads } from "./line_leads.ts";
import { mutationsOf } from "./mutations.ts";
import { type Complete, SitePrompts } from "./prompts.ts";
import { RewriteLeads } from "./rewrite_leads.ts";
import type { Lead, Schedule, Step } from "./schedule.ts";
import { describeSite, type Site } from "./sites.ts";

export interface CandidateWriterDeps {
  model: Model;
  /** Undefined if the server has no prefill. */
  completer: Completer | undefined;
  schedule: Schedule;
  /** Called before each request. */
  onVisit(site: string): void;
}

const SYSTEM = "You are an expert programmer. Be brief.";
const CLOSED_BLOCK = /^\s*```[^]*?\n\s*```\s*\n/m;
/** Without prefill every attempt costs a whole reply, so only the likeliest sites get any. */
const MAX_REPLY_SITES = 3;

/** Turns sites into the steps of a search, and makes the requests that those steps need. */
export class CandidateWriter {
  readonly #usage = noUsage();
  readonly #guesses = new Guesses();
  #requestMs = 0;

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly deps: CandidateWriterDeps,
  ) {}

  /** `report` describes the failure, and `tests` is the code of the failing tests. */
  async stepsFor(sites: readonly Site[], report: string, tests: string): Promise<Step[]> {
    const { features } = this.services;
    const related = [tests, ...sites.map(({ lines, range }) => lines.slice(range[0] - 1, range[1]).join("\n"))].join(
      "\n",
    );
    const mutations = features.has("mutations")
      ? await Promise.all(sites.map((site) => mutationsOf(site, report, related)))
      : [];
    return [...sites.flatMap((site, rank) => this.#leadsFor(site, rank, report)), ...mutations.flat()];
  }

  /** A search makes hundreds of short requests, so they are reported as one. */
  reportUsage(): void {
    if (!this.#requestMs) return;
    const request = { usage: this.#usage, started: performance.now() - this.#requestMs, toolCallCount: 0 };
    reportUsage(this.turn, { ...request, model: this.deps.model, iteration: 0, pass: "correction" });
  }

  #leadsFor(site: Site, rank: number, report: string): Lead[] {
    const { services: { features }, deps: { completer, model, onVisit } } = this;
    const prompts = new SitePrompts(site, report);
    const rewrites = new RewriteLeads(site, prompts);
    const complete: Complete = (request) => this.#complete(site, request);
    const ask = (prompt: string, temperature: number, tokens: number): Promise<string> => {
      onVisit(describeSite(site));
      return this.#ask(prompt, temperature, tokens);
    };
    const lines = new LineLeads(site, prompts, complete, this.#guesses);
    const leads = !completer ? (rank < MAX_REPLY_SITES && features.has("rewrites") ? rewrites.replies(ask) : []) : [
      ...features.has("lines") ? lines.regenerated() : [],
      ...features.has("corrections") ? lines.corrected() : [],
      ...features.has("insertions") ? lines.inserted() : [],
      ...features.has("rewrites")
        ? [...rewrites.rewritten(complete), ...rewrites.regenerated(complete, this.#guesses)]
        : [],
    ];
    // A rewrite holds the code twice.
    return estimateTokens(prompts.sighted) < model.window / 3 ? leads : [];
  }

  async #complete(site: Site, request: CompletionRequest): Promise<Completion> {
    const { turn, services: { clock }, deps: { completer, schedule, onVisit } } = this;
    onVisit(describeSite(site));
    const started = performance.now();
    const completion = await retrying(turn, clock.sleep, () => completer!.complete(request, turn.signal));
    const ms = performance.now() - started;
    const reply = { text: completion.text, tokens: completion.usage.output_tokens };
    schedule.record(request.prompt + request.prefill, reply, ms / 1000);
    this.#requestMs += ms;
    // The rest of each prompt came from the server's cache.
    this.#usage.input_tokens = Math.max(this.#usage.input_tokens, completion.usage.input_tokens);
    this.#usage.output_tokens += completion.usage.output_tokens;
    return completion;
  }

  async #ask(text: string, temperature: number, tokens: number): Promise<string> {
    const { turn, services: { clock }, deps: { model, schedule } } = this;
    const request = {
      system: SYSTEM,
      tools: [],
      messages: [{ role: "user" as const, text }],
      effort: "low" as const,
      temperature,
    };
    const started = performance.now();
    const reply = await retrying(turn, clock.sleep, () =>
      sideRequest(
        turn,
        model,
        request,
        (tokens + 100) * BYTES_PER_TOKEN,
        (text) => CLOSED_BLOCK.test(text),
      ));
    schedule.record(
      text,
      { text: reply.text, tokens: estimateTokens(reply.text) },
      (performance.now() - started) / 1000,
    );
    return reply.text;
  }
}
