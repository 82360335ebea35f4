import { fileFloor } from "../floor/files.ts";
import { isStream } from "../floor/system.ts";
import { treeFloor } from "../floor/recursive_operations.ts";
import { hasWildcard, matchesStars, unescapeGlob } from "../glob.ts";
import { judgeFile } from "../judge_file.ts";
import { coversPath } from "../path_rules.ts";
import type { Policy, PolicyPaths, Verdict } from "../policy.ts";
import { decidingRule, READ_ONLY, type Rule } from "../rules.ts";
import { textOf, withLinkCache } from "../target.ts";
import { askAsIrreversible, askUnlessFullAuto, byRule, quote } from "../verdicts.ts";
import { ARGS, fixedStarts } from "./args_wildcard.ts";
import { type CommandLine, isKnown, type Redirection, type Step } from "./command_line.ts";
import { hazardFloor, stepFloor } from "./dangerous_commands.ts";
import { deniedIndirectly } from "./denied_files.ts";
import { lossesOf } from "./irreversible.ts";
import { gitSubcommand } from "./options.ts";
import { parseCommandLine } from "./parser.ts";
import { isReadOnly } from "./read_only.ts";
import { locate } from "./resolve_path.ts";
import { directionOf, directionsOf, type Touch, touchesOf } from "./touched_paths.ts";

export async function judgeCommand(command: string, given: Policy): Promise<Verdict> {
  const policy = { ...given, places: withLinkCache(given.places) };
  const { tier, rules, places } = policy;
  const line = parseCommandLine(command, places);
  const touches = touchesOf(line, command, places);

  const refusal = hazardFloor(line) ?? firstVerdict(line.steps, stepFloor) ??
    firstVerdict(touches, (touch) => touchFloor(touch, places));
  if (refusal) return refusal;

  const byStep = line.steps.map((step) => {
    const rule = decidingRule(rules, (rule) => coversStep(rule, step, places));
    return rule && byRule(rule, step.spellings[0] ?? command);
  });
  const denial = byStep.find((verdict) => verdict?.outcome === "deny") ?? deniedAsWhole(command, line, rules) ??
    firstVerdict(touches, (touch) => deniedByPathRule(touch, policy)) ??
    await deniedIndirectly(command, line, touches, policy);
  if (denial) return denial;

  if (line.problem !== undefined) return unreadable(line.problem, policy);
  for (const { step, effect } of lossesOf(line, touches, places)) {
    const isSpelledOut = rules.some((rule) =>
      rule.effect === "allow" && rule.tool === "bash" && step?.spellings.some((text) => text === rule.pattern)
    );
    if (!isSpelledOut) return askAsIrreversible(`${quote(step?.spellings[0] ?? command)} ${effect}`);
  }
  if (policy.confined) return { outcome: "allow", rule: "sandbox", reason: "" };
  const uncovered = line.steps.filter((_, i) => !byStep[i]).map(({ spellings }) => spellings[0] ?? command);
  const [allowed] = byStep;
  if (uncovered.length || !allowed) {
    const what = uncovered.length > 1 ? `${uncovered.length} commands` : quote(uncovered[0] ?? command);
    return askUnlessFullAuto(tier, `This runs ${what}.`);
  }
  if (line.hidesCode) return askUnlessFullAuto(tier, "This runs code that is only known at run time.");
  return firstVerdict(line.redirections, (redirection) => judgeRedirection(redirection, line, policy)) ?? allowed;
}

function firstVerdict<T>(items: Iterable<T>, decide: (item: T) => Verdict | undefined): Verdict | undefined {
  for (const item of items) {
    const verdict = decide(item);
    if (verdict) return verdict;
  }
  return undefined;
}

function touchFloor(touch: Touch, places: PolicyPaths): Verdict | undefined {
  const { target, use, recursive } = touch;
  const treeUse = use === "mention" ? "read" : use === "link" ? "write" : use;
  // `rm ~/*` needs no `-r` to be a disaster.
  const emptiesHome = use === "delete" && target.path === places.home && target.globs.join() === "*";
  const below = recursive || emptiesHome ? treeFloor(target, treeUse, places) : undefined;
  return below?.rule === "floor:unrecoverable" ? below : fileFloor(target, directionOf(touch), places) ?? below;
}

