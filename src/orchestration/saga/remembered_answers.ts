import type { Decision, UserPrompter } from "../../protocol/user_prompter.ts";

/** Gives again the answers that the user gave about the check, which runs several times in a wake. */
export class RememberedAnswers implements UserPrompter {
  readonly #approved = new Set<string>();
  readonly #chosen = new Map<string, string>();
  #isLearning = false;

  constructor(private readonly user: UserPrompter) {}

  /** Only what is answered during `work` is given again. */
  async learning<T>(work: () => Promise<T>): Promise<T> {
    this.#isLearning = true;
    return await work().finally(() => this.#isLearning = false);
  }

  async approve(...[request, signal]: Parameters<UserPrompter["approve"]>): Promise<Decision> {
    const call = JSON.stringify([request.tool, request.view]);
    if (this.#approved.has(call)) return { decision: "allow" };
    const answer = await this.user.approve(request, signal);
    if (this.#isLearning && answer.decision === "allow") this.#approved.add(call);
    return answer;
  }

  async choose(question: string, options: string[], signal: AbortSignal): Promise<string | null> {
    const answer = this.#chosen.get(question) ?? await this.user.choose(question, options, signal);
    if (this.#isLearning && answer !== null) this.#chosen.set(question, answer);
    return answer;
  }

  askSecret(question: string, signal: AbortSignal): Promise<string | null> {
    return this.user.askSecret(question, signal);
  }
}
