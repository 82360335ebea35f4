import { App } from "../tui/app.ts";
import { EXIT, SIGNAL_EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./open.ts";
import { onEndingSignals } from "./signals.ts";
import { VERSION } from "./version.ts";

export function openFullScreen(launch: Launch): Promise<number> {
  const { invocation, env, terminal } = launch;
  // Caught from the start, since a process that a signal kills at the trust prompt leaves the terminal in raw mode.
  let onSignal: (exitCode: number) => void = Deno.exit;
  onEndingSignals((exitCode) => onSignal(exitCode));
  Deno.addSignalListener("SIGQUIT", () => Deno.exit(SIGNAL_EXIT.SIGQUIT));
  return withHost(launch, true, async (host) => {
    const app = new App({ host, env, version: VERSION, options: invocation.session });
    let code: number = EXIT.ok;
    onSignal = (exitCode) => {
      // The editor, while it has the terminal, shares its Ctrl+C with kolk.
      if (exitCode === EXIT.interrupted && app.isAway) return;
      code = exitCode;
      app.exit();
    };
    // Whatever else is printed, such as a crash, must not land on a screen that is about to vanish.
    terminal.setFooter({ draw(): void {}, erase: () => app.giveBackTerminal() });
    const resumable = await app.run(invocation.prompt);
    if (app.draft) terminal.note(`Not sent:\n${app.draft}`);
    if (resumable) terminal.note(`Resume with: kolk --session ${resumable}`, "dim");
    return code;
  });
}
