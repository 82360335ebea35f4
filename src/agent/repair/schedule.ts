// Orders the work of a search by its chance of success per second.
import type { Candidate } from "./candidate.ts";

/** A request to the model that has not been made yet. */
export interface Lead {
  /** The estimated probability that it yields the fix. */
  chance: number;
  /** All that the model must read. The server has to process only what differs from the last request. */
  text: string;
  /** About how many tokens the model will write. */
  tokens: number;
  /** Leads with the same topic ask the same question, so each one that is followed makes the others less likely. */
  topic?: string;
  place?: Place;
  follow(): Promise<Step[]>;
}

export interface Place {
  path: string;
  line: number;
}

export type Step = Lead | Candidate;

const CHARACTERS_PER_TOKEN = 3.3;
/** A CPU reads about this many tokens in the time that it writes one. */
const READING_SPEEDUP = 5;
/** Other leads will use most of a prompt too, so each bears only this share of its cost. */
const READING_SHARE = 0.5;
/** Nearly every candidate that times out would never end. */
const SLOW_BUT_RIGHT = 0.01;
const FAVOR = { factor: 5, lines: 2 };
/** What each step leaves of the chances of those like it: leads with its topic, or mutations of its kind. */
const EACH_REPEAT = { lead: 0.8, mutation: 0.97 };
/** What is assumed before the first request, as if it had been measured. */
const PRIOR = { seconds: 0.6, tokens: 10 };

/** Holds the steps that are waiting, and estimates what each would cost now. */
export class Schedule {
  #steps: Step[] = [];
  readonly #spent = { ...PRIOR };
  readonly #followed = new Map<string | undefined, number>();
  readonly #favored: Place[] = [];
  #cached = "";

  add(steps: readonly Step[]): void {
    this.#steps = this.#steps.concat(steps);
  }

  get candidates(): Candidate[] {
    return this.#steps.filter((step) => "edits" in step);
  }

  /** Makes the steps at this place and next to it more likely. */
  favor(place: Place): void {
    this.#favored.push(place);
  }

  dropLeads(): void {
    this.#steps = this.candidates;
  }

  /** Removes and returns the best step that is likely enough and would end within `secondsLeft`. */
  next(testSeconds: number, secondsLeft: number, minimumRate: number): Step | undefined {
    let [best, bestRate] = [-1, minimumRate];
    this.#steps.forEach((step, index) => {
      const lead = "edits" in step ? undefined : step;
      const chance = step.chance * EACH_REPEAT[lead ? "lead" : "mutation"] ** (this.#followed.get(topicOf(step)) ?? 0) *
        (this.#isFavored(step) ? FAVOR.factor : 1) * ("edits" in step && step.isSlow ? SLOW_BUT_RIGHT : 1);
      const least = testSeconds + this.#seconds(lead?.tokens ?? 0);
      if (chance / least <= bestRate) return;
      const reading = this.#seconds(this.#readingCost(lead?.text ?? ""));
      const rate = chance / (least + reading * READING_SHARE);
      if (rate > bestRate && least + reading < secondsLeft) [best, bestRate] = [index, rate];
    });
    const [step] = best < 0 ? [] : this.#steps.splice(best, 1);
    const topic = step && topicOf(step);
    if (topic) this.#followed.set(topic, (this.#followed.get(topic) ?? 0) + 1);
    return step;
  }

  /** Learns the model's speed from a request. */
  record(text: string, reply: { text: string; tokens: number }, seconds: number): void {
    this.#spent.tokens += reply.tokens + this.#readingCost(text);
    this.#spent.seconds += seconds;
    this.#cached = text + reply.text;
  }

  #isFavored(step: Step): boolean {
    const at = "edits" in step
      ? step.edits[0] && { path: step.edits[0].path, line: step.edits[0].start + 1 }
      : step.place;
    return this.#favored.some(({ path, line }) => path === at?.path && Math.abs(line - at.line) <= FAVOR.lines);
  }

  #seconds(tokens: number): number {
    return tokens * this.#spent.seconds / this.#spent.tokens;
  }

  /** In written tokens. */
  #readingCost(text: string): number {
    let shared = 0;
    while (shared < text.length && text[shared] === this.#cached[shared]) shared++;
    return (text.length - shared) / CHARACTERS_PER_TOKEN / READING_SPEEDUP;
  }
}

function topicOf(step: Step): string | undefined {
  return "edits" in step ? step.kind : step.topic;
}
