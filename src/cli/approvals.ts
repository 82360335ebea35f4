import type { SessionClient } from "../session/client.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Terminal } from "./terminal.ts";

/** Puts the session's approvals and questions to the user at the terminal. `shared` is a keyboard already in use. */
export function attend(session: SessionClient, terminal: Terminal, shared?: Keyboard): void {
  let dialog: AbortController | undefined;
  let check: AbortController | undefined;
  session.subscribe(async ({ type }) => {
    if (type === "check.started") check = new AbortController();
    if (type === "tool.started" && check) {
      const { signal } = check;
      await (await import("./skip_key.ts")).offerSkip(session, terminal, shared, signal);
    }
    if (type !== "tool.finished") return;
    check?.abort();
    check = undefined;
  });
  session.subscribe(async ({ type, data }) => {
    // It may have been settled from elsewhere, or by the end of the turn.
    if (type === "permission.resolved" || type === "question.answered") dialog?.abort();
    if (type !== "permission.requested" && type !== "question.asked") return;
    const { signal } = dialog = new AbortController();
    const { askApproval, askQuestion } = await import("./dialogs.ts");
    const keyboard = shared ?? new (await import("./keyboard.ts")).Keyboard(terminal);
    if (signal.aborted) return;
    const command =
      await (type === "question.asked" ? askQuestion(keyboard, data, signal) : askApproval(keyboard, data, signal));
    if (!signal.aborted) await session.send(command).catch(() => {});
  });
}
