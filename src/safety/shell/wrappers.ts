import { escapeGlob, unescapeGlob } from "../glob.ts";
import { UNKNOWN } from "./command_line.ts";
import { isOneOf, lookUp, parseOptions } from "./options.ts";

/** What a wrapper such as `sudo`, `xargs` or `sh -c` runs. */
export type Wrapped =
  | { kind: "command"; words: readonly string[]; folder?: string }
  | { kind: "script"; text: string; args?: readonly string[] }
  | { kind: "script file"; path: string; args: readonly string[] };

interface Wrapper {
  /** The options that take a value. */
  valued?: string;
  /** How many operands come before the command. */
  skips?: number;
  /** The options that set the working directory. */
  folder?: string;
  /** The options that take a command line. */
  script?: string;
}

const WRAPPERS: Readonly<Record<string, Wrapper>> = {
  "builtin command nohup setsid busybox toybox unbuffer chronic": {},
  "env": { valued: "-u --unset -a --argv0 -P", folder: "-C --chdir", script: "-S --split-string" },
  "sudo doas pkexec run0": {
    valued: "-u --user -g --group -p --prompt -C -R -T -U -r -t --host",
    folder: "-D --chdir",
  },
  "exec": { valued: "-a" },
  "nice": { valued: "-n --adjustment" },
  "ionice": { valued: "-c --class -n --classdata" },
  "time": { valued: "-f --format -o --output" },
  "stdbuf": { valued: "-i -o -e" },
  "caffeinate": { valued: "-t -w" },
  "strace ltrace": { valued: "-e -o -p -s -u -E -P" },
  "timeout gtimeout": { valued: "-s --signal -k --kill-after", skips: 1 },
  "taskset chrt chroot": { skips: 1 },
  "flock": { valued: "-w --timeout -E", skips: 1, script: "-c --command" },
};

const SHELLS = "sh bash dash ash zsh ksh mksh fish csh tcsh";
export const STANDARD_INPUT = "/dev/stdin";

/** `input` is what the program reads on its standard input. */
export function unwrap(program: string, args: readonly string[], input: string): Wrapped | undefined {
  if (isOneOf(program, SHELLS)) return unwrapShell(args);
  if (program === "xargs") return unwrapXargs(args, input);
  if (program === "eval") return script(args[0] === "--" ? args.slice(1) : args);
  if (program === "trap") return script(parseOptions(args, "", true).operands.slice(0, -1).slice(0, 1));
  if (program === "watch") return script(parseOptions(args, "-n --interval", true).operands);
  if (program === "alias") return script(args.map((arg) => `${arg.replace(/^[^=]*=?/, "")}\n`));
  if (isOneOf(program, "source .")) return { kind: "script file", path: args[0] ?? "", args: args.slice(1) };
  if (isOneOf(program, "su runuser script")) {
    const given = parseOptions(args, "-c --command").values("-c --command");
    return given.length > 0 ? script(given) : unwrapShell([]);
  }
  const wrapper = lookUp(WRAPPERS, program);
  return wrapper && unwrapWith(program, wrapper, args);
}

function script(words: readonly string[]): Wrapped {
  return { kind: "script", text: unescapeGlob(words.join(" ")) };
}

function unwrapWith(program: string, wrapper: Wrapper, args: readonly string[]): Wrapped | undefined {
  const { valued = "", skips = 0, folder = "", script: scriptOptions = "" } = wrapper;
  const options = parseOptions(args, `${valued} ${folder} ${scriptOptions}`, true);
  if (program === "command" && options.has("-v -V")) return undefined;
  const words = options.operands.slice(options.operands[0] === "-" ? 1 : skips);
  if (isOneOf(words[0] ?? "-", scriptOptions)) return script(words.slice(1));
  if (options.has(scriptOptions)) return script([...options.values(scriptOptions), ...words]);
  if (words.length > 0) return { kind: "command", words, folder: options.values(folder).at(-1) };
  return program === "sudo" && options.has("-s -i --shell --login") ? unwrapShell([]) : undefined;
}

function unwrapShell(args: readonly string[]): Wrapped | undefined {
  const dashed = args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, "-"));
  const options = parseOptions(dashed, "-o -O --rcfile --init-file", true);
  const [first, ...rest] = options.operands;
  if (options.has("--version --help")) return undefined;
  if (options.has("-c")) return { kind: "script", text: unescapeGlob(first ?? UNKNOWN), args: rest };
  if (options.has("-s")) return { kind: "script file", path: STANDARD_INPUT, args: options.operands };
  return { kind: "script file", path: first === undefined || first === "-" ? STANDARD_INPUT : first, args: rest };
}

function unwrapXargs(args: readonly string[], input: string): Wrapped | undefined {
  const valued = "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars";
  const options = parseOptions(args, valued, true);
  if (options.operands.length === 0) return undefined;
  const items = options.has("-a --arg-file") ? [UNKNOWN] : escapeGlob(input).match(/\S+/g) ?? [];
  const marker = options.values("-I -J --replace")[0] ?? (options.has("-i --replace") ? "{}" : undefined);
  const words = marker ? fillIn(options.operands, marker, items) : [...options.operands, ...items];
  return { kind: "command", words };
}

/** Replaces `marker` with all the items if it is a whole word, and otherwise with the first as an example. */
export function fillIn(words: readonly string[], marker: string, items: readonly string[]): string[] {
  return words.flatMap((word) => word === marker ? items : word.replaceAll(marker, () => items[0] ?? UNKNOWN));
}
