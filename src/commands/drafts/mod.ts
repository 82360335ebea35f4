import { sideRequest, THINKING_FACTOR } from "../../agent/side_request.ts";
import { Git } from "../../platform/git.ts";
import { sleep } from "../../util/time.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import type { View } from "../../protocol/views.ts";
import { withRetries } from "../../providers/retry.ts";
import { clip } from "../../tools/output.ts";
import { type CommandContext, text } from "../command.ts";
import { describeChanges } from "./changes.ts";
import { type Draft, quoted, readDraft } from "./wording.ts";

const SYSTEM = "You describe changes to code for other programmers. Say only what the diff shows.";
const FORM = "The first line says in at most 70 characters what the change does, in the imperative.";
const COMMIT_ORDER =
  `Write the commit message. ${FORM} If that is not enough, add a blank line and up to three sentences.`;
const PR_ORDER = `Write the pull request. ${FORM} Then a blank line, and a few sentences on what changes and why.`;
const DRAFT_BYTES = 1500;
/** A local model reads this much in about a minute. */
const MAX_BYTES = 12_000;
const USUAL_BASES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

export async function draftCommit(hint: string, context: CommandContext): Promise<View> {
  const git = await repository(context);
  const range = ["--cached"];
  if (!(await git.changedFiles(range))?.length) {
    throw new KolkError("Nothing is staged. Stage changes with 'git add' first.");
  }
  const order = hint ? `${COMMIT_ORDER} The author adds: ${hint}` : COMMIT_ORDER;
  const { title, body } = await draft(git, range, order, context);
  return text(`git commit -m ${quoted(title)}${body && ` -m ${quoted(body)}`}`);
}

export async function draftPullRequest(named: string, context: CommandContext): Promise<View> {
  const git = await repository(context);
  const base = await git.firstBranch(named ? [named, `origin/${named}`] : USUAL_BASES);
  if (!base) {
    throw usageError(
      `There is no branch ${named ? oneLine(named, 60) : "main or master"}. Name the base: /pr <branch>.`,
    );
  }
  const subjects = await git.subjects(`${base.ref}..HEAD`);
  if (!subjects) {
    throw new KolkError(`This branch has no commits that ${base.name} lacks. Commit on a branch of its own first.`);
  }
  const order = `The commits:\n${clip(context.scrub(subjects), DRAFT_BYTES)}\n\n${PR_ORDER}`;
  const { title, body } = await draft(git, [`${base.ref}...HEAD`], order, context);
  return text(`gh pr create --base ${quoted(base.name)} --title ${quoted(title)} --body ${quoted(body)}`);
}

async function repository({ session, shell }: CommandContext): Promise<Git> {
  const run = shell.sandbox.isOn() ? shell.capture : (await import("../../platform/simple_git.ts")).runWithSimpleGit;
  const git = new Git(session.project, shell.env, run);
  if (!await git.isRepository()) throw usageError("This is no git repository, or git is missing. Run it in one.");
  return git;
}

/** The request stands apart from the conversation, which neither gives to it nor gets from it. */
function draft(git: Git, range: string[], order: string, context: CommandContext): Promise<Draft> {
  const { signal, scrub } = context;
  return context.betweenTurns(async () => {
    const model = await context.model();
    const changes = await describeChanges(git, range, Math.min(model.window * 1.5, MAX_BYTES), context);
    context.progress("drafting");
    const reply = await withRetries(() =>
      sideRequest(context, model, {
        system: SYSTEM,
        tools: [],
        effort: "low",
        maxTokens: DRAFT_BYTES / 3 * THINKING_FACTOR,
        messages: [{ role: "user", text: `${changes}\n\n${order} Write nothing else.` }],
      }, DRAFT_BYTES), { signal, sleep, onRetry: () => context.progress("trying again") });
    const written = readDraft(scrub(reply.text));
    if (!written) throw new KolkError(`${model.name} wrote no draft. Try again, or use another model.`);
    return written;
  });
}
