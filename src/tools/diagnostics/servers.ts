// The language servers that kolk knows, and how to find an installed one.
import type { Environment } from "../../platform/environment.ts";
import { mayExist } from "../../platform/files.ts";
import { dirname, extname, isWithin, join, relative } from "../../platform/paths.ts";
import { findProgram, programAt } from "../../platform/programs.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import { quoteWord } from "../../util/text.ts";

export interface ServerKind {
  program: string;
  args: readonly string[];
  /** The protocol's name for the language of each extension. */
  languages: Readonly<Record<string, string>>;
  /** The files that mark the root of a package. */
  markers: readonly string[];
  /** These settings and variables keep it from downloading anything, and from building the project. */
  options?: object;
  variables?: Environment;
  /** It publishes nothing while a file stays free of errors, so it is asked through a command of its own. */
  wrapsTsserver?: boolean;
  /** It answers with no errors until it reports that it has loaded the project. */
  reportsStatus?: boolean;
  fits?(root: string, program: string, env: Environment): boolean;
}

export interface FoundServer {
  kind: ServerKind;
  /** The command line that starts it. */
  command: string;
  root: string;
}

const SCRIPTS = {
  ".ts": "typescript",
  ".mts": "typescript",
  ".cts": "typescript",
  ".tsx": "typescriptreact",
  ".js": "javascript",
  ".mjs": "javascript",
  ".cjs": "javascript",
  ".jsx": "javascriptreact",
};
const DENO_MARKERS = ["deno.json", "deno.jsonc"];
const TYPESCRIPT = { languages: SCRIPTS, markers: ["tsconfig.json", "jsconfig.json", "package.json", ...DENO_MARKERS] };
const PYTHON = {
  languages: { ".py": "python", ".pyi": "python" },
  markers: ["pyproject.toml", "pyrightconfig.json", "setup.py", "setup.cfg"],
};
const isForNode = (root: string): boolean => !DENO_MARKERS.some((name) => mayExist(join(root, name)));

/** For each file, the first one that is installed is used. */
const SERVERS: readonly ServerKind[] = [
  {
    ...TYPESCRIPT,
    program: "tsc",
    args: ["--lsp", "--stdio"],
    options: { disableAutomaticTypeAcquisition: true },
    fits: (root, program) => isForNode(root) && hasOwnServer(program),
  },
  {
    ...TYPESCRIPT,
    program: "typescript-language-server",
    args: ["--stdio"],
    options: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
    wrapsTsserver: true,
    fits: isForNode,
  },
  { ...PYTHON, program: "pyright-langserver", args: ["--stdio"], variables: { PYRIGHT_PYTHON_IGNORE_WARNINGS: "1" } },
  { ...PYTHON, program: "basedpyright-langserver", args: ["--stdio"] },
  { ...PYTHON, program: "ruff", args: ["server"] },
  {
    program: "gopls",
    args: [],
    languages: { ".go": "go" },
    markers: ["go.mod"],
    options: { diagnosticsDelay: "0s" },
    variables: { GOPROXY: "off", GOTOOLCHAIN: "local" },
  },
  {
    program: "rust-analyzer",
    args: [],
    languages: { ".rs": "rust" },
    markers: ["Cargo.toml"],
    options: {
      checkOnSave: false,
      cachePriming: { enable: false },
      cargo: { buildScripts: { enable: false } },
      procMacro: { enable: false },
    },
    variables: { CARGO_NET_OFFLINE: "true", RUSTUP_AUTO_INSTALL: "0" },
    reportsStatus: true,
    fits: (_, program, env) => !isEmptyRustupProxy(program, env),
  },
  {
    program: "clangd",
    args: ["--background-index=false", "--pch-storage=memory"],
    languages: { ".c": "c", ".h": "cpp", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp" },
    markers: ["compile_commands.json", "compile_flags.txt", ".clangd"],
  },
];

const PROGRAM_FOLDERS = ["node_modules/.bin", ".venv/bin", "venv/bin"];

export function languageOf({ languages }: ServerKind, path: string): string | undefined {
  return languages[extname(path).toLowerCase()];
}

/** Looks in the file's package, in the folders above it, and then on PATH. */
export function findServer(path: string, { root: project, cwd }: Workspace, env: Environment): FoundServer | undefined {
  const folders: string[] = [];
  for (let folder = dirname(path); isWithin(project, folder) && !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
  }
  for (const kind of folders.length ? SERVERS.filter((kind) => languageOf(kind, path)) : []) {
    const root = folders.find((folder) => kind.markers.some((name) => mayExist(join(folder, name)))) ?? project;
    const own = folders.values().flatMap((folder) =>
      PROGRAM_FOLDERS.map((bin) => programAt(join(folder, bin, kind.program)))
    )
      .find(Boolean);
    const program = own ?? findProgram(kind.program, env);
    if (!program || kind.fits?.(root, program, env) === false) continue;
    return { kind, root, command: [own ? quoteWord(relative(cwd, own)) : kind.program, ...kind.args].join(" ") };
  }
  return undefined;
}

/** Returns the Python of the package's virtual environment, without which no import would resolve. */
export function pythonOf(root: string): string | undefined {
  return [".venv", "venv"].map((name) => programAt(join(root, name, "bin", "python"))).find(Boolean);
}

/** From version 7 on, TypeScript's compiler is also its language server. */
function hasOwnServer(program: string): boolean {
  const manifests = ["../typescript/package.json", "../lib/node_modules/typescript/package.json"];
  return manifests.some((manifest) => {
    const text = tryOrUndefined(() => Deno.readTextFileSync(join(dirname(program), manifest))) ?? "";
    return Number(/"version":\s*"(\d+)/.exec(text)?.[1]) >= 7;
  });
}

/** rustup puts a `rust-analyzer` on PATH whether or not that component is installed. */
function isEmptyRustupProxy(program: string, { RUSTUP_HOME, HOME = "" }: Environment): boolean {
  const toolchains = join(RUSTUP_HOME || join(HOME, ".rustup"), "toolchains");
  return programAt(join(dirname(program), "rustup")) !== undefined &&
    !namesIn(toolchains).some((name) => programAt(join(toolchains, name, "bin", "rust-analyzer")));
}
