import { basename, dirname, extname, isWithin, join, relative } from "../../platform/paths.ts";
import type { Arguments, ToolCall } from "../../protocol/messages.ts";
import { expandBraces, hasWildcard, literalPath, matchesName, matchesNames, namesOf } from "../../safety/glob.ts";
import { judge } from "../../safety/judge.ts";
import { coversPath } from "../../safety/path_rules.ts";
import type { Access, Policy } from "../../safety/policy.ts";
import { decidingRule, parseRule } from "../../safety/rules.ts";
import { valuesIn } from "../../safety/secrets/file_values.ts";
import { isSecretFile, secretFormatOf } from "../../safety/secrets/secret_files.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";

/** A secret file that a vendor CLI may not read without approval, because kolk cannot mask what it reads. */
export interface GuardedFile {
  /** The real path. */
  path: string;
  /** Undefined if the file is too large to inspect. */
  text: string | undefined;
}

const LARGEST_FILE = 2_000_000;
const TEST_KEY = /(?:^|\/)_*(?:tests?|spec|testdata|fixtures)_*\/.*\.(?:key|pem|p12|pfx|jks)$/;

/** Returns the files among `paths` that hold a secret and that no rule allows. */
export function guardedFiles(paths: readonly string[], policy: Policy): GuardedFile[] {
  const { root, project = root } = policy.places;
  // A task's worktree has copies of the project's files.
  const copies = project === root ? [] : paths.filter((path) => isWithin(project, path));
  const files = [...paths, ...copies.map((path) => join(root, relative(project, path)))].flatMap(
    (given): GuardedFile[] => {
      const path = tryOrUndefined(() => policy.places.realPath(given)) ?? given;
      const info = isSecretFile(given) ? tryOrUndefined(() => Deno.statSync(path)) : undefined;
      if (!info || info.isDirectory || isOpened(given, policy) || isOpened(path, policy)) return [];
      // A password manager may serve `.env` as a pipe, and opening that would block.
      const text = info.isFile && info.size <= LARGEST_FILE
        ? tryOrUndefined(() => Deno.readTextFileSync(path))
        : undefined;
      return text === undefined || holdsSecret(given, text) ? [{ path, text }] : [];
    },
  );
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

/** Returns the files that the sandbox must deny, for a CLI that cannot ask for approval and has no floor. */
export function filesToHide(paths: readonly string[], policy: Policy): { ofProject: string[]; elsewhere: string[] } {
  const { root, project = root, home, kolkHome } = policy.places;
  const ssh = join(home, ".ssh");
  const own = [join(kolkHome, "credentials.json"), ...namesIn(ssh).map((name) => join(ssh, name))];
  // dotenv also loads the files of the folders above.
  const isOfProject = (path: string): boolean =>
    !own.includes(path) && dirname(path) !== home &&
    (isWithin(root, path) || isWithin(project, path) || isWithin(dirname(path), root));
  const { ofProject = [], elsewhere = [] } = Object.groupBy(
    [...paths, ...own],
    (path) => isOfProject(path) ? "ofProject" : "elsewhere",
  );
  // Its tests run in that sandbox too, and would fail without their made-up keys.
  const isTestKey = (path: string): boolean => TEST_KEY.test(relative(root, path)) && isWithin(root, path);
  const hidden = (some: string[]): string[] =>
    guardedFiles(some, policy).map(({ path }) => path).filter((path) => !isTestKey(path));
  return { ofProject: hidden(ofProject), elsewhere: hidden(elsewhere) };
}

/** A bundle of certificates has no secret, and most `.npmrc` files have only options, which a build needs. */
function holdsSecret(path: string, text: string): boolean {
  if (text.includes("\0")) return true;
  const values = valuesIn(text, secretFormatOf(path) ?? "whole");
  if (basename(path) !== ".npmrc") return values.length > 0;
  return values.some(({ name, start, end }) =>
    /_auth|_password/i.test(name) || /\/\/.+:.+@/.test(text.slice(start, end))
  );
}

/** `allow read(**)` is meant for code. Only a rule that spells out a secret file counts, like `allow read(.env*)`. */
function isOpened(path: string, { rules, places }: Policy): boolean {
  const spellsOut = (pattern = "*"): boolean =>
    ["", "x"].some((filler) => isSecretFile(pattern.replaceAll("*", filler))) ||
    (!hasWildcard(pattern) && !pattern.endsWith("/"));
  const rule = decidingRule(
    rules,
    (rule) => (rule.effect === "deny" || spellsOut(rule.pattern)) && coversPath(rule, "read", "read", path, places),
  );
  return rule?.effect === "allow";
}

/** The secret files that a call would show to the vendor's model. */
export interface Exposure {
  paths: string[];
  /** The call reaches them only incidentally, as a folder search does, and can be repeated without them. */
  isIncidental: boolean;
}

const MAX_NAMED = 5;
/** ripgrep's types that take in more than the extension of their name. */
const BROAD_TYPES = /^(?:all|config|yaml|sh|tf|toml|json)$/;

export async function exposureOf(
  { name, args }: ToolCall,
  access: Access,
  files: readonly GuardedFile[],
  policy: Policy,
): Promise<Exposure | undefined> {
  if (access.kind === "command") return await exposureOfCommand(access.command, files, policy);
  // The result of an edit quotes the lines around it.
  if (!("path" in access) || !["read", "edit", "grep"].includes(name)) return undefined;
  if (files.some(({ path }) => path === access.path)) return { paths: [access.path], isIncidental: false };
  const found = name !== "grep"
    ? []
    : files.filter(({ path, text }) =>
      isWithin(access.path, path) && isSearched(relative(access.path, path), args) && mayMatch(args.pattern, text)
    );
  return found.length ? { paths: found.map(({ path }) => path), isIncidental: true } : undefined;
}

/** Finds the files that a command would read, by asking which deny rules for them would stop it. */
async function exposureOfCommand(
  command: string,
  files: readonly GuardedFile[],
  policy: Policy,
): Promise<Exposure | undefined> {
  let left = files.map(({ path }) => ({ path, rule: parseRule(`deny read(${literalPath(path)})`, "session") }));
  const paths: string[] = [];
  while (left.length && paths.length < MAX_NAMED) {
    const denying = { ...policy, tier: "full-auto", plan: false, rules: left.map(({ rule }) => rule) } as const;
    const verdict = await judge("bash", { kind: "command", command }, denying);
    const reached = left.find(({ rule }) => rule.text === verdict.rule);
    if (!reached) break;
    paths.push(reached.path);
    left = left.filter((file) => file !== reached);
  }
  return paths.length ? { paths, isIncidental: !paths.some((path) => command.includes(basename(path))) } : undefined;
}

/** An ignored file counts too, because a glob overrides the ignore files. */
function isSearched(path: string, { glob, type }: Arguments): boolean {
  const globs = typeof glob === "string" ? glob.split(/\s+/).flatMap((one) => expandBraces(one) ?? ["*"]) : [];
  const given = globs.flatMap((one) => one.split(",")).filter(Boolean);
  // As in ripgrep, the last glob that matches decides.
  const deciding = given.findLast((one) => matchesNames(["**", ...namesOf(one.replace(/^!/, ""))], namesOf(path)));
  if (deciding) return !deciding.startsWith("!");
  // A glob with a folder in it starts from the working directory, which may not be the one that is searched.
  const wanted = given.filter((one) => !one.startsWith("!"));
  if (wanted.length) return wanted.some((one) => matchesName(basename(one), basename(path)) && one.includes("/"));
  return typeof type !== "string" || !type || BROAD_TYPES.test(type) || extname(path) === `.${type}`;
}

/** Where ripgrep would read the pattern otherwise than JavaScript does, it is taken to match. */
function mayMatch(pattern: unknown, text: string | undefined): boolean {
  if (typeof pattern !== "string" || text === undefined || /\[:|\\[AzpP<>]|\\x\{|\(\?[^:]/.test(pattern)) return true;
  return text.includes("\0") || (tryOrUndefined(() => new RegExp(pattern, "ims").test(text)) ?? true);
}
