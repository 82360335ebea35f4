import { basename, dirname, isWithin, relative, resolve } from "../../platform/paths.ts";
import { quoteWord } from "../../util/text.ts";
import { denoTests, nodeTests, packageScript } from "./detect_javascript.ts";
import { cargoTests, goTests, gradleTests, makeTarget, mavenTests, otherTests, testScript } from "./detect_others.ts";
import { isPythonProject, pythonTests } from "./detect_python.ts";
import { ProjectFolder } from "./project_folder.ts";

/** `directory` is relative to the project. */
export interface Detected {
  directory: string;
  command: string;
}

interface Detector {
  detect: (folder: ProjectFolder) => string | undefined;
  /** Test files alone do not make a folder a package if it lies within a folder that passes this. */
  yieldsTo?: (parent: ProjectFolder) => boolean;
}

interface Language {
  /** Matches the names of its source files and manifests. */
  files: RegExp;
  /** The first that finds a command decides. */
  detectors: readonly Detector[];
}

const SCRIPTED: readonly Detector[] = [{ detect: makeTarget }, { detect: testScript }];
const BARE_NODE: Detector = {
  detect: nodeTests,
  yieldsTo: (parent) => Boolean(packageScript(parent) ?? denoTests(parent)),
};

const LANGUAGES: readonly Language[] = [
  {
    files: /\.([cm]?[jt]sx?|vue|svelte)$|^(package(-lock)?|deno|tsconfig)\.jsonc?$/i,
    detectors: [{ detect: packageScript }, { detect: denoTests }, BARE_NODE],
  },
  {
    files: /\.pyi?$|^(pyproject\.toml|requirements.*\.txt)$/i,
    detectors: [{ detect: pythonTests, yieldsTo: isPythonProject }],
  },
  { files: /\.go$|^go\.(mod|sum)$/i, detectors: [{ detect: goTests }] },
  { files: /\.rs$|^Cargo\.(toml|lock)$/i, detectors: [{ detect: cargoTests }] },
  {
    files: /\.(java|kts?|scala|groovy|gradle)$|^pom\.xml$/i,
    detectors: [{ detect: mavenTests }, { detect: gradleTests }],
  },
  { files: /\.(exs?|swift|rb|php)$/i, detectors: [{ detect: otherTests }] },
];
/** These have no test runner of their own. */
const BUILT_BY_SCRIPT = /\.([ch](c|pp|xx)?|(ba)?sh|mk)$|^(GNU)?makefile$/i;

const MANIFESTS = ["package.json", "deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml"];
const TEST_FOLDER = /^(tests?|__tests__|spec)$/;

/**
 * The test commands of every package and language that these files belong to, and then those of the workspaces
 * around them. `changed` is relative to `root`, and nothing above that is read.
 */
export function detectChecks(root: string, changed: readonly string[]): Detected[] {
  const top = resolve(root);
  const files = changed.map((file) => resolve(top, file)).filter((file) => file !== top && isWithin(top, file));
  const finder = new CheckDetector(top);
  const packages = distinct(files.flatMap((file) => finder.forFile(file)));
  const places = packages.map(({ directory }) => resolve(top, directory));
  const folders = [...new Set(files.map((file) => dirname(file)))].flatMap((path) =>
    new ProjectFolder(top, path).lineage()
  );
  const above = new Map(folders.map((folder) => [folder.path, folder]));
  const workspaces = [...above.values()].flatMap(workspacesAt);
  // Changes in several packages may meet only in the tests of a folder that holds them all.
  const shared = new Set(places).size < 2 ? undefined : [...above.values()]
    .filter(({ path }) => places.every((place) => isWithin(path, place)))
    .map((folder) => finder.allIn(folder).slice(0, 1)).find((found) => found.length);
  const isCovered = ({ directory, command }: Detected): boolean =>
    workspaces.some(({ folder, covers }) => isWithin(folder.path, resolve(top, directory)) && covers?.test(command));
  return distinct([
    ...[...packages, ...shared ?? []].filter((check) => !isCovered(check)),
    ...workspaces.map(({ folder, command }) => at(folder, command)),
  ]);
}

/** Finds test commands, reading each folder once per detector however many files have changed in it. */
class CheckDetector {
  readonly #found = new Map<Detector, Map<string, string | undefined>>();

  constructor(private readonly top: string) {}

