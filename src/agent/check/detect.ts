import { basename, dirname, extname, isWithin, relative, resolve } from "../../platform/paths.ts";
import { denoTests, nodeTests, packageScript } from "./detect_javascript.ts";
import { cargoTests, goTests, gradleTests, makeTarget, mavenTests, otherTests, testScript } from "./detect_others.ts";
import { isPythonProject, pythonTests } from "./detect_python.ts";
import { Folder } from "./folder.ts";

interface Detector {
  detect: (folder: Folder) => string | undefined;
  /** Where one folder has tests in two languages, those for the changed files come first. */
  covers?: RegExp;
  /** Test files beside the code make no package of a folder, if it lies within one that passes this. */
  yieldsTo?: (parent: Folder) => boolean;
}

const JAVASCRIPT = /^\.([cm]?[jt]sx?|vue|svelte)$/;
const JVM = /^\.(java|kt|scala|groovy)$/;

const DETECTORS: readonly Detector[] = [
  { detect: packageScript, covers: JAVASCRIPT },
  { detect: denoTests, covers: JAVASCRIPT },
  { detect: pythonTests, covers: /^\.pyi?$/, yieldsTo: isPythonProject },
  { detect: goTests, covers: /^\.go$/ },
  { detect: cargoTests, covers: /^\.rs$/ },
  { detect: mavenTests, covers: JVM },
  { detect: gradleTests, covers: JVM },
  { detect: otherTests, covers: /^\.(exs?|swift|rb|php)$/ },
  { detect: makeTarget },
  { detect: testScript },
  { detect: nodeTests, yieldsTo: (parent) => Boolean(packageScript(parent) ?? denoTests(parent)) },
];

const MANIFESTS = ["package.json", "deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml"];
const TEST_FOLDER = /^(tests?|__tests__|spec)$/;
const MAX_FOLDERS = 200;

/**
 * The test command of the package nearest to the changes: the nearest that holds them all, or else the one with
 * most of them. `changed` and `directory` are relative to `root`, and nothing above it is read.
 */
export function detectCheck(
  root: string,
  changed: readonly string[],
): { directory: string; command: string } | undefined {
  const top = resolve(root);
  const files = changed.map((file) => resolve(top, file)).filter((file) => file !== top && isWithin(top, file));
  if (changed.length > 0 && files.length === 0) return undefined;
  const commands = new Map<string, string | undefined>();
  const commandIn = (folder: Folder) => {
    if (!commands.has(folder.path) && commands.size < MAX_FOLDERS) commands.set(folder.path, detectIn(folder, files));
    return commands.get(folder.path);
  };
  commandIn(new Folder(top, top));
  const nearest = (files.length > 0 ? files.map((file) => dirname(file)) : [top])
    .flatMap((path) => new Folder(top, path).lineage().find(commandIn) ?? []);
  // A change that no package holds, such as a README at the top, has no say.
  const paths = nearest.map(({ path }) => path);
  const holdsAll = (folder: Folder) => paths.every((path) => isWithin(folder.path, path)) && commandIn(folder);
  const chosen = nearest[0]?.lineage().find(holdsAll)?.path ?? mostFrequent(paths);
  const command = chosen && commands.get(chosen);
  return command ? { directory: relative(top, chosen) || ".", command } : undefined;
}

function detectIn(folder: Folder, files: readonly string[]): string | undefined {
  const [, ...above] = folder.lineage();
  const isBare = above.length > 0 && !folder.has(...MANIFESTS);
  // A folder of tests belongs to the package that holds it.
  if (isBare && [folder, ...above.slice(0, -1)].some(({ path }) => TEST_FOLDER.test(basename(path)))) return undefined;
  const extensions = [
    ...new Set(files.filter((file) => isWithin(folder.path, file)).map((file) => extname(file).toLowerCase())),
  ];
  const fits = ({ covers }: Detector) => extensions.some((extension) => covers?.test(extension));
  for (const { detect, yieldsTo } of [...DETECTORS.filter(fits), ...DETECTORS.filter((detector) => !fits(detector))]) {
    const command = detect(folder);
    if (command && !(isBare && yieldsTo && above.some(yieldsTo))) return command;
  }
  return undefined;
}

function mostFrequent(paths: readonly string[]): string | undefined {
  return [...Map.groupBy(paths, (path) => path)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}
