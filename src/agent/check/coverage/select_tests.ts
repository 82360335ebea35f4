// Makes a check run only some of its tests. Like tracing, this adds variables and leaves the command as it is, so the
// permission that the check has still applies.
import type { Environment } from "../../../platform/environment.ts";
import { makePrivateTemp, removeTemp } from "../../../platform/sandbox/folders.ts";
import { failingPart } from "../failures.ts";
import { breakpointsIn, go, install, joinSet, REPORT_BYTES, type TracePlan, tracerFor } from "./tracers.ts";

/** The variables to add to the command's environment. */
export type Selection = Record<string, string>;

/** Writes the scripts that select tests, and removes them when it closes. */
export class TestSelector {
  readonly #folders: string[] = [];

  constructor(private readonly env: () => Environment) {}

  /** Selects tests that failed in a run, or the files of all that did. Undefined if the runner cannot be told to. */
  select(
    scope: "test" | "file",
    tests: readonly string[],
    { command, output }: { command: string; output: string },
  ): Selection | undefined {
    const env = this.env();
    const tracer = tracerFor(command, output);
    if (tracer === go) {
      const pattern = scope === "test" && goPattern(tests);
      return pattern ? { GOFLAGS: joinSet(" ", env.GOFLAGS, `-vet=off -run=${pattern}`) } : undefined;
    }
    if (!tracer) return undefined;
    const folder = makePrivateTemp(env);
    this.#folders.push(folder);
    const report = failingPart(output, REPORT_BYTES);
    const plan: TracePlan = {
      root: folder,
      only: scope,
      failures: [...tests],
      report,
      breakpoints: breakpointsIn(report),
      isQuick: false,
      maxSteps: 0,
      maxFailing: tests.length,
      maxPassing: scope === "test" ? 0 : Number.MAX_SAFE_INTEGER,
      passingSeconds: 0,
    };
    const variables = install(tracer, { command, folder, env, plan });
    // The run is in a copy of the project, where compiled files do no harm and save time.
    return variables && { ...variables, PYTHONDONTWRITEBYTECODE: "" };
  }

  async close(): Promise<void> {
    await Promise.all(this.#folders.map(removeTemp));
  }
}

/** A subtest's pattern has one part for each level. No flag in GOFLAGS may hold a space. */
function goPattern(tests: readonly string[]): string | undefined {
  const names = tests.flatMap((test) => /^\w+(?:\/[\w.-]+(?=\/|$))*/.exec(test)?.[0] ?? []);
  return names.map((name) => `^${name.replaceAll("/", "$/^")}$`).join("|") || undefined;
}
