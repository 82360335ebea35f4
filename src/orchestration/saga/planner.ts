import { isNamed } from "../../agent/guided/file_names.ts";
import { askChoice, retrying, sideRequest, THINKING_FACTOR } from "../../agent/side_request.ts";
import type { Turn } from "../../agent/turn.ts";
import { isFileName } from "../../code/file_names.ts";
import { renderExcerpt } from "../../context/locate/excerpts.ts";
import { SAGA_FILE } from "../../context/locate/file_prior.ts";
import { pathsIn } from "../../context/locate/path_finder.ts";
import type { Message } from "../../protocol/messages.ts";
import { BYTES_PER_TOKEN, clip } from "../../tools/output.ts";
import { listed, oneLine } from "../../util/text.ts";
import { NOTHING_LEFT, parseStep, PLANNER_PROMPT, type PlanningContext, planningPrompt } from "./prompts.ts";
import { chaptersOf, isSameWording, isSuccessful } from "./requests_and_limits.ts";
import type { SagaServices } from "./services.ts";

const PLAN_BYTES = 900;
const MAX_CODE_BYTES = 24_000;
const MAX_PATHS = 150;
const MAX_NAMES = 8;
const MAX_STEP = 300;
const REPEATED = "That step is made already. Write another one. If the goal is reached, write only: DONE";

/** Plans the next chapter with a request that has no tools, so that every kind of model can answer. */
export class ChapterPlanner {
  constructor(private readonly turn: Turn, private readonly services: SagaServices) {}

  async next(context: PlanningContext): Promise<string | undefined> {
    const { saga, failure } = context;
    const chapters = chaptersOf(saga);
    const isMade = (plan: unknown): plan is string =>
      typeof plan === "string" && chapters.some((entry) => isSuccessful(entry) && isSameWording(entry.title, plan));
    const text = this.services.scrub(planningPrompt(context, await this.#project(context)));
    const opening: Message = { role: "user", text };
    let plan = await this.#ask([opening]);
    if (isMade(plan)) {
      plan = await this.#ask([opening, { role: "assistant", text: plan, calls: [] }, { role: "user", text: REPEATED }]);
    }
    if (plan === NOTHING_LEFT) plan = await this.#overlookedStep(saga.goal, isMade) ?? plan;
    if (typeof plan === "string" && !isMade(plan)) return plan;
    // A goal cannot be reached before any work is done, or while the tests fail.
    return plan !== undefined && chapters.length && failure === undefined ? undefined : saga.goal;
  }

  async #ask(messages: Message[]): Promise<string | typeof NOTHING_LEFT | undefined> {
    const { turn, services: { clock: { sleep } } } = this;
    const model = await turn.model();
    const maxTokens = PLAN_BYTES / BYTES_PER_TOKEN * THINKING_FACTOR;
    const temperature = model.guided ? 0 : undefined;
    const request = { system: PLANNER_PROMPT, tools: [], effort: "low" as const, maxTokens, temperature, messages };
    const { text } = await retrying(turn, sleep, () => sideRequest(turn, model, request, PLAN_BYTES));
    return parseStep(text);
  }

  async #project({ saga, note, failure }: PlanningContext): Promise<string> {
    const { window } = await this.turn.model();
    const { signal } = this.turn;
    const paths = (await (await this.services.files()).paths(signal)).filter((path) => !SAGA_FILE.test(path));
    const budget = Math.min(window * 0.75, MAX_CODE_BYTES);
    const text = [saga.goal, note, ...chaptersOf(saga).map(({ detail }) => detail)].join("\n");
    const locator = this.services.context.codeLocator();
    const ranking = await locator.rank({ text, failure: failure ? { output: failure } : undefined, signal });
    const project = locator.projectOf(ranking);
    const code = (await locator.excerpts(ranking, budget)).map((one) =>
      renderExcerpt(one, project.text(one.path) ?? "")
    );
    return `Files: ${clip(listed(paths, MAX_PATHS), budget / 3)}\n\n${code.join("")}`.trimEnd();
  }

  /** A small model declares the goal reached while parts of it are missing. Returns the goal's words for the first. */
  async #overlookedStep(goal: string, isMade: (step: string) => boolean): Promise<string | undefined> {
    const { turn, services: { clock: { sleep }, scrub } } = this;
    const model = await turn.model();
    for (const name of model.guided ? await this.#missing(goal) : []) {
      const sentence = goal.split(/(?<=[.!?])\s+|\n/).find((one) => one.includes(name)) ?? goal;
      if (isMade(sentence)) continue;
      const text = scrub(
        `Message: "${sentence}"\nAccording to this message, must \`${name}\` be added, or removed? Say "added" or "removed".`,
      );
      const question = { system: PLANNER_PROMPT, tools: [], messages: [{ role: "user" as const, text }] };
      if (await askChoice(turn, { model, sleep }, question, ["added", "removed"]) === "added") {
        return oneLine(sentence, MAX_STEP);
      }
    }
    return undefined;
  }

  /** Returns the files and functions that the goal names, and the project does not have. */
  async #missing(goal: string): Promise<string[]> {
    const files = await this.services.files();
    const paths = await files.paths(this.turn.signal);
    const missing = pathsIn(goal).filter((named) => isFileName(named) && !paths.some((path) => isNamed(path, named)));
    for (const name of [...new Set(goal.match(/\b[A-Za-z_]\w{2,}(?=\()/g))].slice(0, MAX_NAMES)) {
      const isCode = (path: string): number | undefined => SAGA_FILE.test(path) ? undefined : 0;
      if (!(await files.containing(`\\b${name}\\b`, this.turn.signal, 1, isCode)).matches.length) missing.push(name);
    }
    return missing;
  }
}
