import { EFFORT_LIMITS } from "../../config/effort_limits.ts";
import { statIfExists } from "../../platform/files.ts";
import { completerOf } from "../../providers/completion.ts";
import type { RawCall } from "../../providers/model.ts";
import { clip } from "../../tools/output.ts";
import { listed, oneLine } from "../../util/text.ts";
import { type CheckRun, reportCheck } from "../check/check_runner.ts";
import { type Diagnosis, failureReport, quotedTests } from "../check/diagnosis.ts";
import { failingPart, failureNames } from "../check/failures.ts";
import { outsideRequest } from "../check/known_failures.ts";
import { testOf } from "../check/progress.ts";
import type { ParsedReply } from "../parsed_reply.ts";
import type { AgentServices } from "../services.ts";
import type { Turn } from "../turn.ts";
import { waitForNextSecond } from "../undo/file_restorer.ts";
import { type Candidate, type Edit, editsBetween, pathsOf } from "./candidate.ts";
import { CandidateWriter } from "./candidate_writer.ts";
import { CandidateJudge } from "./judge.ts";
import { adjustmentsOf } from "./mutations.ts";
import type { Reproduction } from "./reproducer.ts";
import { Schedule } from "./schedule.ts";
import { NoMoreRuns, ScratchProject } from "./scratch_project.ts";
import { BY_TRIAL } from "./screening.ts";
import { type Fix, RepairSearch } from "./search.ts";
import { acceptsGuess, callsFor, describeGuess, describeMiss, offerToKeep, searchReply } from "./search_reply.ts";
import type { RepairerDeps } from "./services.ts";
import { describeSite, findSites, type Site } from "./sites.ts";
import { SourceFiles } from "./source_files.ts";

export interface RepairRequest {
  red: CheckRun;
  /** What the user has asked for. */
  text: string;
  /** The files that the model has proposed, by path. They are tried first. */
  proposal?: ReadonlyMap<string, string>;
  /** Set if `red` is a run of the model's own test, and not of the project's check. */
  reproduction?: Reproduction;
}

interface SearchResult {
  found: Fix | undefined;
  search: RepairSearch;
}

/** The model's own test may be wrong, so it is worth less of the user's time. */
const REPRODUCTION_TIME_SHARE = 0.2;
/** A CPU takes three seconds to read a kilobyte, and the failing tests are quoted too. */
const FAILURE_BYTES = 500;
const REQUEST_BYTES = 400;
const MAX_FIRST_TESTS = 4;
/** A program may keep rewriting a file. */
const MAX_RESTARTS = 3;

