import { failingTests } from "../../context/locate/failure/test_excerpts.ts";
import type { ProjectCode } from "../../context/locate/project_code.ts";
import type { Ranking, TestCoverage, TestFailure } from "../../context/locate/types.ts";
import { fenced } from "../../util/text.ts";
import type { AgentServices } from "../services.ts";
import type { Turn } from "../turn.ts";
import type { CheckRun, CheckRunner } from "./check_runner.ts";

/** What is known about a red check, and where its bug may be. */
export interface Diagnosis {
  failure: TestFailure;
  /** What the user has said about it. */
  hints: string;
  ranking: Ranking;
  /** The code as it was when it was ranked. */
  project: ProjectCode;
  /** Quotations of the first failing tests. */
  tests: { path: string; code: string }[];
}

/** Traces and ranks each red run once. */
export class Diagnoser {
  readonly #known = new Map<CheckRun, Diagnosis>();

  /** `hints` returns the words of the request, and anything else that points to code. */
  constructor(
    private readonly services: AgentServices,
    private readonly deps: { runner(): Promise<CheckRunner>; hints(): string } & Pick<Turn, "signal" | "emit">,
  ) {}

  async diagnose(run: CheckRun): Promise<Diagnosis> {
    const diagnosis = this.#known.get(run) ?? await this.rank({ output: run.output, coverage: await this.#trace(run) });
    this.#known.set(run, diagnosis);
    return diagnosis;
  }

  async rank(failure: TestFailure): Promise<Diagnosis> {
    const locator = this.services.context.codeLocator();
    const hints = this.deps.hints();
    const ranking = await locator.rank({ text: hints, failure, signal: this.deps.signal });
    const project = locator.projectOf(ranking);
    return { failure, hints, ranking, project, tests: await failingTests(project, failure) };
  }

  async #trace({ check, command, output, seconds }: CheckRun): Promise<TestCoverage[] | undefined> {
    const { workspace, shell: { sandbox } } = this.services;
    const { traceTests } = await import("./coverage/trace_tests.ts");
    return await traceTests({
      command,
      output,
      seconds,
      workspace,
      env: await sandbox.environment(),
      run: async (variables, timeout) => {
        this.deps.emit("search.progress", { site: "for the lines that the failing tests run", tested: 0 });
        const again = await (await this.deps.runner()).run(check, { variables, timeout, isBaseline: true });
        return typeof again === "string" ? undefined : { exitCode: again.passed ? 0 : 1, text: again.output };
      },
    });
  }
}

export function quotedTests({ tests }: Diagnosis): string {
  return tests.map(({ code }) => code).join("\n\n");
}

/** A small model blames any test that it is shown as a file. So the failing ones are quoted as what must hold. */
export function failureReport(diagnosis: Diagnosis, failure: string): string {
  const quoted = quotedTests(diagnosis);
  return `${quoted && `This must hold, but it does not:\n${fenced(quoted)}\n`}${failure}`;
}
