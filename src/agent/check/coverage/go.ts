import { dirname, fromSystem, join } from "../../../platform/paths.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import type { TraceRecord } from "./records.ts";
import trace from "./scripts/trace_go.sh" with { type: "text" };
import { joinSet, type Tracer } from "./tracer.ts";

export const go: Tracer = {
  recognises: (_command, output) => /^ *--- FAIL: /m.test(output),

  setUp: ({ folder, env, plan }) => ({
    files: {
      "trace_go.sh": trace,
      "failing.txt": plan.failures.map((name) => `${name.split("/")[0]}\n`).join(""),
    },
    variables: {
      GOFLAGS: joinSet(" ", env.GOFLAGS, `-vet=off -coverpkg=./... "-exec=sh '${join(folder, "trace_go.sh")}'"`),
      KOLK_MAX_FAILING: String(plan.maxFailing),
      KOLK_MAX_PASSING: String(plan.maxPassing),
      KOLK_PASSING_SECONDS: String(plan.passingSeconds),
    },
  }),
};

/** Reads a coverage profile, above which the script has put the verdict, the test's name and the package's folder. */
export function readProfile(text: string): TraceRecord {
  const [verdict, test = "", folder = "", ...blocks] = text.split("\n");
  const module = moduleAround(fromSystem(folder));
  const executed: Record<string, number[]> = {};
  for (const block of blocks) {
    const [, file, first, end] = /^(.+):(\d{1,6})\.\d+,(\d{1,6})\.\d+ [1-9]\d* \d+$/.exec(block) ?? [];
    if (!module || !file?.startsWith(`${module.name}/`)) continue;
    const lines = executed[join(module.folder, file.slice(module.name.length + 1))] ??= [];
    for (let line = Number(first); line <= Number(end); line++) lines.push(line);
  }
  return { id: "", kind: "test", test, passed: verdict === "pass", steps: [executed] };
}

function moduleAround(folder: string): { folder: string; name: string } | undefined {
  const name = /^module\s+"?([^\s"]+)/m.exec(tryOrUndefined(() => Deno.readTextFileSync(join(folder, "go.mod"))) ?? "")
    ?.[1];
  if (name) return { folder, name };
  return dirname(folder) === folder ? undefined : moduleAround(dirname(folder));
}