/** Sets up a repair search for a turn, runs it, and reports its progress. */
export class Repairer {
  readonly #source: SourceFiles;
  /** The sites that have been looked at, in order. */
  readonly #visited = new Set<string>();
  #sites: Site[] = [];

  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly deps: RepairerDeps,
    private readonly restarts = 0,
  ) {
    this.#source = new SourceFiles(turn, services, deps);
  }

  /**
   * Returns undefined if there is nothing to search, if the check cannot be run in a copy of the project, or if nothing
   * passes a reproduction.
   */
  async repair(request: RepairRequest): Promise<ParsedReply | undefined> {
    const { turn, services, deps, deps: { verifier, files }, restarts } = this;
    const { red, reproduction } = request;
    const { found, search } = await this.#searchInCopy(request) ?? {};
    if (!search) return undefined;
    const guess = found?.doubt === BY_TRIAL ? describeGuess(found.edits, this.#source.linesOf) : undefined;
    const isWanted = !guess || (!reproduction && !this.#source.saved.length && await acceptsGuess(turn, guess));
    const { saved } = this.#source;
    if (found && isWanted && !saved.length) {
      if (found.doubt && !guess) {
        turn.emit("notice", { message: `The best fix may only satisfy the tests, because ${found.doubt}.` });
      }
      const test = reproduction && !files.exists(reproduction.file.path)
        ? await offerToKeep(turn, reproduction.file)
        : [];
      return searchReply("", [...await this.#callsFor(found.edits), ...test]);
    }
    if (reproduction) return undefined;

    // A search takes minutes, in which the user may have fixed the bug, in any file.
    const now = await verifier.runAgain(red);
    if (now.passed) return this.#say(request, `\`${red.command}\` passes now, so the search has changed nothing.`);
    if (!saved.length) return await this.#reportMiss(request, search, guess);
    if (restarts === MAX_RESTARTS) return undefined;
    turn.emit("notice", { message: `${listed(saved)} changed during the search, so it starts again.` });
    return await new Repairer(turn, services, deps, restarts + 1).repair({ red: now, text: request.text });
  }

  /** Returns undefined if no search is possible. */
  async #searchInCopy(request: RepairRequest): Promise<SearchResult | undefined> {
    const { turn: { signal, emit }, services, deps: { diagnoser, verifier } } = this;
    const { red, reproduction, proposal = new Map<string, string>() } = request;
    const diagnosis = reproduction?.diagnosis ?? await diagnoser.diagnose(red);
    let likeliest: string | undefined;
    const sites = await findSites(diagnosis, (path) => (likeliest ??= path, this.#source.mayEdit(path)));
    if (likeliest && !reproduction) await this.#reportObstacle(likeliest);
    const mayPropose = await Promise.all([...proposal.keys()].map(this.#source.mayEdit));
    if (!sites.length || mayPropose.includes(false)) return undefined;

    emit("search.progress", { site: "a copy of the project", tested: 0 });
    const env = await services.shell.sandbox.environment();
    await using scratch = new ScratchProject(services, await verifier.runner(), env);
    const skip = (why: string): undefined =>
      reproduction ? undefined : void emit("notice", { message: `kolk cannot search for a fix, because ${why}.` });
    if (!await scratch.fill(signal)) return skip("the project is too large to copy");
    await scratch.confine();
    const judge = new CandidateJudge(scratch, red, reproduction?.check);
    const paths = [...new Set(sites.map(({ path }) => path))];
    const isExecuted = (path: string): boolean =>
      diagnosis.failure.coverage?.some(({ passed, executed }) => !passed && executed.has(path)) ?? false;
    const tests = reproduction ? [] : testsToRunFirst(request.text, red.output);
    const loaded = await judge.prepare(paths, isExecuted, tests).catch(unlessNoMoreRuns);
    if (typeof loaded !== "object") return loaded === undefined ? undefined : skip(loaded);
    this.#sites = sites.filter(({ path }) => loaded.includes(path));
    return await this.#search(request, diagnosis, scratch, judge);
  }

  /** If the likeliest file cannot be changed, a failure is not the model's fault. */
  async #reportObstacle(path: string): Promise<void> {
    const obstacle = await this.#source.obstacleTo(path);
    if (!obstacle) return;
    this.turn.emit("notice", { message: `The search leaves out ${path}, because ${obstacle}` });
    this.deps.verifier.obstacle = `The bug is probably in ${path}, but ${obstacle}`;
  }

  async #search(
    request: RepairRequest,
    diagnosis: Diagnosis,
    scratch: ScratchProject,
    judge: CandidateJudge,
  ): Promise<SearchResult> {
    const { turn, turn: { state, signal, overBudget }, services, deps: { model, diagnoser } } = this;
    const { red, proposal, reproduction } = request;
    const seconds = EFFORT_LIMITS[turn.effort].searchSeconds * (reproduction ? REPRODUCTION_TIME_SHARE : 1);
    const deadline = performance.now() + seconds * 1000;
    const schedule = new Schedule();
    const writer = new CandidateWriter(turn, services, {
      model,
      completer: await completerOf(model, signal),
      schedule,
      onVisit: (site) => this.#report(site, search.tested),
    });
    const reportOn = ({ output }: CheckRun, about: Diagnosis): string =>
      services.scrub(
        `${clip(request.text, REQUEST_BYTES)}\n\n${failureReport(about, failingPart(output, FAILURE_BYTES))}`,
      );
    const search: RepairSearch = new RepairSearch({
      judge,
      schedule,
      linesOf: this.#source.linesOf,
      canApply: (edits) => scratch.canApply(edits, this.#source.linesOf),
      evidence: {
        tests: quotedTests(diagnosis),
        output: red.output,
        functionAround: (edit) => {
          const { definition } = this.#siteOf({ edits: [edit] }) ?? {};
          return definition?.kind === "function" ? [definition.first, definition.last] : undefined;
        },
      },
      // What the user types or saves in the meantime may change the task.
      secondsLeft: () =>
        state.steering.length || this.#source.saved.length || overBudget() ? 0 : (deadline - performance.now()) / 1000,
      refocus: async (run, edits) => {
        if (!await judge.focusOn(testsToRunFirst(request.text, run.output), run, edits)) return undefined;
        const rest = await diagnoser.rank(narrowedTo(run, diagnosis));
        this.#sites = await findSites(rest, this.#source.mayEdit);
        return await writer.stepsFor(this.#sites, reportOn(run, rest), quotedTests(rest));
      },
      adjust: async (miss, output) => {
        const site = this.#siteOf(miss);
        return site && services.features.has("mutations") ? await adjustmentsOf(miss, site, output) : [];
      },
      onResult: (candidate, result) => {
        const site = this.#siteOf(candidate);
        this.#report(site ? describeSite(site) : listed(pathsOf(candidate.edits)), search.tested, {
          candidate,
          result,
        });
      },
    }, red);
    schedule.add(await writer.stepsFor(this.#sites, reportOn(red, diagnosis), quotedTests(diagnosis)));

    const proposed = [...proposal ?? []].flatMap(([path, text]) =>
      editsBetween(path, this.#source.linesOf(path), text.split("\n"))
    );
    const first: Candidate[] = proposed.length ? [{ edits: proposed, origin: "reply", chance: 1 }] : [];
    try {
      return { found: await search.run(first).catch(unlessNoMoreRuns), search };
    } finally {
      writer.reportUsage();
      state.candidates += search.tested;
      if (signal.aborted) turn.emit("notice", { message: describeMiss(search.tested, [...this.#visited]) });
    }
  }

  async #reportMiss(
    request: RepairRequest,
    { tested, partial }: RepairSearch,
    guess: string | undefined,
  ): Promise<ParsedReply> {
    const { turn, deps: { verifier } } = this;
    const { red, text: prompt } = request;
    // Nonsense often makes some tests pass, so it counts only if they are the ones that the user asked about.
    const asked = mentionedAmong(failureNames(red.output), prompt);
    const isProgress = !guess && !!partial && partial.doubt !== BY_TRIAL && asked.length > 0 &&
      !failureNames(partial.run.output).some((name) => asked.includes(name));
    const best = isProgress ? "The best fixes only some of the tests." : guess && `${guess}\nIt was not applied.`;
    const text = describeMiss(tested, [...this.#visited], best);
    if (!turn.state.steering.length) verifier.stopRetrying();
    if (!isProgress) reportCheck(turn, { state: "red", command: red.command });
    return this.#say(request, text, isProgress ? await this.#callsFor(partial.edits) : []);
  }

  #say({ proposal }: RepairRequest, text: string, calls: RawCall[] = []): ParsedReply {
    this.turn.emit("message.delta", { text: proposal ? `\n\n${text}` : text });
    return searchReply(text, calls);
  }

  async #callsFor(edits: readonly Edit[]): Promise<RawCall[]> {
    const { resolver, clock } = this.services;
    await waitForNextSecond(pathsOf(edits).map((path) => statIfExists(resolver.resolve(path))?.mtime), clock.sleep);
    return callsFor(edits, this.#source.linesOf);
  }

  #siteOf({ edits: [edit] }: Pick<Candidate, "edits">): Site | undefined {
    return this.#sites.find(({ path, range: [first, last] }) =>
      path === edit?.path && first <= edit.start + 1 && edit.start <= last
    );
  }

  #report(site: string, tested: number, judged?: { candidate: Candidate; result: string }): void {
    this.#visited.add(site);
    const { edits = [], origin } = judged?.candidate ?? {};
    const candidate = judged && origin && {
      origin,
      line: (edits[0]?.start ?? 0) + 1,
      code: oneLine(edits.flatMap(({ lines }) => lines).join("\n"), 200),
      result: judged.result,
    };
    this.turn.emit("search.progress", { site, tested, candidate });
  }
}

/** One case of each of a few failing tests, because they may have different bugs. Those in the request come first. */
function testsToRunFirst(prompt: string, output: string): string[] {
  // Go also names the parent of a failing subtest.
  const names = failureNames(output).filter((name, _, all) => !all.some((other) => other.startsWith(`${name}/`)));
  const ordered = new Set([...mentionedAmong(names, prompt), ...names]);
  return [...Map.groupBy(ordered, testOf).values()].slice(0, MAX_FIRST_TESTS).map(([first]) => first!);
}

function mentionedAmong(failures: readonly string[], prompt: string): string[] {
  const others = outsideRequest(failures, failures, { prompt, changed: [] });
  return failures.filter((name) => !others.includes(name));
}

function unlessNoMoreRuns(error: unknown): undefined {
  if (!(error instanceof NoMoreRuns)) throw error;
}

/** The failure that is left in `run`, without the coverage of the tests that it has fixed. */
function narrowedTo({ output }: CheckRun, { failure: { coverage } }: Diagnosis): Diagnosis["failure"] {
  const names = failureNames(output).join("\n");
  const left = coverage?.filter(({ test, passed }) => passed || names.includes(test.split("::").at(-1)!));
  return { output, coverage: left?.some(({ passed }) => !passed) ? left : coverage };
}
