import type { Git } from "../../platform/git.ts";
import { join } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import { isSecretFile } from "../../safety/secrets/secret_files.ts";
import { isGeneratedFile } from "../../tools/files/file_info.ts";
import { clip } from "../../tools/output.ts";
import type { CommandContext } from "../command.ts";

const MAX_SHOWN = 40;
/** With less, a file's part says nothing that its name does not. */
const MIN_BYTES = 400;

/** The files that differ, and as much of each one's diff as fits in `bytes`. Empty where none does. */
export async function describeChanges(
  git: Git,
  range: string[],
  bytes: number,
  context: CommandContext,
): Promise<string> {
  const { isHidden, scrub, session: { project } } = context;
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
  // The short ones first, so that the long ones share what those leave.
  const parts = diffs.sort((a, b) => a.length - b.length).map((diff, index) => {
    const part = clip(diff, Math.floor(room / (diffs.length - index)));
    room -= part.length;
    return part;
  });
  return `${list}\n\n${parts.join("\n")}`;
}
