export interface Options {
  operands: string[];
  /** Whether any of the options, such as `"-r --recursive"`, was given. */
  has(names: string): boolean;
  values(names: string): string[];
}

/**
 * Splits arguments as getopt does: clusters, `--name=value`, shortened long names, `--`.
 * `valued` lists the options that take a value. With `leading`, options end at the first operand.
 */
export function parseOptions(args: readonly string[], valued = "", leading = false): Options {
  const given: { name: string; value?: string }[] = [];
  let operands: string[] = [];
  const takesValue = valued.split(" ");
  for (let i = 0; i < args.length; i++) {
    const arg = args[i] ?? "";
    const isOperand = arg === "-" || !arg.startsWith("-");
    if (arg === "--" || (isOperand && leading)) {
      operands = operands.concat(args.slice(isOperand ? i : i + 1));
      break;
    }
    if (isOperand) {
      operands.push(arg);
    } else if (arg.startsWith("--")) {
      const [name = "", ...value] = arg.split("=");
      if (value.length > 0) given.push({ name, value: value.join("=") });
      else given.push({ name, value: takesValue.includes(name) ? args[++i] : undefined });
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = `-${arg[at]}`;
        const value = takesValue.includes(name) ? arg.slice(at + 1) || args[++i] || "" : undefined;
        given.push({ name, value });
        if (value !== undefined) break;
      }
    }
  }
  const named = (names: string): typeof given => {
    const wanted = names.split(" ");
    return given.filter(({ name }) => wanted.some((full) => name.length > 2 ? full.startsWith(name) : full === name));
  };
  return {
    operands,
    has: (names) => named(names).length > 0,
    values: (names) => named(names).flatMap(({ value }) => value ?? []),
  };
}

/** The global options of git that take a value. */
export const GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env";

/** Returns git's subcommand and its arguments, without the global options. */
export function gitSubcommand(args: readonly string[]): string[] {
  return parseOptions(args, GIT_OPTIONS, true).operands;
}

/** Whether `name` is in a space-separated list. */
export function isOneOf(name: string, names: string): boolean {
  return names.split(/\s+/).includes(name);
}

/** Looks up a program in a table whose keys are space-separated lists. */
export function lookUp<T>(table: Readonly<Record<string, T>>, program: string): T | undefined {
  const key = Object.keys(table).find((names) => names.includes(program) && isOneOf(program, names));
  return key === undefined ? undefined : table[key];
}
