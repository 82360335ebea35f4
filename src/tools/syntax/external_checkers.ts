import { captureWithInput } from "../../platform/capture.ts";
import { minimalEnvironment } from "../../platform/environment.ts";
import { delimiter, dirname, isWithin, join, realPath, resolve, rootOf } from "../../platform/paths.ts";
import { foldersOnPath, programAt } from "../../platform/programs.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import type { Problem, Source } from "./checker.ts";

const APPLE_TOOLS = "/Library/Developer/CommandLineTools/usr/bin";

/**
 * Pipes the text to an installed program. The program starts in `/` with almost no environment, so that neither it nor
 * a version manager's shim finds the project's settings or a start-up file.
 */
function runChecker(name: string, args: string[], source: Source) {
  const folders = trustedFolders(source);
  const program = locate(name, folders);
  if (!program) return Promise.resolve(undefined);
  const env = {
    ...minimalEnvironment(source.env),
    PATH: folders.join(delimiter),
    HOME: source.env.HOME ?? "/",
    LC_ALL: "C",
  };
  return captureWithInput(program, args, { input: source.text, cwd: "/", env, signal: source.signal });
}

/** Returns the folders on PATH that the project does not control. */
function trustedFolders({ path, env }: Source): string[] {
  const project = projectOf(realPath(resolve(path)));
  const holdsEverything = project === rootOf(project) || isWithin(project, realPath(env.HOME ?? "/"));
  return foldersOnPath(env).filter((folder) =>
    !folder.includes("/node_modules/") && !exists(join(folder, "../pyvenv.cfg")) &&
    (holdsEverything || !isWithin(project, realPath(folder)))
  );
}

function projectOf(file: string): string {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    if (exists(join(folder, ".git"))) return folder;
  }
  const cwd = resolve();
  return isWithin(cwd, file) ? cwd : dirname(file);
}

function locate(name: string, folders: string[]): string | undefined {
  const found = folders
    // Without Apple's developer tools, this one is a stub that opens an installer.
    .map((folder) =>
      Deno.build.os === "darwin" && name === "python3" && join(folder, name) === "/usr/bin/python3"
        ? APPLE_TOOLS
        : folder
    )
    .flatMap((folder) => programAt(join(folder, name)) ?? []);
  // A shim takes many times as long as the program behind it.
  return found.find((program) => !program.includes("/shims/")) ?? found[0];
}

function exists(path: string): boolean {
  return tryOrUndefined(() => Deno.statSync(path)) !== undefined;
}

// 0x2000 allows `await` at the top level, as notebooks do.
const COMPILE = `
import sys
try:
    compile(sys.stdin.buffer.read().decode(), "<edit>", "exec", 0x2000, True)
except SyntaxError as error:
    print(sys.version_info[1], error.lineno or 0, ascii(error.msg)[1:-1])
`;

/** New syntax by minor version. The project may run on a newer Python than the one installed. */
const NEWER_SYNTAX: readonly [number, RegExp][] = [
  [10, /^\s*(match .*:|case |with \()|\bas \w+,?$/],
  [11, /^\s*except ?\*|[[,:] ?\*\w/],
  [12, /^\s*(type \w+ ?[[=]|(async def|def|class) \w+\[)/],
  [13, /^\s*(type|async def|def|class) \w+\[.*=/],
  [14, /\b(t|rt|tr)["']|^\s*except\*? [\w.]+,/i],
  [15, /^\s*lazy (import|from) |[[({]\*.* for /],
];

export async function pythonProblem(source: Source): Promise<Problem | undefined> {
  // With -I and -S, Python imports none of the project's or the user's modules.
  const output = await runChecker("python3", ["-I", "-S", "-B", "-W", "ignore", "-c", COMPILE], source);
  const [, minor, line, message] = /^(\d+) (\d+) (.+)/.exec(output?.stdout ?? "") ?? [];
  if (!message) return undefined;
  const code = source.text.split("\n")[Number(line) - 1]?.slice(0, 500) ?? "";
  if (mayBeNewer(Number(minor), code, message)) return undefined;
  return { line: Number(line) || undefined, message: message.replace(/\\(['\\])/g, "$1") };
}

function mayBeNewer(minor: number, code: string, message: string): boolean {
  // Since 3.12 a field of an f-string may hold any quote, a backslash or a line break.
  if (minor < 12 && (message.startsWith("f-string") || hasOpenField(code))) return true;
  return NEWER_SYNTAX.some(([since, sign]) => minor < since && sign.test(code));
}

function hasOpenField(code: string): boolean {
  return /\b(?:f|rf|fr)(["'])(?:(?!\1).)*\{(?:(?!\1)[^}])*(?:\1|$)/i.test(code);
}

/** Such a line may be followed by an archive or another language, which the shell never reads. */
const HANDS_OVER = /^(exit\b|["':; ]*exec +["']? ?[^\s\d<>&{])/;

/** The bash 3.2 of macOS cannot parse this syntax, but the script may be meant for a later version. */
const NEWER_THAN_APPLES = /;;?&|\|&|&>>|\bcoproc\b|\[\[ (! )?-v |\{\w+\}[<>]|\$\(\s*case\b/;

/** bash also checks `sh` scripts, because it accepts all their syntax and is `sh` on many systems. */
export async function shellProblem(source: Source): Promise<Problem | undefined> {
  const { text } = source;
  if (Deno.build.os === "darwin" && NEWER_THAN_APPLES.test(text)) return undefined;
  // An alias can stand for a keyword, and zsh's files are often named `.sh`.
  if (/\bexpand_aliases\b|\bZSH_VERSION\b|^(#compdef|autoload|setopt|zstyle|emulate) /m.test(text)) return undefined;
  // With -n the script's own `shopt -s extglob` is not run.
  const output = await runChecker("bash", ["--noprofile", "--norc", "-O", "extglob", "-n"], source);
  const [, line, message] = /: line (\d+): (?!warning)(.+)/.exec(output?.stderr ?? "") ?? [];
  if (!message) return undefined;
  const before = text.split("\n").slice(0, Number(line) - 1);
  const atEnd = message.includes("end of file");
  if (!atEnd && before.some((code) => HANDS_OVER.test(code))) return undefined;
  return { line: Number(line), message: message.replace(/^syntax error:? (?=unexpected)/, "") };
}

export async function goProblem(source: Source): Promise<Problem | undefined> {
  const output = await runChecker("gofmt", ["-l"], source);
  const [, line, message] = /^<standard input>:(\d+):\d+: (.+)/.exec(output?.stderr ?? "") ?? [];
  return message ? { line: Number(line), message } : undefined;
}
