import { networkFloor } from "../floor/network.ts";
import { unescapeGlob } from "../glob.ts";
import type { Verdict } from "../policy.ts";
import { byFloor, quote } from "../verdicts.ts";
import { DOWNLOADERS } from "./builtins.ts";
import { type CommandLine, isKnown, type Step } from "./command_line.ts";
import { gitSubcommand, isOneOf, lookUp, parseOptions } from "./options.ts";

type Args = readonly string[];

interface Danger {
  /** This completes the sentence "`command` …". */
  effect: string;
  applies(args: Args): boolean;
  instead?: string;
}

const ERASES_DISK = "can erase a disk";
const STOPS_MACHINE = "shuts down the machine";

const always = (): boolean => true;
const withVerb = (verb: RegExp) => (args: Args): boolean => verb.test(parseOptions(args).operands[0] ?? "");

const DANGERS: Readonly<Record<string, Danger>> = {
  "mkfs mke2fs mkdosfs mkntfs mkswap newfs wipefs blkdiscard": { effect: ERASES_DISK, applies: mayNameDevice },
  "fdisk sfdisk cfdisk gdisk sgdisk parted": {
    effect: ERASES_DISK,
    applies: (args) => mayNameDevice(args) && !parseOptions(args).has("-l --list") && args.at(-1) !== "print",
  },
  "lvremove vgremove pvremove": { effect: ERASES_DISK, applies: always },
  "diskutil": { effect: ERASES_DISK, applies: withVerb(/^(?:erase|secureErase|zero|random|partition|reformat)/i) },
  "cryptsetup": { effect: ERASES_DISK, applies: withVerb(/^(?:luksFormat|luksErase|erase)$/) },
  "zfs zpool": { effect: ERASES_DISK, applies: withVerb(/^destroy$/) },
  "shutdown reboot halt poweroff": { effect: STOPS_MACHINE, applies: always },
  "init telinit": { effect: STOPS_MACHINE, applies: withVerb(/^[016]$/) },
  "systemctl loginctl launchctl": {
    effect: STOPS_MACHINE,
    applies: withVerb(/^(?:poweroff|(?:soft-)?reboot|halt|kexec|rescue|emergency)$/),
  },
  "kill": { effect: "kills every process", applies: killsEverything, instead: "Specify a process id." },
  "killall5": { effect: "kills every process", applies: always, instead: "Use kill with a process id." },
  "crontab": { effect: "deletes all scheduled jobs", applies: (args) => parseOptions(args, "-u").has("-r") },
  "git": {
    effect: "overwrites the remote's history",
    applies: forcesPush,
    instead: "Push without force, or with --force-with-lease.",
  },
};

/** Applies the floor to a step's effects on anything other than files. */
export function stepFloor({ program, args, spellings }: Step): Verdict | undefined {
  if (isOneOf(program, DOWNLOADERS)) {
    const addresses = args.map((arg) => unescapeGlob(arg).replace(/^--url=/, ""));
    // A bare word is more often a file name than the host of that name.
    return addresses.filter((address) => !/^[a-z-]+$/.test(address)).map(networkFloor).find(Boolean);
  }
  const danger = lookUp(DANGERS, program.replace(/^(mkfs|newfs)[._].*/, "$1"));
  // A project's own script may have any name.
  const harmless = args.join(" ") === "--help" || /^\.\/[\w-]+(?:\s|$)/.test(spellings[0] ?? "");
  if (harmless || !danger?.applies(args)) return undefined;
  const { effect, instead = "Leave this step to the user." } = danger;
  return byFloor("unrecoverable", `${quote(spellings[0] ?? program)} ${effect}, which cannot be undone. ${instead}`);
}

export function hazardFloor({ hazards }: CommandLine): Verdict | undefined {
  if (hazards.has("fork bomb")) {
    return byFloor("unrecoverable", "This function forks itself endlessly. Use a bounded loop.");
  }
  if (!hazards.has("runs download")) return undefined;
  return byFloor(
    "unrecoverable",
    "This runs downloaded code without review. Save it to a file and read it before you run it.",
  );
}

/** Formatting an image file is ordinary work. */
function mayNameDevice(args: Args): boolean {
  return !args.some((arg) => /\.(?:img|raw|iso|bin)$/.test(arg)) ||
    args.some((arg) => arg.includes("/dev/") || !isKnown(arg.slice(-1)));
}

/** A first `-1` is the signal HUP where a process follows; anywhere else it means every process. */
function killsEverything(args: Args): boolean {
  if (args[0] === "-l" || args[0] === "-0") return false;
  const hasSignal = args.length > 1 && args[0]?.startsWith("-");
  const signalWords = isOneOf(args[0] ?? "", "-s -n --signal") ? 2 : hasSignal ? 1 : 0;
  return args.slice(signalWords).some((pid) => pid === "-1" || pid === "1");
}

function forcesPush(args: Args): boolean {
  const [subcommand, ...rest] = gitSubcommand(args);
  const options = parseOptions(rest, "-o --push-option --repo");
  return subcommand === "push" && !options.has("-n --dry-run") &&
    (options.has("-f --force --mirror") || options.operands.some((refspec) => refspec.startsWith("+")));
}
