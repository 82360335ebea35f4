import { sideRequest, THINKING_FACTOR } from "../../agent/side_request.ts";
import { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { KolkError, usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import { withRetries } from "../../providers/retry.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { isGeneratedFile } from "../../tools/files/file_info.ts";
import { clip } from "../../tools/output.ts";
import { oneLine, stripEscapes } from "../../util/text.ts";
import { sleep } from "../../util/time.ts";
import { type CommandContext, text } from "./command.ts";

type Context = CommandContext<"isHidden" | "logs" | "models" | "scrub" | "shell" | "workspace">;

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
  const git = await repository(context);
  const range = ["--cached"];
  if (!(await git.changedFiles(range))?.length) {
    throw new KolkError("Nothing is staged. Stage changes with 'git add' first.");
  }
  const prompt = hint ? `${COMMIT_PROMPT} The author adds: ${hint}` : COMMIT_PROMPT;
  const { title, body } = await draft(git, range, prompt, context);
  return text(`git commit -m ${quoted(title)}${body && ` -m ${quoted(body)}`}`);
}

export async function draftPullRequest(named: string, context: Context): Promise<View> {
  const { scrub } = context.services;
  const git = await repository(context);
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
  const { title, body } = await draft(git, [`${base.ref}...HEAD`], prompt, context);
  return text(`gh pr create --base ${quoted(base.name)} --title ${quoted(title)} --body ${quoted(body)}`);
}

async function repository({ services: { shell, workspace } }: Context): Promise<Git> {
  const run = shell.sandbox.isOn() ? shell.capture : (await import("../../platform/simple_git.ts")).runWithSimpleGit;
  const git = new Git(workspace.root, shell.env, run);
  if (!await git.isRepository()) {
    throw usageError("Not a git repository, or git is not installed. Run this command inside a repository.");
  }
  return git;
}

/** The request is separate from the conversation: it neither reads the history nor adds to it. */
function draft(git: Git, range: string[], prompt: string, context: Context): Promise<Draft> {
  const { signal, services: { scrub, models, logs } } = context;
  return context.betweenTurns(async () => {
    const model = await models.model(signal);
    const changes = await describeChanges(git, range, Math.min(model.window * 1.5, MAX_BYTES), context);
    context.progress("drafting");
    const reply = await withRetries(() =>
      sideRequest({ signal, emit: context.emit, log: logs.forTurn("") }, model, {
        system: SYSTEM,
        tools: [],
        effort: "low",
        maxTokens: DRAFT_BYTES / 3 * THINKING_FACTOR,
        messages: [{ role: "user", text: `${changes}\n\n${prompt} Write nothing else.` }],
      }, DRAFT_BYTES), { signal, sleep, onRetry: () => context.progress("retrying") });
    const written = readDraft(scrub(reply.text));
    if (!written) throw new KolkError(`${model.name} did not return a draft. Try again, or use another model.`);
    return written;
  });
}

const MAX_SHOWN = 40;
/** A shorter excerpt of a diff says no more than the file's name. */
const MIN_BYTES = 400;

/** Lists the changed files, with as much of each diff as fits in `bytes`. Returns "" if nothing changed. */
async function describeChanges(git: Git, range: string[], bytes: number, context: Context): Promise<string> {
  const { isHidden, scrub, workspace: { root: project } } = context.services;
  const files = await git.changedFiles(range);
  if (!files) throw new KolkError("git cannot list the changes. Check the repository with 'git status'.");
  if (!files.length) return "";
  const shown = files.filter(({ path }) =>
    !isGeneratedFile(path) && !isSecretFile(path) && !isHidden(join(project, path))
  )
    .slice(0, Math.min(MAX_SHOWN, Math.floor(bytes / MIN_BYTES)));
  const diffs: string[] = [];
  for (const { path } of shown) diffs.push(scrub(await git.diffOf(range, path) ?? ""));

  const list = clip(files.map(({ status, path }) => `${status} ${path}`).join("\n"), bytes / 5);
  let room = bytes - list.length;
  // Short diffs go first, so that the long ones share the space that is left.
  const parts = diffs.sort((a, b) => a.length - b.length).map((diff, index) => {
    const part = clip(diff, Math.floor(room / (diffs.length - index)));
    room -= part.length;
    return part;
  });
  return `${list}\n\n${parts.join("\n")}`;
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
