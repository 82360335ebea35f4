// Approvals and questions in the line mode. The options and key handling come from the full screen's dialogs.
import type { SessionCommand } from "../../protocol/commands.ts";
import type { EventData } from "../../protocol/events.ts";
import { viewToText } from "../../protocol/view_text.ts";
import { persistentApprovals } from "../../tui/dialogs/approval.ts";
import type { Dialog } from "../../tui/dialogs/dialog.ts";
import { questionDialog } from "../../tui/dialogs/question.ts";
import type { Action } from "../../tui/keybindings.ts";
import type { Input } from "../../tui/terminal/input_decoder.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { abortable, sleep } from "../../util/time.ts";
import { type Footer, type Style, Terminal } from "../terminal.ts";
import { Keyboard } from "./keyboard.ts";
import { LineEditor } from "./line_editor.ts";

const STOP_TURN: SessionCommand = { type: "turn.cancel", data: {} };
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red" };
/** The pause is counted in steps, so that time in which no key could be read does not count as a pause. */
const PAUSE_STEPS = 5;
const STEP_MS = 100;

interface Widget extends Footer, Pick<Dialog, "handle" | "skipsTypingGuard"> {}

/** `letter` is set when the user agreed with one of the extra letters on offer. */
type YesOrNo = { yes: true; letter?: string } | { yes: false; reason?: string };

/** Asks a question outside a session. Returns undefined on Ctrl+C. */
export async function askYesOrNo(
  message: string,
  terminal = new Terminal({}),
  signal?: AbortSignal,
): Promise<boolean | undefined> {
  terminal.note(message);
  const keyboard = new Keyboard(terminal);
  return (await runDialog<YesOrNo>(keyboard, (answer) => yesOrNo(keyboard, "[y/N] ", answer), signal))?.yes;
}

export function askTrust(
  terminal: Terminal,
  file: string,
  settings: string,
  signal?: AbortSignal,
): Promise<boolean | undefined> {
  terminal.note(
    `${file} has settings that can run programs, allow tool calls or send your code elsewhere:\n${settings}`,
  );
  // The question repeats the file's short name, because long settings push its path off the screen.
  const shortName = file.replace(/.*\/(?=\.[^/]*(?:\/[^/]*)?$)/, "");
  return askYesOrNo(`Trust the settings in ${shortName} until they change?`, terminal, signal);
}

export async function askApproval(
  keyboard: Keyboard,
  request: EventData<"permission.requested">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  const { id, tool, reason, view, rules } = request;
  const { terminal } = keyboard;
  const { scopes, presets } = persistentApprovals(request);
  for (const line of viewToText(view).split(/\r?\n/)) {
    terminal.note(`  ${line}`, view.kind === "diff" ? DIFF_STYLES[line.charAt(0)] : undefined);
  }
  terminal.note(`${reason} Allow this ${tool} call?`, "yellow");
  const saved = rules?.join(", ");
  if (saved) terminal.note(`  s, p or e: yes, and save for this session, this project or everywhere: ${saved}`, "dim");
  if (presets.length) {
    terminal.note("  r: yes, and allow read-only commands such as ls and git status in every project", "dim");
  }
  const offered = new Map([...scopes, ...presets].map(({ key, decision }) => [key, decision]));
  const prompt = "[y/N, or n and a reason] ";
  const reply = await runDialog<YesOrNo>(
    keyboard,
    (done) => yesOrNo(keyboard, prompt, done, [...offered.keys()]),
    signal,
  );
  if (!reply) return STOP_TURN;
  if (!reply.yes) return { type: "permission.resolve", data: { id, decision: "deny", reason: reply.reason } };
  return { type: "permission.resolve", data: { id, decision: "allow", ...offered.get(reply.letter ?? "") } };
}

