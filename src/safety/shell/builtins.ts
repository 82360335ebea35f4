import { basename, dirname } from "../../platform/paths.ts";
import { escapeGlob, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { ANYTHING_BELOW, DOWNLOADED, isKnown, type Scope, type Step, UNKNOWN } from "./command_line.ts";
import { readFind } from "./find.ts";
import { gitSubcommand, isOneOf, parseOptions } from "./options.ts";
import { changeFolder } from "./resolve_path.ts";
import { valueOf } from "./word_expansion.ts";

export const DOWNLOADERS = "curl wget wget2 aria2c http https xh fetch nc ncat";

/** Applies what a step does to the shell itself: its folder and its variables. */
export function applyToScope({ program, args }: Step, input: string, scope: Scope, places: PolicyPaths): void {
  const { variables } = scope;
  const operands = (valued = ""): string[] => parseOptions(args, valued).operands;
  switch (program) {
    case "cd":
    case "pushd":
    case "popd": {
      const [folder = program === "cd" ? valueOf("HOME", { scope, places })[0] : "-"] = operands();
      const next = folder === "-" ? variables.get("OLDPWD")?.[0] : folder;
      variables.set("OLDPWD", [escapeGlob(scope.cwd)]).delete("PWD");
      scope.cwd = changeFolder(scope.cwd, next ?? UNKNOWN);
      break;
    }
    case "unset":
      for (const name of operands()) variables.set(name, []);
      break;
    case "read":
    case "mapfile":
    case "readarray":
    case "getopts": {
      const value = input.includes(ANYTHING_BELOW) ? escapeGlob(input.split("\n")[0] ?? "") : unknownLike(input);
      for (const name of operands("-d -n -N -p -t -u")) variables.set(name, [value]);
      break;
    }
    case "printf":
      if (args[0] === "-v") variables.set(args[1] ?? "", [UNKNOWN]);
      break;
    case "set":
      if (args.includes("--")) variables.set("@", args.slice(args.indexOf("--") + 1));
      break;
    case "shift":
      variables.set("@", variables.get("@")?.slice(Number(args[0] ?? 1)) ?? [UNKNOWN]);
      break;
    case "let":
      scope.open = true;
  }
}

/** Returns what a step prints, for the few programs whose output follows from the command line. */
export function outputOf({ program, args, cwd }: Step, input: string, places: PolicyPaths): string {
  const [first = UNKNOWN] = parseOptions(args).operands;
  if (isOneOf(program, DOWNLOADERS)) return DOWNLOADED;
  if (isOneOf(program, "cd pushd popd true : export set")) return "";
  if (program === "echo") return unescapeGlob(args.slice(/^-[neE]+$/.test(args[0] ?? "") ? 1 : 0).join(" ")) + "\n";
  if (program === "printf") return printed(args.map(unescapeGlob));
  if (program === "tee" || (program === "cat" && args.length === 0)) return input;
  if (program === "pwd") return cwd;
  if (program === "whoami") return places.env.USER ?? basename(places.home);
  if (program === "dirname" && isKnown(first)) return dirname(unescapeGlob(first));
  if (isOneOf(program, "realpath readlink")) return changeFolder(cwd, first);
  if (program === "which" || (program === "command" && args[0] === "-v")) return `${UNKNOWN}/${unescapeGlob(first)}`;
  if (program === "find") return readFind(args, cwd, places).found.map(unescapeGlob).join("\n");
  if (program === "git" && gitSubcommand(args).includes("--show-toplevel")) return places.root;
  return unknownLike(input + args.join(""));
}

/** Text derived from a download counts as downloaded. */
function unknownLike(text: string): string {
  return text.includes(DOWNLOADED) ? DOWNLOADED : UNKNOWN;
}

function printed([format = "", ...values]: string[]): string {
  const text = format.replace(/\\[n0]/g, "\n").replace(/%[sb]/g, () => values.shift() ?? "");
  return /[%\\]/.test(text) ? unknownLike(text + values.join("")) : text + values.join("\n");
}
