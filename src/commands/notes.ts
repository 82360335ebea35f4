import { fileError, mayExist } from "../platform/files.ts";
import { join, relative } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { decodeText } from "../context/file_text.ts";
import { type Answer, type SlashCommand, text, type TurnCommand } from "./command.ts";

const LONGEST_LINE = 1000;
const CR = 13;
/** What tells most about how a project is built and run. */
const TELLING = ["README.md", "package.json", "deno.json", "pyproject.toml", "Cargo.toml", "go.mod", "Makefile"];
const TELLING_LINES = 60;

const rememberCommand: SlashCommand = {
  name: "remember",
  usage: "[<a line>]",
  summary: "Add a line to your personal notes, which every session follows; or show them",
  run(args, { paths: { notes }, refuseIfRelayed }): Answer {
    if (args.length > LONGEST_LINE) {
      throw usageError(`A note has at most ${LONGEST_LINE} characters. Shorten it, or edit ${notes}.`);
    }
    try {
      const bytes = mayExist(notes) ? Deno.readFileSync(notes) : new Uint8Array();
      // A line that was added to a file which cannot be read would never be followed.
      const before = decodeText({ bytes, size: bytes.length }, notes);
      if (!args) {
        return text(
          before.trim()
            ? `${before.trim()}\n\nThey are in ${notes}`
            : "There are no personal notes. Add one with /remember <a line>.",
        );
      }
      refuseIfRelayed();
      const line = `- ${oneLine(args, LONGEST_LINE)}`;
      if (before.split("\n").includes(line)) return text(`That is in ${notes} already.`);
      const ending = bytes.includes(CR) ? "\r\n" : "\n";
      const added = `${!before || before.endsWith("\n") ? "" : ending}${line}${ending}`;
      Deno.writeTextFileSync(notes, added, { append: true, ...!before && { mode: 0o600 } });
    } catch (error) {
      throw fileError(`use ${notes}`, error);
    }
    return text(`Noted in ${notes}`);
  },
};

const initCommand: SlashCommand = {
  name: "init",
  usage: "[<hint>]",
  summary: "Have the model draft this project's notes",
  run(hint, { recall, session: { project, cwd }, sessionSettings: dials, refuseIfRelayed }): TurnCommand {
    refuseIfRelayed();
    if (dials().mode === "chat") throw usageError("Chat mode writes no files. Switch with /mode code, then run /init.");
    const existing = recall.notes.inFolder(project)?.source;
    const file = existing ?? relative(cwd, join(project, "AGENTS.md"));
    const telling = TELLING.filter((name) => mayExist(join(project, name))).map((name) =>
      `@${name}:1-${TELLING_LINES}`
    );
    const [verb, caveat] = existing ? ["Improve", ", and keep what is there and still true"] : ["Create", ""];
    const prompt = [
      `${verb} ${file}, the notes that a coding agent reads before it works on this project.`,
      "In at most 40 lines: what the project is, the commands that build, test and lint it, where things are, and its conventions.",
      `Put in only what its files show${caveat}. Change no other file.`,
      // A mention starts from the working directory.
      cwd === project ? `Start from these: ${["@./", ...telling].join(" ")}` : `Its root is ${relative(cwd, project)}`,
      hint,
    ];
    return { kind: "turn", prompt: prompt.filter(Boolean).join("\n") };
  },
};

export const notesCommands: readonly SlashCommand[] = [initCommand, rememberCommand];
