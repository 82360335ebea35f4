import type { SessionClient } from "../session/client.ts";
import type { Terminal } from "./terminal.ts";

/** Puts the session's approvals and questions to the person at the terminal. */
export function attend(session: SessionClient, terminal: Terminal): void {
  let dialog: AbortController | undefined;
  session.subscribe(async ({ type, data }) => {
    // It may have been settled from elsewhere, or by the end of the turn.
    if (type === "permission.resolved" || type === "question.answered") dialog?.abort();
    if (type !== "permission.requested" && type !== "question.asked") return;
    const { signal } = dialog = new AbortController();
    const { askApproval, askQuestion } = await import("./dialogs.ts");
    if (signal.aborted) return;
    terminal.endLine();
    const command = await (type === "question.asked" ? askQuestion(data, signal) : askApproval(terminal, data, signal));
    if (!signal.aborted) await session.send(command).catch(() => {});
  });
}
