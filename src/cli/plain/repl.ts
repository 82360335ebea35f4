import { BUILD } from "../../platform/build_info.ts";
import { asKolkError } from "../../protocol/errors.ts";
import { PagesServer } from "../../server/pages_server.ts";
import { EXIT, onEndingSignals } from "../exit_codes.ts";
import { type Launch, withHost } from "../launch.ts";
import { sendPrompt } from "../send_prompt.ts";
import { isForOtherClient, showProblems, TextProgress } from "../text_output.ts";
import { promptForApprovals } from "./approvals.ts";
import { Keyboard } from "./keyboard.ts";
import { PromptInput } from "./prompt_input.ts";

/** Runs a session in the line mode: one prompt after another, in the terminal's scrollback. */
export function runRepl(launch: Launch): Promise<number> {
  const { invocation, terminal } = launch;
  // Signals are caught from the start, because dying at the trust prompt would leave the terminal in raw mode.
  let onSignal: (exitCode: number) => void = Deno.exit;
  onEndingSignals((exitCode) => onSignal(exitCode));
  return withHost(launch, true, async (host) => {
    const session = await host.openSession({ ...invocation.session, attended: true, lasting: true, servesPages: true });
    const pages = new PagesServer({ host, env: launch.env, notify: (message) => terminal.note(message, "dim") });
    const progress = new TextProgress(terminal);
    let answered = false;
    session.subscribe((event) => {
      if (isForOtherClient(event)) return;
      progress.show(event);
      showProblems(terminal, event);
      answered ||= event.type === "usage.reported";
    });
    const cancel = (): void => void session.send({ type: "turn.cancel", data: {} }).catch(() => {});
    const keyboard = new Keyboard(terminal);
    const input = new PromptInput(keyboard, cancel);
    promptForApprovals(session, terminal, keyboard);
    onSignal = (exitCode) => {
      if (exitCode === EXIT.interrupted) cancel();
      else session.close().finally(() => Deno.exit(exitCode));
    };

    terminal.note(`kolk ${BUILD.version}. Type a task or /help. Ctrl+C stops a turn; Ctrl+D exits.`, "dim");
    for (let prompt = invocation.prompt ?? await input.next(); prompt !== undefined; prompt = await input.next()) {
      if (/^\s*\/(exit|quit)\s*$/i.test(prompt)) break;
      if (!prompt.trim()) continue;
      // A shell command must not reach the model as if it were a request.
      const data = { prompt: prompt.replace(/^!/, "/shell ") };
      await sendPrompt(session, { type: "turn.start", data }, { env: launch.env, keyboard })
        .then(async (pairing) => pairing && terminal.note(await pages.pair(pairing)))
        .catch((error) => terminal.note(`kolk: ${asKolkError(error).message}`, "red"));
    }
    input.close();
    await session.close();
    await pages.close();
    if (answered) terminal.note(`Resume with: kolk --session ${session.id}`, "dim");
    return EXIT.ok;
  });
}
