import { asKolkError } from "../protocol/errors.ts";
import { attend } from "./attend.ts";
import { askPrompt } from "./dialogs.ts";
import { EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./open.ts";
import { answersAnother, showProblems, TextProgress } from "./progress.ts";
import { onEndingSignals } from "./signals.ts";
import { VERSION } from "./version.ts";

/** A session in the terminal's own scrollback: one prompt after another. */
export function converse(launch: Launch): Promise<number> {
  const { invocation, terminal } = launch;
  return withHost(launch, true, async (host) => {
    const session = await host.openSession({ ...invocation.session, attended: true });
    const progress = new TextProgress(terminal);
    let answered = false;
    session.subscribe((event) => {
      if (answersAnother(event)) return;
      progress.show(event);
      showProblems(terminal, event);
      answered ||= event.type === "usage.reported";
    });
    attend(session, terminal);
    onEndingSignals((exitCode) => {
      if (exitCode === EXIT.interrupted) session.send({ type: "turn.cancel", data: {} }).catch(() => {});
      else session.close().finally(() => Deno.exit(exitCode));
    });

    terminal.note(`kolk ${VERSION}. Ctrl+C stops a turn; at the prompt it leaves.`, "dim");
    for (let prompt = invocation.prompt ?? await askPrompt(); prompt !== undefined; prompt = await askPrompt()) {
      if (/^\s*\/(exit|quit)\s*$/i.test(prompt)) break;
      if (!prompt.trim()) continue;
      await session.send({ type: "turn.start", data: { prompt } })
        .catch((error) => terminal.note(`kolk: ${asKolkError(error).message}`, "red"));
    }
    await session.close();
    if (answered) terminal.note(`Resume with: kolk --session ${session.id}`, "dim");
    return EXIT.ok;
  });
}
