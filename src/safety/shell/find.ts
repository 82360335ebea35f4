import { isWithin } from "../../platform/paths.ts";
import { unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { ANYTHING_BELOW, UNKNOWN } from "./line.ts";
import { locate } from "./locate.ts";
import { fillIn } from "./wrappers.ts";

export interface Find {
  starts: string[];
  /** Its tests and actions. */
  expression: string[];
  /** Words that stand for the paths found. */
  found: string[];
  deletes: boolean;
  /** The commands of `-exec`, with those words in the place of `{}`. */
  commands: string[][];
  /** The files that `-fprint` and its like write. */
  outputs: string[];
}

const NARROWING_TEST = /^-(?:i?(?:path|wholename|regex|lname)|[acm](?:time|min)|newer\w*|size|empty|perm|user|xtype)$/;

export function readFind(args: readonly string[], cwd: string, places: PolicyPaths): Find {
  const rest = args.slice(Math.max(0, args.findIndex((arg) => !/^-(?:[HLPEXdsx]|O\d)$/.test(arg))));
  const firstTest = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const starts = rest.splice(0, firstTest < 0 ? rest.length : firstTest);
  if (starts.length === 0) starts.push(".");
  const commands: string[][] = [];
  const outputs: string[] = [];
  const names: string[] = [];
  let deletes = false;

  for (let i = 0; i < rest.length; i++) {
    const arg = rest[i] ?? "";
    const value = rest[i + 1] ?? "";
    const excludes = /^(?:!|-not)$/.test(rest[i - 1] ?? "");
    if (/^-(?:exec|ok)(?:dir)?$/.test(arg)) {
      const start = ++i;
      while (i < rest.length && rest[i] !== ";" && !(rest[i] === "+" && rest[i - 1] === "{}")) i++;
      commands.push(rest.slice(start, i));
    } else if (arg === "-delete") deletes = true;
    else if (/^-f(?:print[0f]?|ls)$/.test(arg)) outputs.push(value);
    // The tests before `-prune -o` say what is left out, and those after `-delete` come too late.
    else if (arg === "-prune" && /^-or?$/.test(value)) names.length = 0;
    else if (excludes || (deletes && names.length === 0)) continue;
    else if (/^-i?name$/.test(arg)) names.push(unescapeGlob(value));
    else if (NARROWING_TEST.test(arg) || (arg === "-type" && value === "l")) names.push(UNKNOWN);
  }

  // In the project a test narrows the search down to ordinary work. Elsewhere it may still match anything.
  const found = starts.flatMap((start) => {
    const inProject = locate(start, cwd, true, places).every(({ path }) => isWithin(places.root, path));
    return (inProject && names.length > 0 ? names : [ANYTHING_BELOW]).map((name) => `${start}/${name}`);
  });
  const filled = commands.map((words) => fillIn(words, "{}", found));
  return { starts, expression: rest, found, deletes, outputs, commands: filled };
}
