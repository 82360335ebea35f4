import { KolkError } from "../../../protocol/errors.ts";
import type { ChatRequest, RawCall, Reply } from "../../../providers/model.ts";
import type { Profile } from "../../../store/model_tables.ts";
import { editTool } from "../../../tools/builtin/file_tools.ts";
import { decodeArguments, fitArguments } from "../../../tools/calls/arguments.ts";
import { findTextCalls } from "../../../tools/calls/text_calls.ts";
import { resolveToolName } from "../../../tools/calls/tool_aliases.ts";
import { editText } from "../../../tools/edits/edit_text.ts";

/** A small edit to an imaginary file. Each is only a few lines, because every token costs a slow model time. */
export interface Task {
  path: string;
  before: string;
  instruction: string;
  after: string;
}

export interface Trial {
  call: Profile["calls"];
  landed: boolean;
}

const EDIT = editTool({ tolerant: true }).spec();

export const TASKS: readonly Task[] = [
  {
    path: "add.py",
    before: "def add(a, b):\n    return a - b\n",
    instruction: "Change a - b to a + b.",
    after: "def add(a, b):\n    return a + b\n",
  },
  {
    path: "net.js",
    before: "const port = 80;\nconst tries = 3;\n",
    instruction: "Set tries to 5.",
    after: "const port = 80;\nconst tries = 5;\n",
  },
  {
    path: "hi.py",
    before: 'def hi():\n    print("Helo")\n',
    instruction: "Correct the spelling of Hello.",
    after: 'def hi():\n    print("Hello")\n',
  },
];

export function requestFor({ path, before, instruction }: Task): ChatRequest {
  return {
    system: "You are a coding agent. Do the task by calling a tool.",
    tools: [EDIT],
    messages: [{ role: "user", text: `The file ${path} holds:\n${before}\n${instruction}` }],
    effort: "low",
  };
}

/** Reads a reply as a turn would, and makes its edit on the task's text. */
export function judgeReply(task: Task, { text, calls }: Pick<Reply, "text" | "calls">): Trial {
  const written = calls.length ? calls : findTextCalls(text, isEdit).calls;
  const [edit] = written.flatMap((call) => editIn(call) ?? []);
  if (!edit) return { call: "none", landed: false };
  const call = calls.length ? "native" : "text";
  try {
    const edited = editText(task.before, edit, task.path).text;
    return { call, landed: edit.path.endsWith(task.path) && normalise(edited) === normalise(task.after) };
  } catch (error) {
    if (error instanceof KolkError) return { call, landed: false };
    throw error;
  }
}

function isEdit(name: string): boolean {
  return resolveToolName(name, [EDIT.name]) !== undefined;
}

function editIn(call: RawCall): { path: string; old: string; new: string } | undefined {
  const given = call.flaw ?? decodeArguments(call.args);
  if (!isEdit(call.name) || typeof given === "string") return undefined;
  const { path, old, new: replacement } = fitArguments(given, EDIT).args;
  const whole = typeof path === "string" && typeof old === "string" && typeof replacement === "string";
  return whole && old ? { path, old, new: replacement } : undefined;
}

/** Removes differences that do not change the program: inner spaces and the kind of quote. */
function normalise(code: string): string {
  return code.replace(/(?<=\S) +/g, "").replaceAll("'", '"').trimEnd();
}
