import { quoteWord } from "../../util/text.ts";
import { wouldAllow } from "../../safety/offers.ts";
import type { Policy } from "../../safety/policy.ts";
import { readLine } from "../../safety/shell/reader.ts";

/** The way to a package's folder is kolk's own addition, so `bash(npm test)` allows the tests of every package. */
export const CHANGE_DIRECTORY = "bash(cd *)";

/** The fewest exact rules, such as `bash(npm test)`, that let a check run unasked. Empty where no rule would. */
export async function rulesForCheck(command: string, policy: Policy): Promise<string[]> {
  const suffices = (rules: string[]): Promise<boolean> =>
    wouldAllow(
      [CHANGE_DIRECTORY, ...rules].map((rule) => `allow ${rule}`),
      "bash",
      { kind: "command", command },
      policy,
    );
  const steps = readLine(command, policy.places).steps.flatMap(({ spellings: [written] }) => written || []);
  let rules = [...new Set(steps.map((step) => `bash(${step})`))];
  if (!await suffices(rules)) return [];
  for (const rule of [...rules]) {
    const others = rules.filter((other) => other !== rule);
    if (await suffices(others)) rules = others;
  }
  return rules;
}

/** What to add to kolk's command line so that all of these checks run. */
export async function flagsAllowing(commands: readonly string[], policy: Policy): Promise<string> {
  const needed = await Promise.all(commands.map((command) => rulesForCheck(command, policy)));
  if (needed.some((rules) => !rules.length)) return "-P full-auto";
  return [...new Set(needed.flat())].map((rule) => `--allow ${quoteWord(rule)}`).join(" ");
}
