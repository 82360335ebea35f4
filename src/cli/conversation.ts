import { asKolkError } from "../protocol/errors.ts";
import { PagesServer } from "../server/pages_server.ts";
import { attend } from "./approvals.ts";
import { EXIT } from "./exit_codes.ts";
import { Keyboard } from "./keyboard.ts";
import { sendAndLend } from "./foreground.ts";
import { type Launch, withHost } from "./open.ts";
import { answersAnother, showProblems, TextProgress } from "./progress.ts";
import { PromptInput } from "./prompt_input.ts";
import { onEndingSignals } from "./signals.ts";
import { VERSION } from "./version.ts";

/** A session in the terminal's own scrollback: one prompt after another. */
export function converse(launch: Launch): Promise<number> {
  const { invocation, terminal } = launch;
  // Caught from the start, since a process that a signal kills at the trust prompt leaves the terminal in raw mode.
  let onSignal: (exitCode: number) => void = Deno.exit;
  onEndingSignals((exitCode) => onSignal(exitCode));
  return withHost(launch, true, async (host) => {
    const session = await host.openSession({ ...invocation.session, attended: true, lasting: true, servesPages: true });
    const pages = new PagesServer({ host, env: launch.env, notify: (message) => terminal.note(message, "dim") });
    const progress = new TextProgress(terminal);
    let answered = false;
    session.subscribe((event) => {
      if (answersAnother(event)) return;
      progress.show(event);
      showProblems(terminal, event);
      answered ||= event.type === "usage.reported";
    });
    const cancel = (): void => void session.send({ type: "turn.cancel", data: {} }).catch(() => {});
    const keyboard = new Keyboard(terminal);
    const input = new PromptInput(keyboard, cancel);
    attend(session, terminal, keyboard);
    onSignal = (exitCode) => {
      if (exitCode === EXIT.interrupted) cancel();
      else session.close().finally(() => Deno.exit(exitCode));
    };

    terminal.note(`kolk ${VERSION}. Type a task or /help. Ctrl+C stops a turn; Ctrl+D leaves.`, "dim");
    for (let prompt = invocation.prompt ?? await input.next(); prompt !== undefined; prompt = await input.next()) {
      if (/^\s*\/(exit|quit)\s*$/i.test(prompt)) break;
      if (!prompt.trim()) continue;
      await sendAndLend(session, { type: "turn.start", data: { prompt } }, { env: launch.env, keyboard })
        .then(async (wish) => wish && terminal.note(await pages.pair(wish)))
        .catch((error) => terminal.note(`kolk: ${asKolkError(error).message}`, "red"));
    }
    input.close();
    await session.close();
    await pages.close();
    if (answered) terminal.note(`Resume with: kolk --session ${session.id}`, "dim");
    return EXIT.ok;
  });
}
