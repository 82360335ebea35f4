import type { RuleScope } from "../protocol/choices.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import type { EventData } from "../protocol/events.ts";
import { viewToText } from "../protocol/view_text.ts";
import { runDialog } from "./run_dialog.ts";
import { Keyboard } from "./keyboard.ts";
import { secretInput } from "./secret_input.ts";
import { type Style, Terminal } from "./terminal.ts";
import { type Verdict, yesOrNo } from "./yes_or_no.ts";

const STOP_TURN: SessionCommand = { type: "turn.cancel", data: {} };
const SCOPE_LETTERS: Record<string, RuleScope> = { s: "session", p: "project", e: "everywhere" };
const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red" };

/** For a question outside a session. Undefined on Ctrl+C. */
export async function askYesOrNo(
  message: string,
  terminal = new Terminal({}),
  signal?: AbortSignal,
): Promise<boolean | undefined> {
  terminal.note(message);
  const keyboard = new Keyboard(terminal);
  return (await runDialog<Verdict>(keyboard, (answer) => yesOrNo(keyboard, "[y/N] ", answer), signal))?.yes;
}

export function askTrust(
  terminal: Terminal,
  file: string,
  settings: string,
  signal?: AbortSignal,
): Promise<boolean | undefined> {
  terminal.note(`${file} sets things that can run programs, allow calls or send your code elsewhere:\n${settings}`);
  // As `.mcp.json` or `.kolk/settings.json`: long settings push the whole path off the screen.
  const shortName = file.replace(/.*\/(?=\.[^/]*(?:\/[^/]*)?$)/, "");
  return askYesOrNo(`Use these settings, until they change? They are in ${shortName}`, terminal, signal);
}

export async function askApproval(
  keyboard: Keyboard,
  { id, tool, reason, view, rules, preset }: EventData<"permission.requested">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  const { terminal } = keyboard;
  for (const line of viewToText(view).split(/\r?\n/)) {
    terminal.note(`  ${line}`, view.kind === "diff" ? DIFF_STYLES[line.charAt(0)] : undefined);
  }
  terminal.note(`${reason} Allow this ${tool} call?`, "yellow");
  if (rules) {
    terminal.note(
      `  s, p or e: yes, and keep for this session, this project or everywhere: ${rules.join(", ")}`,
      "dim",
    );
  }
  if (preset) terminal.note("  r: yes, and allow read-only commands such as ls and git status in every project", "dim");
  const letters = [...rules ? Object.keys(SCOPE_LETTERS) : [], ...preset ? ["r"] : []];
  const prompt = "[y/N, or n and a reason] ";
  const verdict = await runDialog<Verdict>(keyboard, (answer) => yesOrNo(keyboard, prompt, answer, letters), signal);
  if (!verdict) return STOP_TURN;
  return {
    type: "permission.resolve",
    data: verdict.yes
      ? { id, decision: "allow", keep: SCOPE_LETTERS[verdict.letter ?? ""], preset: verdict.letter === "r" }
      : { id, decision: "deny", reason: verdict.reason },
  };
}

export async function askQuestion(
  keyboard: Keyboard,
  { id, question, options, secret }: EventData<"question.asked">,
  signal: AbortSignal,
): Promise<SessionCommand> {
  const { optionList } = await import("./option_list.ts");
  keyboard.terminal.note(question, "yellow");
  const answer = await (secret
    // It takes keys at once, since those that were passed on would be shown.
    ? runDialog<string | null>(keyboard, (give) => secretInput(keyboard.terminal, give), signal, 0)
    : runDialog<string | null>(keyboard, (choose) => optionList(options, choose), signal));
  return answer === undefined ? STOP_TURN : { type: "question.answer", data: { id, answer } };
}
