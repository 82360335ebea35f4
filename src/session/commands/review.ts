import { mayExist } from "../../platform/files.ts";
import type { Git } from "../../platform/git.ts";
import { absolutePath, isWithin, join } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { listed, oneLine, plural } from "../../util/text.ts";
import { isTypoOf } from "../../util/typos.ts";
import { type CommandContext, text, type TextAnswer, type TurnCommand } from "./command.ts";
import { type Changes, changesIn, changesSince, excerptsOf, type GitUses, openRepository } from "./git_changes.ts";

type Context = CommandContext<GitUses | "models" | "paths">;

interface Subject extends Changes {
  title: string;
  /** The files on disk may differ from the ones under review. */
  isPast?: boolean;
}

const INSTRUCTION = "Look for bugs first, then for unhandled cases, security holes and missing tests. Read the code " +
  "around a change where you need it. For each finding give the file and line, what goes wrong, and a remedy, the " +
  "most serious first. Leave out matters of taste. If you find nothing, say so.";
/** A third of the window, at three bytes to a token, up to this much. */
const MAX_BYTES = 300_000;
const TRUNKS = ["main", "master", "develop", "trunk"];
const WORD = /^\s*(?:"([^"]+)"|(\S+))/;

/** The arguments are a branch, a commit or a range, then paths, then words that say what to look at. */
export function review(args: string, context: Context): Promise<TurnCommand | TextAnswer> {
  context.refuseIfRelayed();
  return context.betweenTurns(async () => {
    const git = await openRepository(context, context.services.shell.capture);
    const [taken = "", , first = ""] = WORD.exec(args) ?? [];
    const named = await revisionNamed(git, first);
    const { paths, focus } = leadingPaths(named ? args.slice(taken.length) : args, context);
    if (!named && !paths.length) await refuseMistyped(git, first, focus === first);
    const subject: Subject = named ?? { ...await changesSince(git), title: "the uncommitted changes" };
    const { root } = context.services.workspace;
    const isAsked = (path: string): boolean =>
      !paths.length || paths.some(({ real }) => isWithin(real, join(root, path)));
    const files = subject.files.filter(({ path }) => isAsked(path));
    const names = listed(paths.map(({ typed }) => typed));
    const turn = (title: string, details: string): TurnCommand => ({
      kind: "turn",
      prompt: [`Review ${title}. ${INSTRUCTION}`, details, focus && `Focus on: ${focus}`].filter(Boolean).join("\n\n"),
      shown: `/review ${args}`.trim(),
      terms: { grants: [], isDialogue: true, isReadOnly: true, searchText: focus },
      notice: `Reviewing ${title}${focus && `, with a focus on "${oneLine(focus, 60)}"`}.`,
    });
    if (!files.length && paths.length && !named) {
      return turn(`${names}, which has no uncommitted changes`, paths.map(({ typed }) => `@"${typed}"`).join(" "));
    }
    if (!files.length) return nothingToReview(subject, named ? "" : first);

    const { window } = await context.services.models.model(context.signal);
    const { list, diffs } = await excerptsOf(git, { ...subject, files }, Math.min(window, MAX_BYTES), context);
    const title = `${subject.title}${names && ` in ${names}`} (${plural(files.length, "file")})`;
    const caveat = subject.isPast ? " The files on disk may have changed since." : "";
    return {
      ...turn(
        title,
        `The diffs are attached, as far as they fit.${caveat} The changed files are:\n\`\`\`\n${list}\n\`\`\``,
      ),
      enclosed: diffs.map(({ path, text }) => ({ source: `diff of ${path}`, text })),
    };
  });
}

async function revisionNamed(git: Git, word: string): Promise<Subject | undefined> {
  if (!word || word.startsWith("-")) return undefined;
  const [, from, to] = /^(.+?)\.{2,3}(?!\/)(.*)$/.exec(word) ?? [];
  if (from && await git.commitOf(from)) {
    if (to && !await git.commitOf(to)) throw usageError(`There is no commit or branch ${oneLine(to, 60)}.`);
    return { ...await changesIn(git, [word]), title: `the changes in ${word}`, isPast: true };
  }
  const branch = word === "HEAD" ? undefined : await git.firstBranch([word, `origin/${word}`]);
  if (branch) {
    const base = await git.mergeBase(branch.ref, "HEAD");
    if (!base) throw new KolkError(`${branch.name} shares no history with this branch. Name a commit or a range.`);
    return { ...await changesSince(git, base), title: `the changes since this branch left ${branch.name}` };
  }
  const commit = await git.commitOf(word);
  if (!commit) return undefined;
  const parent = await git.commitOf(`${commit}^`) ?? await git.emptyTree();
  return { ...await changesIn(git, [parent, commit]), title: `commit ${commit.slice(0, 8)}`, isPast: true };
}

/** A mistyped branch or path must not pass for a focus, because other changes would then be reviewed. */
async function refuseMistyped(git: Git, word: string, isAlone: boolean): Promise<void> {
  if (!word || word.startsWith("-")) return;
  const branches = (await git.query(["for-each-ref", "--format=%(refname:short)", "refs/heads"]))?.split("\n") ?? [];
  const isTrunk = (name: string): boolean => TRUNKS.some((trunk) => isAlone ? isTypoOf(name, trunk) : name === trunk);
  const meant = branches.find((name) => isAlone && name && isTypoOf(word, name)) ??
    branches.find((name) => isTrunk(word) && TRUNKS.includes(name));
  if (!meant && !(isAlone && /[/~^]/.test(word))) return;
  const advice = `${meant ? `Did you mean ${meant}? ` : ""}To use it as a focus, put -- before it.`;
  throw usageError(`"${oneLine(word, 60)}" is not known as a branch, commit or path. ${advice}`);
}

function leadingPaths(
  args: string,
  { services: { workspace: { cwd }, paths: { home } } }: Context,
): { paths: { typed: string; real: string }[]; focus: string } {
  const paths = [];
  let rest = args.replace(/^\s*--(?!\S)/, "");
  for (let match; (match = WORD.exec(rest)); rest = rest.slice(match[0].length)) {
    const typed = (match[1] ?? match[2] ?? "").replace(/^@/, "");
    const real = absolutePath(typed, { cwd, home });
    if (!typed || !mayExist(real)) break;
    paths.push({ typed, real });
  }
  return { paths, focus: rest.trim() };
}

function nothingToReview({ title }: Subject, unknown: string): TextAnswer {
  const advice = "Name a base branch, a commit or a path, as in /review main.";
  if (unknown) throw usageError(`Nothing is uncommitted, and "${oneLine(unknown, 60)}" is not known here. ${advice}`);
  return text(`There is nothing to review in ${title}. ${advice}`);
}
