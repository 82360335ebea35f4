import type { Problem, Source } from "./checker.ts";
import { feed } from "./program.ts";

export async function goProblem(source: Source): Promise<Problem | undefined> {
  const output = await feed("gofmt", ["-l"], source);
  const [, line, message] = /^<standard input>:(\d+):\d+: (.+)/.exec(output?.stderr ?? "") ?? [];
  return message ? { line: Number(line), message } : undefined;
}
