import { basename, dirname } from "../../platform/paths.ts";
import { quoteWord } from "../../util/text.ts";
import type { ProjectFolder } from "./project_folder.ts";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini"];
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/;
const MAX_READ = 30;

export function isPythonProject(folder: ProjectFolder): boolean {
  return folder.has(...MANIFESTS, "manage.py");
}

export function pythonTests(folder: ProjectFolder): string | undefined {
  const isPackage = isPythonProject(folder);
  // The tests of an importable package are run from the folder above it.
  if (!isPackage && folder.has("__init__.py") && folder.path !== folder.root) return undefined;
  const files = isPackage || folder.has("conftest.py") ? folder.find(TEST_FILE, { depth: 4 }) : bareTests(folder);
  if (files.length === 0) return undefined;
  const texts = files.slice(0, MAX_READ).map((file) => folder.text(file));
  const any = (sign: RegExp) => texts.some((text) => sign.test(text));
  const sources = folder.find(/\.py$/, { below: "src", depth: 1 }).length > 0 && !folder.has("src/__init__.py");
  // -B keeps __pycache__ out of the project, and with it bytecode that could outlive a quick edit.
  const python = `${sources ? "PYTHONPATH=src " : ""}${interpreter(folder)} -B`;
  const pytest = `${python} -m pytest -q --tb=short -p no:cacheprovider`;
  if (configuresPytest(folder) || any(/^(import|from) pytest\b/m)) return pytest;
  if (folder.has("manage.py")) return `${python} manage.py test`;
  const hasCases = any(/^class \w+\(.*(TestCase|Test\w*|Base)\b/m);
  const hasFunctions = any(/^((async )?def test|class Test\w*(\(\))?:)/m);
  if (hasCases && !hasFunctions) return `${python} -m unittest${discovery(folder, files)}`;
  const runsItself = (text: string) =>
    hasFunctions ? /^(if __name__|test\w*\(\))/m.test(text) : /\bassert\b/.test(text);
  if (hasCases || files.length > 5 || !texts.every(runsItself)) return hasFunctions ? pytest : undefined;
  // As a module, a script below the top can import the project.
  const target = (file: string) => quoteWord(file.includes("/") ? file.slice(0, -3).replaceAll("/", ".") : file);
  return files.map((file) => `${python} ${file.includes("/") ? "-m " : ""}${target(file)}`).join(" && ");
}

function bareTests(folder: ProjectFolder): string[] {
  const inPackages = folder.find(/^[^/]+\/__init__\.py$/, { depth: 1 }).map((file) => dirname(file));
  const places = [...new Set(["tests", "test", ...inPackages.slice(0, MAX_READ)])];
  return [...folder.find(TEST_FILE), ...places.flatMap((below) => folder.find(TEST_FILE, { below, depth: 3 }))];
}

function configuresPytest(folder: ProjectFolder): boolean {
  return folder.has("pytest.ini", ".pytest.ini", "conftest.py", "tests/conftest.py") ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) => /^\[(tool[.:])?pytest\b/m.test(folder.text(name)));
}

function interpreter(start: ProjectFolder): string {
  for (const folder of start.lineage()) {
    const own = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python", "venv/Scripts/python"].find((name) =>
      folder.isExecutable(name)
    );
    if (own) return quoteWord(start.pathTo(folder, own));
    if (folder.has("uv.lock")) return "uv run python";
    if (folder.has("poetry.lock")) return "poetry run python";
  }
  return "python3";
}

/** Unaided, unittest looks only for `test*.py`, and only in folders that are packages. */
function discovery(folder: ProjectFolder, files: string[]): string {
  const isReached = (place: string): boolean =>
    place === "." || (folder.has(`${place}/__init__.py`) && isReached(dirname(place)));
  const places = [...new Set(files.map((file) => dirname(file)))];
  const start = places.every(isReached) ? "" : ` -s ${quoteWord(places[0]!)}`;
  if (start && places.length > 1) return ` ${files.slice(0, MAX_READ).map(quoteWord).join(" ")}`;
  const pattern = files.every((file) => basename(file).startsWith("test")) ? "" : " -p '*test*.py'";
  return start || pattern ? ` discover${start}${pattern}` : "";
}