  /** The nearest tests of any kind, and the nearest in the file's own language. */
  forFile(file: string): Detected[] {
    const name = basename(file);
    const lineage = new ProjectFolder(this.top, dirname(file)).lineage();
    const own = BUILT_BY_SCRIPT.test(name) ? SCRIPTED : LANGUAGES.find(({ files }) => files.test(name))?.detectors;
    const nearest = lineage.find((folder) => this.allIn(folder).length);
    if (!nearest) return [];
    // Data and templates may belong to any of the folder's languages.
    if (!own) return this.allIn(nearest);
    const [fitting] = this.#first(nearest, own.filter((detector) => detector !== BARE_NODE));
    if (fitting) return [fitting];
    // A project's own script knows best how its tests are run.
    const scripted = this.#first(nearest, SCRIPTED);
    if (scripted.length) return scripted;
    const home = lineage.find((folder) => this.#first(folder, own).length);
    return [...home === nearest ? [] : this.allIn(nearest), ...home ? this.#first(home, own) : []];
  }

  /** One command for each language, or else the folder's script. */
  allIn(folder: ProjectFolder): Detected[] {
    const scripted = this.#first(folder, SCRIPTED);
    const byLanguage = LANGUAGES.flatMap(({ detectors }) =>
      this.#first(folder, detectors.filter((detector) => detector !== BARE_NODE || !scripted.length))
    );
    return byLanguage.length ? byLanguage : scripted;
  }

  #first(folder: ProjectFolder, detectors: readonly Detector[]): Detected[] {
    for (const detector of detectors) {
      const found = this.#found.get(detector) ?? new Map<string, string | undefined>();
      this.#found.set(detector, found);
      if (!found.has(folder.path)) found.set(folder.path, detectIn(folder, detector));
      const command = found.get(folder.path);
      if (command) return [at(folder, command)];
    }
    return [];
  }
}

function detectIn(folder: ProjectFolder, { detect, yieldsTo }: Detector): string | undefined {
  const command = detect(folder);
  const [, ...above] = folder.lineage();
  if (!command || !above.length || folder.has(...MANIFESTS)) return command;
  // A folder of tests belongs to the package that holds it.
  const isOfTests = [folder, ...above.slice(0, -1)].some(({ path }) => TEST_FOLDER.test(basename(path)));
  return isOfTests || (yieldsTo && above.some(yieldsTo)) ? undefined : command;
}

function at({ root, path }: ProjectFolder, command: string): Detected {
  return { directory: relative(root, path) || ".", command };
}

function distinct(checks: readonly Detected[]): Detected[] {
  return [...new Map(checks.map((check) => [`${check.directory}\0${check.command}`, check])).values()];
}

interface WorkspaceKind {
  isRoot(folder: ProjectFolder): boolean;
  command(folder: ProjectFolder): string | undefined;
  /** Matches the members' commands that the root's command is sure to include. */
  covers?: RegExp;
}

const WORKSPACE_KINDS: readonly WorkspaceKind[] = [
  {
    isRoot: (folder) =>
      folder.has("pnpm-workspace.yaml", "lerna.json", "nx.json", "turbo.json") ||
      /"workspaces"\s*:/.test(folder.text("package.json")),
    command: (folder) => packageScript(folder) ?? makeTarget(folder),
  },
  {
    isRoot: (folder) => /"workspace"\s*:/.test(folder.text("deno.json") + folder.text("deno.jsonc")),
    command: denoTests,
  },
  { isRoot: (folder) => /^\[tool\.uv\.workspace\]/m.test(folder.text("pyproject.toml")), command: pythonTests },
  {
    isRoot: (folder) => /^\[workspace[\].]/m.test(folder.text("Cargo.toml")) && !excludesCrates(folder),
    command: () => "cargo test -q --workspace",
    covers: /^cargo test -q$/,
  },
  { isRoot: excludesCrates, command: () => "cargo test -q --workspace" },
  { isRoot: (folder) => folder.has("go.work"), command: goModules },
  { isRoot: (folder) => folder.text("pom.xml").includes("<module>"), command: mavenTests, covers: /\bmvnw?'? -q/ },
  {
    isRoot: (folder) => /^\s*include\b/m.test(folder.text("settings.gradle") + folder.text("settings.gradle.kts")),
    command: gradleTests,
    covers: /\bgradlew?'? test/,
  },
  { isRoot: (folder) => folder.text("mix.exs").includes("apps_path:"), command: () => "mix test" },
];

/** The tests of the workspaces whose root is this folder. A change to one member can break any other. */
function workspacesAt(folder: ProjectFolder): { folder: ProjectFolder; command: string; covers?: RegExp }[] {
  return WORKSPACE_KINDS.filter(({ isRoot }) => isRoot(folder)).flatMap((kind) => {
    const command = kind.command(folder);
    return command ? [{ folder, command, covers: kind.covers }] : [];
  });
}

function excludesCrates(folder: ProjectFolder): boolean {
  return /^\[workspace\][^]*^exclude\b/m.test(folder.text("Cargo.toml"));
}

/** `./...` does not reach into the modules of a Go workspace. */
function goModules(folder: ProjectFolder): string | undefined {
  const modules = [...folder.text("go.work").matchAll(/^(?:use)?[ \t]*(\.(?:\/\S*)?)[ \t]*(?:\/\/.*)?$/gm)];
  const patterns = modules.map(([, path = ""]) => quoteWord(`${path.replace(/\/$/, "")}/...`));
  return patterns.length ? `go test ${patterns.join(" ")}` : undefined;
}
