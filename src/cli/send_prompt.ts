import type { Environment } from "../platform/environment.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import type { ForegroundRequest, PairingRequest } from "../protocol/views.ts";
import type { SessionClient } from "../session/client.ts";
import type { Keyboard } from "./plain/keyboard.ts";
import { isForOtherClient } from "./text_output.ts";

/** Sends a prompt, and runs any program that its command needs the terminal for. Returns a pairing request, if any. */
export async function sendPrompt(
  session: SessionClient,
  command: SessionCommand,
  { env, keyboard }: { env: Environment; keyboard?: Keyboard },
): Promise<PairingRequest | undefined> {
  let foreground: ForegroundRequest | undefined;
  let pairing: PairingRequest | undefined;
  const unsubscribe = session.subscribe((event) => {
    const effect = event.type === "command.finished" && !isForOtherClient(event) ? event.data.effect : undefined;
    if (effect?.kind === "lend") foreground = effect;
    if (effect?.kind === "pair") pairing = effect;
  });
  await session.send(command).finally(unsubscribe);
  if (!foreground) return pairing;
  const { runInForeground } = await import("../platform/terminal.ts");
  const reacquire = keyboard?.release();
  const code = await runInForeground(foreground, env);
  reacquire?.();
  await session.send({ type: "command.run", data: { line: `${foreground.after} ${code}` } });
}
