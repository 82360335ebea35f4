import { sideRequest, THINKING_FACTOR } from "../../agent/side_request.ts";
import type { Git } from "../../platform/git.ts";
import { join, relative } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { withRetries } from "../../providers/retry.ts";
import { filesIn, net } from "../../store/snapshots/change.ts";
import { clip } from "../../tools/output.ts";
import { listed, oneLine, quoteWord, stripEscapes } from "../../util/text.ts";
import { sleep } from "../../util/time.ts";
import { type CommandContext, text } from "./command.ts";
import { type Changes, changesIn, changesSince, excerptsOf, type GitUses, openRepository } from "./git_changes.ts";

type Context = CommandContext<GitUses | "logs" | "models" | "undo">;

const SYSTEM = "You describe changes to code for other programmers. Say only what the diff shows.";
const FORM = "The first line says in at most 70 characters what the change does, in the imperative.";
const COMMIT_PROMPT =
  `Write the commit message. ${FORM} If that is not enough, add a blank line and up to three sentences.`;
const PR_PROMPT = `Write the pull request. ${FORM} Then a blank line, and a few sentences on what changes and why.`;
const DRAFT_BYTES = 1500;
/** A local model reads this much in about a minute. */
const MAX_BYTES = 12_000;
const USUAL_BASES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

export async function draftCommit(hint: string, context: Context): Promise<View> {
  const git = await openRepository(context);
  const staged = await changesIn(git, ["--cached"]);
  const changes = staged.files.length ? staged : await offerSessionChanges(git, context);
  if (!changes) return text("Nothing was drafted.");
  const prompt = hint ? `${COMMIT_PROMPT} The author adds: ${hint}` : COMMIT_PROMPT;
  const { title, body } = await draft(git, changes, prompt, context);
  const commit = `git commit -m ${quoted(title)}${body && ` -m ${quoted(body)}`}`;
  if (changes === staged) return text(commit);
  const { root, cwd } = context.services.workspace;
  const paths = changes.files.map(({ path }) => quoteWord(relative(cwd, join(root, path))));
  return text(`git --literal-pathspecs add -- ${paths.join(" ")} && ${commit}`);
}

/** Returns undefined if the user declines. */
async function offerSessionChanges(git: Git, { user, signal, services }: Context): Promise<Changes | undefined> {
  const [stack, { range, files: all }] = await Promise.all([services.undo.undoStack(), changesSince(git)]);
  const changed = new Set(filesIn(net(stack.effects().changes)));
  const files = all.filter(({ path }) => changed.has(path));
  if (!user || !files.length) throw new KolkError("Nothing is staged. Stage changes with 'git add' first.");
  const names = listed(files.map(({ path }) => path));
  const question = `Nothing is staged. Draft a commit of the files that this session changed (${names})?`;
  return await user.choose(question, ["Yes", "No"], signal) === "Yes" ? { range, files } : undefined;
}

export async function draftPullRequest(named: string, context: Context): Promise<View> {
  const { scrub } = context.services;
  const git = await openRepository(context);
  const base = await git.firstBranch(named ? [named, `origin/${named}`] : USUAL_BASES);
  if (!base) {
    throw usageError(
      `There is no branch ${named ? oneLine(named, 60) : "main or master"}. Specify the base with /pr <branch>.`,
    );
  }
  const subjects = await git.subjects(`${base.ref}..HEAD`);
  if (!subjects) {
    throw new KolkError(
      `This branch has no commits that ${base.name} lacks. Commit your changes on a separate branch first.`,
    );
  }
  const prompt = `The commits:\n${clip(scrub(subjects), DRAFT_BYTES)}\n\n${PR_PROMPT}`;
  const { title, body } = await draft(git, await changesIn(git, [`${base.ref}...HEAD`]), prompt, context);
  return text(`gh pr create --base ${quoted(base.name)} --title ${quoted(title)} --body ${quoted(body)}`);
}

/** The request is separate from the conversation: it neither reads the history nor adds to it. */
function draft(git: Git, changes: Changes, prompt: string, context: Context): Promise<Draft> {
  const { signal, services: { scrub, models, logs } } = context;
  return context.betweenTurns(async () => {
    const model = await models.model(signal);
    const { list, diffs } = await excerptsOf(git, changes, Math.min(model.window * 1.5, MAX_BYTES), context);
    const shown = `${list}\n\n${diffs.map(({ text }) => text).join("\n")}`;
    context.progress("drafting");
    const reply = await withRetries(() =>
      sideRequest({ signal, emit: context.emit, log: logs.forTurn("") }, model, {
        system: SYSTEM,
        tools: [],
        effort: "low",
        maxTokens: DRAFT_BYTES / 3 * THINKING_FACTOR,
        messages: [{ role: "user", text: `${shown}\n\n${prompt} Write nothing else.` }],
      }, DRAFT_BYTES), { signal, sleep, onRetry: () => context.progress("retrying") });
    const written = readDraft(scrub(reply.text));
    if (!written) throw new KolkError(`${model.name} did not return a draft. Try again, or use another model.`);
    return written;
  });
}

export interface Draft {
  title: string;
  body: string;
}

const TITLE_LENGTH = 100;
const INTRODUCES = /^(?:here|sure|certainly|okay)\b.*:$|^(?:commit message|title|subject|body|description):?$/i;
const LABEL = /^(?:commit message|title|subject|body|description): */i;
/** From a fence at the very start to the last one, because the draft may hold code blocks of its own. */
const OUTER_FENCE = /^```\w*\n([^]*?)\n```(?![^]*```)/;

/** Extracts the title and body from a model's reply, without any introduction or markup around them. */
export function readDraft(reply: string): Draft | undefined {
  const text = stripEscapes(reply).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, "").trim();
  const plain = (line: string): string => line.replace(/^#+ |\*\*/g, "").trim();
  const withoutIntroduction = text.split("\n").filter((line) => !INTRODUCES.test(plain(line))).join("\n").trim();
  const unfenced = OUTER_FENCE.exec(withoutIntroduction)?.[1] ?? withoutIntroduction;
  const [first = "", ...rest] = unfenced.trim().split("\n");
  const title = oneLine(plain(first).replace(LABEL, "").replace(/^(["'`])(.*)\1$/, "$2"), TITLE_LENGTH);
  const body = rest.join("\n").trim().replace(/^\**(?:body|description):\** */i, "");
  return title ? { title, body } : undefined;
}

/** Uses single quotes, inside which a POSIX shell expands nothing. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
