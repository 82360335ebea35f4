import type { Problem, Source } from "./checker.ts";
import { feed } from "./program.ts";

/** After such a line may come an archive or another language, which the shell never reads. */
const HANDS_OVER = /^(exit\b|["':; ]*exec +["']? ?[^\s\d<>&{])/;

/** What the bash 3.2 of macOS cannot read, although the script may be meant for a later one. */
const NEWER_THAN_APPLES = /;;?&|\|&|&>>|\bcoproc\b|\[\[ (! )?-v |\{\w+\}[<>]|\$\(\s*case\b/;

/** Bash judges `sh` scripts too: it reads all that they may hold, and on many systems it is `sh`. */
export async function shellProblem(source: Source): Promise<Problem | undefined> {
  const { text } = source;
  if (Deno.build.os === "darwin" && NEWER_THAN_APPLES.test(text)) return undefined;
  // An alias can stand for a keyword, and zsh's files are often named `.sh`.
  if (/\bexpand_aliases\b|\bZSH_VERSION\b|^(#compdef|autoload|setopt|zstyle|emulate) /m.test(text)) return undefined;
  // With -n the script's own `shopt -s extglob` is not run.
  const output = await feed("bash", ["--noprofile", "--norc", "-O", "extglob", "-n"], source);
  const [, line, message] = /: line (\d+): (?!warning)(.+)/.exec(output?.stderr ?? "") ?? [];
  if (!message) return undefined;
  const before = text.split("\n").slice(0, Number(line) - 1);
  const atEnd = message.includes("end of file");
  if (!atEnd && before.some((code) => HANDS_OVER.test(code))) return undefined;
  return { line: Number(line), message: message.replace(/^syntax error:? (?=unexpected)/, "") };
}
