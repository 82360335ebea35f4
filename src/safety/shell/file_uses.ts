import { basename } from "../../platform/paths.ts";
import type { TreeUse } from "../floor/recursive_operations.ts";
import type { PolicyPaths } from "../policy.ts";
import { ANYTHING_BELOW, type Step } from "./command_line.ts";
import { readFind } from "./find.ts";
import { gitSubcommand, isOneOf, lookUp, type Options, parseOptions } from "./options.ts";
import { unwrap } from "./wrappers.ts";

/** What a step does to the path in one word. */
export interface FileUse {
  word: string;
  /** `mention` is a word given to an unknown program, and `link` replaces an entry without following it. */
  use: TreeUse | "mention" | "link";
  recursive: boolean;
  /** Whether the step also reads everything below, except hidden files. */
  descends?: boolean;
  /** The trees that are copied here. With `merges`, a tree's entries are copied instead of the tree itself. */
  copies?: { word: string; merges: boolean }[];
}

type Describe = (args: readonly string[], hasInput?: boolean) => FileUse[];

const uses = (use: FileUse["use"], words: readonly string[], recursive = false): FileUse[] =>
  words.map((word) => ({ word, use, recursive }));

const eachOperand = (use: FileUse["use"], valued = ""): Describe => (args) => {
  const options = parseOptions(args, valued);
  return uses(use, options.operands, options.has("-r -R --recursive"));
};

/** Describes a program that writes to the value of one of the options `names`, and may read any other word. */
const writesTo = (names: string): Describe => (args) => [
  ...uses("write", parseOptions(args, names).values(names)),
  ...mentions(args),
];

/** Describes a program that searches recursively but skips hidden folders by default. */
const searchesFolders = (valued: string): Describe => (args, hasInput) => {
  const options = parseOptions(args, valued);
  if (options.has("--hidden -. -u")) return searches(options, true);
  const searchesHere = !hasInput && searchedFiles(options).length === 0 && !options.has("--version --help");
  return [...searches(options, false), ...uses("read", searchesHere ? ["."] : [])].map((file) => ({
    ...file,
    descends: true,
  }));
};

const SEARCH_VALUES = "-e --regexp -f --file -m -A -B -C --include --exclude --exclude-dir";
const TARGET_FOLDER = "-t --target-directory";

// An option's value is not judged, so an entry may name only options that take a value in each of its programs.
const PROGRAMS: Readonly<Record<string, Describe>> = {
  // These never open a file.
  "echo printf test [ cd pushd ls stat du df tree which type basename dirname realpath readlink tr": () => [],
  "export declare local readonly typeset unset ssh-add": () => [],
  "cat less more nl wc od xxd strings base64": eachOperand("read"),
  "head tail": eachOperand("read", "-n -c"),
  "diff": eachOperand("read", "-x --exclude"),
  "rm unlink rmdir trash trash-put": eachOperand("delete"),
  "rimraf": (args) => uses("delete", parseOptions(args).operands, true),
  "tee shred sponge sqlite3 patch vi vim nvim nano ed ex": eachOperand("write"),
  "touch truncate": (args) => uses("write", parseOptions(args, "-r --reference -d -t -s --size").operands),
  "mkdir mkfifo mknod": eachOperand("write", "-m --mode"),
  "gzip gunzip bzip2 bunzip2 xz unxz zstd": (args) =>
    eachOperand(parseOptions(args).has("-c --stdout -l -t") ? "read" : "write")(args),
  "chmod chown chgrp chattr chflags setfacl": changesMode,
  "mv": (args) => transfer(parseOptions(args, `${TARGET_FOLDER} -S`), "move", true, "link"),
  "ln": (args) => transfer(parseOptions(args, `${TARGET_FOLDER} -S`), "mention", false, "link"),
  "cp install": copies,
  "scp": (args) => {
    const options = parseOptions(args, "-i -F -o -P -J -l -c");
    return transfer(options, "read", options.has("-r"), "write");
  },
  "rsync": synchronises,
  "dd": (args) =>
    args.flatMap((arg) => /^[io]f=/.test(arg) ? uses(arg[0] === "i" ? "read" : "write", [arg.slice(3)]) : []),
  "tar gtar bsdtar": archives,
  "zip 7z 7za": (args) => uses("mention", parseOptions(args, "-x").operands, true),
  "unzip": writesTo("-d"),
  "curl sort cc gcc g++ clang go": writesTo("-o --output --output-dir"),
  "wget": writesTo("-O --output-document -P --directory-prefix -o"),
  "grep egrep fgrep zgrep": (args) => {
    const options = parseOptions(args, `${SEARCH_VALUES} -d --directories`);
    return searches(options, options.has("-r -R --recursive --dereference-recursive") || args.includes("recurse"));
  },
  "rg": searchesFolders(`${SEARCH_VALUES} -g --glob -t --type -T -r --replace`),
  "ag ack": searchesFolders("-m -A -B -C -G --ignore"),
  "sed gsed perl": editsStream,
  "awk gawk mawk": (args) => searches(parseOptions(args, "-f --file -F -v"), false),
  "ssh sftp ssh-copy-id": (args) => mentions(parseOptions(args, "-i -F -o -p -l -J", true).operands.slice(0, 1)),
  "kubectl helm": (args) => mentions(withoutValues(args, "--kubeconfig")),
  "git gh glab hg jj": versionControl,
};

