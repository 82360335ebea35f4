import type { SessionClient } from "../../session/client.ts";
import type { Terminal } from "../terminal.ts";
import type { Keyboard } from "./keyboard.ts";

/** Prompts the user for the session's approvals and questions. `shared` is a keyboard that is already in use. */
export function promptForApprovals(session: SessionClient, terminal: Terminal, shared?: Keyboard): void {
  let dialog: AbortController | undefined;
  let check: AbortController | undefined;
  session.subscribe(async ({ type }) => {
    if (type === "check.started") check = new AbortController();
    if (type === "tool.started" && check) {
      const { signal } = check;
      await (await import("./skip_check.ts")).offerSkip(session, terminal, shared, signal);
    }
    if (type !== "tool.finished") return;
    check?.abort();
    check = undefined;
  });
  session.subscribe(async ({ type, data }) => {
    // Another client, or the end of the turn, may have resolved the question.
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
