import type { ExtensionPrompt } from "../extensions/prompt_section.ts";
import type { Mode, PromptKind } from "../protocol/choices.ts";
import type { Attachment, PromptPrefix } from "../protocol/messages.ts";
import { signature, type Toolbox } from "../tools/toolbox.ts";
import { fullPrompt } from "./full_prompt.ts";

// No prompt for a smaller model names the date or the tier, so that a local server can reuse its cache across a project's sessions.

const CHAT = "You are kolk, an assistant for programmers, in a terminal. " +
  "In this mode you cannot read or change files or run commands. Answer briefly and exactly.";

const CODE = `You are kolk, a coding agent in the user's terminal (${Deno.build.os}). \
Do the task yourself by calling tools; never just describe a step.
- Paths are relative to the working directory.
- Read a file before you change it. Use edit for a part of a file and write for a new one.
- After a change, run the tests if there are any.
- If a call fails, read why and try something different.
- When the task is done, or needs no tool, answer briefly. Report only what you really did.`;

const AGENT = `You are kolk, a coding agent that leads subagents, in the user's terminal (${Deno.build.os}).
- Read just enough of the project to plan. Then call subagent once, with all the tasks. Only they can change files or run commands.
- Use as few tasks as will do. Write each prompt so that it stands alone and names its files, by relative paths.
- No two tasks that run side by side change the same file. Use after where a task needs another's work.
- Then answer briefly. Say what was done, what failed and what is missing.`;
const AGENT_MODE_TOOLS = ["read", "list", "glob", "grep", "symbols", "use", "subagent"];
const FULL_AGENT_MODE_TOOLS = ["fetch", "web_search", "ask", "sessions", "memory", "todo"];

const GUIDED = `You are kolk, an expert programmer who works on the user's files.
To change or create a file, write its path, then the new or changed functions in a code block.
If you need a file that you have not seen, write: READ path
To find text, write: SEARCH text
To run a command, write: RUN command
Be brief.`;

/** In the modes that have tools, guided and large models have prompt prefixes of their own. */
export function promptKind(mode: Mode, { guided, isLarge }: { guided: boolean; isLarge: boolean }): PromptKind {
  return mode === "chat" ? mode : guided ? "guided" : isLarge ? `full ${mode}` : mode;
}

/**
 * The notes go into the prefix so that no compaction loses them, and a local server reads them while the user types.
 */
export function promptPrefixFor(
  kind: PromptKind,
  toolbox: Toolbox,
  notes: Attachment[],
  offer: ExtensionPrompt,
  session: string,
): PromptPrefix {
  const own = ownPrefix(kind, toolbox);
  const isFull = kind.startsWith("full");
  const { tools = [], text = "", names = [] } = own.tools.length ? offer : {};
  return {
    ...own,
    system: [own.system, text, ...notes.map(({ text }) => text), isFull && session].filter(Boolean).join("\n\n"),
    tools: [...own.tools, ...tools],
    ...isFull && { session },
    ...notes.length && { notes },
    ...names.length && { extras: names },
  };
}

function ownPrefix(kind: PromptKind, toolbox: Toolbox): PromptPrefix {
  if (kind === "guided") return { system: GUIDED, tools: [], guided: true };
  if (kind === "chat") return { system: CHAT, tools: [] };
  const mode = kind.endsWith("agent") ? "agent" : "code";
  const isFull = kind !== mode;
  const allowed = [...AGENT_MODE_TOOLS, ...isFull ? FULL_AGENT_MODE_TOOLS : []];
  const tools = (isFull ? toolbox.fullSpecs() : toolbox.offeredSpecs())
    .filter(({ name }) => mode !== "agent" || allowed.includes(name));
  if (isFull) return { system: fullPrompt(mode), tools };
  const rare = toolbox.deferred.map((tool) => signature(tool.spec())).join(", ");
  return { system: `${mode === "agent" ? AGENT : CODE}\nMore tools, called through use: ${rare}.`, tools };
}