export function fileUsesOf({ program, args, cwd, hasInput }: Step, places: PolicyPaths): FileUse[] {
  if (program === "find") {
    const { found, deletes, outputs } = readFind(args, cwd, places);
    return [...uses("delete", deletes ? found : [], true), ...uses("write", outputs)].map(widenToTree);
  }
  // A wrapped command is a separate step, and is checked there.
  const wrapped = unwrap(program, args, "");
  if (wrapped?.kind === "script file") return uses("read", [wrapped.path]).concat(mentions(wrapped.args));
  if (program === "xargs") return uses("read", parseOptions(args, "-a --arg-file", true).values("-a --arg-file"));
  if (wrapped) return [];
  return (lookUp(PROGRAMS, program) ?? mentions)(args, hasInput).map(widenToTree);
}

function widenToTree(file: FileUse): FileUse {
  const at = file.word.indexOf(ANYTHING_BELOW);
  if (at < 0) return file;
  // Setting the mode of each file that is found is how a careful user avoids `chmod -R`.
  const use = file.use === "chmod" && !file.recursive ? "write" : file.use;
  const startsWord = at === 0 || file.word.slice(0, at).endsWith("/");
  return startsWord ? { word: file.word.slice(0, at), use, recursive: true } : file;
}

/** A path may also be part of a word: `--flag=path`, `-fpath`, `@path`, `file://path`, `path:mount`. */
function mentions(args: readonly string[]): FileUse[] {
  return uses(
    "mention",
    args.filter((arg) => !arg.includes("\n")).flatMap((arg) => {
      if (/^(?!file:)[a-z]+:\/\//i.test(arg)) return [];
      const value = arg.replace(/^(?:[^=/]*=)*(?:-\w(?=\/)|[@<]|file:\/\/)?/, "");
      return [...new Set([arg, value, value.split(":")[0] ?? ""])].filter((word) => !word.startsWith("-"));
    }),
  );
}

function withoutValues(args: readonly string[], names: string): string[] {
  return args.filter((arg, i) => !isOneOf(arg.split("=")[0] ?? "", names) && !isOneOf(args[i - 1] ?? "-", names));
}

function changesMode(args: readonly string[]): FileUse[] {
  const options = parseOptions(args);
  const hasModeOperand = !options.has("--reference -r -w -x");
  // Adding permissions locks nobody out, and a change of owner is reversible.
  const [mode = ""] = hasModeOperand ? options.operands : [];
  const harmless = /^(?:[ugoa]*\+[rwxX]+,?)+$/.test(mode) ||
    !/^(?:[0-7]+|(?:[ugoa]*[-+=][rwxXstugo]*,?)+|)$/.test(mode);
  return uses(
    harmless ? "write" : "chmod",
    options.operands.slice(hasModeOperand ? 1 : 0),
    options.has("-R --recursive"),
  );
}

function copies(args: readonly string[]): FileUse[] {
  const options = parseOptions(args, `${TARGET_FOLDER} -S -m --mode -o --owner -g --group`);
  if (options.has("--directory") || (options.has("-d") && options.operands.length === 1)) {
    return uses("write", options.operands);
  }
  return transfer(options, "read", options.has("-r -R -a --recursive --archive"), "write");
}

/** The last operand may be a folder, so each source's name inside it counts as written too. */
function transfer(
  options: Options,
  from: FileUse["use"],
  recursive: boolean,
  to: FileUse["use"],
  merging = /(?:^|\/)\.\/?$/,
): FileUse[] {
  const sources = [...options.operands];
  const destination = options.values(TARGET_FOLDER)[0] ?? (sources.length > 1 ? sources.pop() : undefined) ?? ".";
  // The name of an entry that is replaced may itself be a link to a system file, as a virtualenv's python is.
  const mayBeFolder = to === "write" || from === "move" || sources.length > 1 || /(?:^|\/)\.{0,2}$/.test(destination);
  const names = sources.map((source) => basename(source)).filter((name) => !name.includes(ANYTHING_BELOW));
  const inside = mayBeFolder && destination !== "/dev/null" ? names.map((name) => `${destination}/${name}`) : [];
  const copies = recursive && to === "write" && !options.has("--no-clobber --ignore-existing -n")
    ? sources.map((word) => ({ word, merges: merging.test(word) || options.has("-T --no-target-directory") }))
    : undefined;
  return [
    ...uses(from, sources, recursive),
    { word: destination, use: to, recursive: false, copies },
    ...uses(to, inside),
  ];
}

function synchronises(args: readonly string[]): FileUse[] {
  const options = parseOptions(args, "-e --rsh -f --filter --exclude --include --exclude-from");
  const from = options.has("--remove-source-files") ? "move" : "read";
  const [destination = "", ...sources] = options.operands.toReversed();
  const mirrors = args.some((arg) => arg.startsWith("--del")) && sources.some((source) => /(?:^|\/)\.?$/.test(source));
  return [
    ...transfer(options, from, options.has("-r -a --recursive --archive"), "write", /(?:^\.|\/\.?)$/),
    ...uses("delete", mirrors ? [`${destination}/`] : [], true),
  ];
}

function archives([first = "", ...rest]: readonly string[]): FileUse[] {
  // Without a dash, as in `tar cfz x.tgz`, the archive is the next word wherever the `f` stands.
  const args = [first.startsWith("-") ? first : `-${first.replace(/f(.*)/, "$1f")}`, ...rest];
  const options = parseOptions(args, "-f --file -C --directory --exclude -T -X");
  const archive = options.values("-f --file");
  const folder = options.values("-C --directory").at(-1);
  if (options.has("-x --extract --get")) return [...uses("read", archive), ...uses("write", [folder ?? "."])];
  if (options.has("-t --list")) return uses("read", archive);
  const members = options.operands.map((name) => folder && !name.startsWith("/") ? `${folder}/${name}` : name);
  return [...uses("write", archive), ...uses(options.has("--remove-files") ? "move" : "read", members, true)];
}

/** The first operand is the pattern or script, unless an option gave that. */
function searchedFiles(options: Options): string[] {
  return options.operands.slice(options.has("-e --regexp --expression -f --file") ? 0 : 1);
}

function searches(options: Options, recursive: boolean): FileUse[] {
  const files = searchedFiles(options);
  return [
    ...uses("read", options.values("-f --file")),
    ...uses("read", recursive && files.length === 0 ? ["."] : files, recursive),
  ];
}

function editsStream(args: readonly string[]): FileUse[] {
  const options = parseOptions(args.map((arg) => arg.replace(/^(-[a-zA-Z]*i)\..*/, "$1")), "-e --expression -f --file");
  if (!options.has("-i --in-place")) return searches(options, false);
  // On macOS the empty word after `-i` is a suffix, so the script comes one later.
  return uses("write", searchedFiles({ ...options, operands: options.operands.filter((word) => word !== "") }));
}

function versionControl(args: readonly string[]): FileUse[] {
  const [subcommand, ...rest] = gitSubcommand(args);
  if (subcommand === "grep") return searches(parseOptions(rest, SEARCH_VALUES), false);
  const operands = parseOptions(rest, "-b --branch --depth -o -c --template --reference").operands;
  const created = subcommand === "clone" ? operands.slice(1) : subcommand === "init" ? operands : [];
  // Where git shows files, `-b`, `-m` and `-t` are switches, and the next word may well be a path.
  const showsFiles = /^(?:(?:range-)?diff|log|show|blame|annotate|whatchanged)/.test(subcommand ?? "");
  const words = withoutValues(args, showsFiles ? "--grep -S -G" : "-m -am --message --grep -t --title -b --body");
  // `revision:path` reads an earlier version of the file.
  if (isOneOf(subcommand ?? "-", "show cat-file diff")) {
    words.push(...operands.flatMap((word) => /^[^:]*:(?:\d:)?([^!(/].*)$/.exec(word)?.[1]?.replace(/^/, "./") ?? []));
  }
  return [...uses("write", [...created, ...parseOptions(rest, "--output").values("--output")]), ...mentions(words)];
}
