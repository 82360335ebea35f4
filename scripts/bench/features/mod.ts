// Each feature through each interface, at a usual size and at ten times that.
import { join } from "node:path";
import { run } from "../../build/programs.ts";
import type { Benchmark, Target } from "../benchmark.ts";
import { MODEL, startModel } from "../model_server.ts";
import { median } from "../sampling.ts";
import { environment, prepareFolder, writeFiles } from "../turn.ts";
import type { Reply } from "../wires.ts";
import { type Feature, FEATURES, PROJECT_FILES, projectFiles } from "./features.ts";
import { INTERFACES, runOnce, type Subject } from "./interfaces.ts";

const SCALES = [1, 10] as const;
const PATIENCE_MS = 200;
/** The window is so large that nothing is compacted, and no quota makes a long turn wait. */
const SETTINGS = {
  models: { options: { [MODEL]: { num_ctx: 4_000_000, size: "medium" } } },
  security: { rateLimits: { enabled: false } },
  agent: { maxToolIterations: 1000 },
  diagnostics: false,
};

export const features: Benchmark = async ({ agents: [kolk], runs, scratch }) => {
  let script: Reply[] = [];
  await using model = startModel(() => Promise.resolve(script.shift() ?? { text: "Done." }));
  const home = join(scratch, "home");
  const { command: [binary = ""] = [], env } = kolk?.launch({ home, baseUrl: model.baseUrl, prompt: "" }) ?? {};
  await prepareFolder(scratch, { "README.md": "" });
  await writeFiles(home, { ".kolk/settings.json": JSON.stringify(SETTINGS) });
  const flags = ["--base-url", model.baseUrl, "-m", MODEL, "-P", "full-auto"];

  const subjects = new Map<string, Subject>();
  /** A new project gets one untimed turn, because its first snapshot is taken only once. */
  async function subjectFor({ name, inProject, files }: Feature, scale: number): Promise<Subject> {
    const key = `${inProject ? "project" : name} ${scale}`;
    const known = subjects.get(key);
    if (known) return known;
    const folder = join(scratch, `${subjects.size}`);
    await prepareFolder(
      folder,
      inProject ? projectFiles(PROJECT_FILES * scale) : files?.(scale) ?? { "README.md": "" },
    );
    const subject = { binary, flags, cwd: join(folder, "project"), env: { ...environment(scratch), ...env } };
    script = [{ tool: "bash", args: { command: "touch -c absent" } }];
    await runOnce(subject, "Go");
    subjects.set(key, subject);
    return subject;
  }

  async function measure(feature: Feature, scale: number, time: typeof INTERFACES.server): Promise<number> {
    const subject = await subjectFor(feature, scale);
    const taken: number[] = [];
    while (taken.length < runs) {
      if (!feature.inProject) await run("sh", ["-c", "git checkout -q . && git clean -fdq"], { cwd: subject.cwd });
      script = feature.before?.(scale) ?? [];
      const session = feature.before && await runOnce(subject, "Go");
      script = feature.replies?.(scale) ?? [];
      taken.push(await time({ ...subject, session }, feature));
      model.requests.length = 0;
    }
    return median(taken);
  }

  const table = [["usual / ten times, ms", ...Object.keys(INTERFACES)]];
  const targets: Target[] = [];
  for (const feature of FEATURES) {
    const pairs: ([number, number] | undefined)[] = [];
    for (const time of Object.values(INTERFACES)) {
      const applies = !feature.withoutEnter || time === INTERFACES["full screen"];
      pairs.push(
        applies ? [await measure(feature, SCALES[0], time), await measure(feature, SCALES[1], time)] : undefined,
      );
    }
    table.push([feature.name, ...pairs.map((pair) => pair?.map((ms) => ms.toFixed(0)).join(" / ") ?? "")]);
    const worst = (ratio: (usual: number, large: number) => number): number =>
      Math.max(...pairs.map((pair) => pair ? ratio(...pair) : 0));
    targets.push(
      { label: `${feature.name} / ${PATIENCE_MS} ms`, ratio: worst((usual) => usual / PATIENCE_MS), limit: 1 },
      { label: `${feature.name}, large / usual`, ratio: worst((usual, large) => large / usual), limit: SCALES[1] },
    );
  }
  return { title: `What a person waits for: medians of ${runs} runs`, table, targets };
};