export function coversStep(rule: Rule, step: Step, places: PolicyPaths): boolean {
  const { tool, effect, pattern } = rule;
  const { program, args, spellings } = step;
  if (tool !== "bash") return false;
  if (pattern === undefined) return true;
  if (pattern === READ_ONLY) return isReadOnly(step, places);
  if (pattern.endsWith(` ${ARGS}`)) {
    const start = pattern.slice(0, -ARGS.length - 1);
    if (effect === "deny") return coversStep({ ...rule, pattern: `${start} *` }, step, places);
    return (args.length > 0 && spellings.includes(start)) || fixedStarts(step, places).includes(start);
  }
  // A deny also matches when the program has a path or variables before it, or git has global options.
  const bare = effect === "allow" ? [] : program === "git" ? [args, gitSubcommand(args)] : [args];
  return [...spellings, ...bare.map((words) => unescapeGlob([program, ...words].join(" ")))]
    .some((text) => matchesCommand(pattern, text));
}

/** `git *` covers a bare `git` too. */
function matchesCommand(pattern: string, text: string): boolean {
  return matchesStars(pattern, text) || (pattern.endsWith(" *") && matchesStars(pattern.slice(0, -2), text));
}

/** Catches what no single step shows: a pattern that spans steps, or a line whose steps are not all known. */
function deniedAsWhole(command: string, line: CommandLine, rules: readonly Rule[]): Verdict | undefined {
  const incomplete = line.steps.length === 0 || line.problem !== undefined;
  const rule = decidingRule(
    rules,
    ({ tool, pattern = "*" }) =>
      tool === "bash" && (incomplete || /[|;&<>]/.test(pattern)) && matchesCommand(pattern, command.trim()),
  );
  return rule?.effect === "deny" ? byRule(rule, command) : undefined;
}

function deniedByPathRule(touch: Touch, { rules, places }: Policy): Verdict | undefined {
  // Most arguments of an unknown program are not paths.
  const isGuess = touch.use === "mention";
  if (isGuess && !/[./]/.test(touch.word)) return undefined;
  const path = textOf(touch.target);
  return firstVerdict(directionsOf(touch), (use) => {
    const rule = decidingRule(rules, (rule) => !(isGuess && !rule.pattern) && coversPath(rule, use, use, path, places));
    return rule?.effect === "deny" ? byRule(rule, path) : undefined;
  });
}

/** A redirection is judged as a file tool's access to that path would be. */
function judgeRedirection({ use, word, cwd }: Redirection, line: CommandLine, policy: Policy): Verdict | undefined {
  if (isStream(word)) return undefined;
  // A `cd` may fail or be skipped, so a relative path must be acceptable from every folder that the line is in.
  const folders = new Set([cwd, policy.places.cwd, ...line.steps.map((step) => step.cwd)]);
  return firstVerdict(word.startsWith("/") ? [cwd] : folders, (folder) => {
    const target = locate(word, folder, true, policy.places).at(-1);
    const verdict = target && isKnown(textOf(target)) && !hasWildcard(word)
      ? judgeFile(use, use, target.path, policy)
      : askUnlessFullAuto(policy.tier, `The path ${quote(word)} is only known at run time.`);
    // A denial for the shell's actual folder has already been returned.
    if (verdict.outcome === "allow" || policy.tier === "full-auto") return undefined;
    return { ...verdict, outcome: "ask" };
  });
}

/** bash runs the lines before a syntax error, so a command that cannot be parsed is never allowed automatically. */
function unreadable(problem: string, { tier }: Policy): Verdict {
  const cause = `This command cannot be checked: ${problem.replace(/\s+/g, " ").slice(0, 200)}.`;
  return tier === "full-auto"
    ? { outcome: "deny", rule: "unparsed", reason: `${cause} Correct it, or split it into simpler commands.` }
    : { outcome: "ask", rule: "unparsed", reason: cause };
}
