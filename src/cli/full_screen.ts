import { BUILD } from "../platform/build_info.ts";
import { App } from "../tui/app.ts";
import { EXIT, onEndingSignals, SIGNAL_EXIT } from "./exit_codes.ts";
import { type Launch, withHost } from "./launch.ts";

export function openFullScreen(launch: Launch): Promise<number> {
  const { invocation, env, terminal } = launch;
  // Signals are caught from the start, because dying at the trust prompt would leave the terminal in raw mode.
  let onSignal: (exitCode: number) => void = Deno.exit;
  onEndingSignals((exitCode) => onSignal(exitCode));
  Deno.addSignalListener("SIGQUIT", () => Deno.exit(SIGNAL_EXIT.SIGQUIT));
  return withHost(launch, true, async (host) => {
    const app = new App({ host, env, version: BUILD.version, options: invocation.session });
    let code: number = EXIT.ok;
    onSignal = (exitCode) => {
      // While an external editor has the terminal, its Ctrl+C also reaches kolk.
      if (exitCode === EXIT.interrupted && app.isSuspended) return;
      code = exitCode;
      app.exit();
    };
    // Whatever else is printed, such as a crash, must not land on a screen that is about to vanish.
    terminal.setFooter({ draw(): void {}, erase: () => app.restoreTerminal() });
    const resumable = await app.run(invocation.prompt);
    if (app.draft) terminal.note(`Not sent:\n${app.draft}`);
    if (resumable) terminal.note(`Resume with: kolk --session ${resumable}`, "dim");
    return code;
  });
}