export async function askQuestion(
  keyboard: Keyboard,
  question: EventData<"question.asked">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  const { terminal } = keyboard;
  terminal.note(question.question, "yellow");
  // The question is already in the scrollback, so the dialog needs no title.
  const untitled = { ...question, question: "" };
  const answer = await runDialog<string | null>(
    keyboard,
    (done) => inline(terminal, questionDialog(untitled, done)),
    signal,
  );
  if (answer && !question.secret) terminal.note(`  ${answer}`, "dim");
  return answer === undefined ? STOP_TURN : { type: "question.answer", data: { id: question.id, answer } };
}

/**
 * Shows a widget once the user has paused typing. Earlier keys were meant for something else, and are passed on.
 * Returns undefined on Ctrl+C, or when `signal` aborts.
 */
async function runDialog<T>(
  keyboard: Keyboard,
  build: (answer: (value: T) => void) => Widget,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const { terminal } = keyboard;
  const interrupt = new AbortController();
  const ended = signal ? AbortSignal.any([signal, interrupt.signal]) : interrupt.signal;
  const { promise, resolve } = Promise.withResolvers<T>();
  const widget = build(resolve);
  let isShown = false;
  let paused = 0;
  const stopListening = keyboard.listen((input, action, passOn) => {
    if (action === "interrupt") interrupt.abort();
    else if (isShown) return widget.handle(input, action === "deleteOrQuit" ? "escape" : action);
    paused = 0;
    passOn();
  });
  try {
    while (!widget.skipsTypingGuard && paused++ < PAUSE_STEPS) await sleep(STEP_MS, ended);
    isShown = true;
    terminal.endLine();
    terminal.setFooter(widget);
    return await abortable(promise, ended);
  } catch (error) {
    if (!ended.aborted) throw error;
    return undefined;
  } finally {
    terminal.setFooter(undefined);
    stopListening();
  }
}

/** Draws one of the full screen's dialogs below the output, as plain text. */
function inline(terminal: Terminal, dialog: Dialog): Widget {
  let height = 0;
  let isTyping = false;
  return {
    skipsTypingGuard: dialog.skipsTypingGuard,
    draw(): void {
      const size = tryOrUndefined(() => Deno.consoleSize());
      const { rows } = dialog.frame((size?.columns || 80) - 1, (size?.rows || 24) - 1);
      const lines = rows.map(({ spans }) => spans.map(({ text }) => text).join("")).filter(Boolean);
      height = lines.length;
      terminal.draw(`${lines.join("\n")}\n`);
    },
    erase: () => terminal.draw(`\x1b[${height}A\r\x1b[J`),
    handle(input: Input, action: Action | undefined): void {
      // Neither a digit within a sentence nor the Enter that ends it picks an option.
      const isClaimed = (dialog.claim?.(input, action, isTyping) ?? "yes") === "yes";
      isTyping = !isClaimed && action !== "send";
      if (isClaimed) terminal.aboveFooter(() => dialog.handle(input, action));
    },
  };
}

/** Only a whole line of `y`, `yes` or one of `letters` agrees, so that no letter of a sentence can. Esc declines. */
function yesOrNo(keyboard: Keyboard, prompt: string, answer: (reply: YesOrNo) => void, letters: string[] = []): Widget {
  const { terminal } = keyboard;
  // If the user paused after typing "sorr", the next line may well be "y".
  let mayEndSentence: boolean | undefined;
  const editor = new LineEditor(terminal, prompt, (line) => {
    const letter = letters.find((offered) => offered === line.trim().toLowerCase());
    const yes = letter !== undefined || /^y(es)?$/i.test(line.trim());
    const no = /^(?:no?(?:[\s,.:;!]+(.*))?)?$/is.exec(line.trim());
    if (no) return answer({ yes: false, reason: no[1] || undefined });
    if (yes && !mayEndSentence) return answer({ yes, letter });
    terminal.note(yes ? "You were typing when this prompt appeared. Please answer again." : "Answer y or n.", "yellow");
    mayEndSentence = false;
    terminal.setFooter(editor);
  });
  return {
    draw(): void {
      mayEndSentence ??= keyboard.midSentence;
      editor.draw();
    },
    erase: () => editor.erase(),
    handle: (input, action) => action === "escape" ? answer({ yes: false }) : editor.handle(input, action),
  };
}
