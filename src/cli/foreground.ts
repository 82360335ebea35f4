import type { Environment } from "../platform/environment.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import type { ForegroundRequest, PairingRequest } from "../protocol/views.ts";
import type { SessionClient } from "../session/client.ts";
import type { Keyboard } from "./keyboard.ts";
import { answersAnother } from "./progress.ts";

/** Sends a prompt. If it is a command that wants the terminal for a program, that runs too. One that wants pages served is given back. */
export async function sendAndLend(
  session: SessionClient,
  command: SessionCommand,
  { env, keyboard }: { env: Environment; keyboard?: Keyboard },
): Promise<PairingRequest | undefined> {
  let lending: ForegroundRequest | undefined;
  let pairing: PairingRequest | undefined;
  const unsubscribe = session.subscribe((event) => {
    const effect = event.type === "command.finished" && !answersAnother(event) ? event.data.effect : undefined;
    if (effect?.kind === "lend") lending = effect;
    if (effect?.kind === "pair") pairing = effect;
  });
  await session.send(command).finally(unsubscribe);
  if (!lending) return pairing;
  const { runInForeground } = await import("../platform/terminal.ts");
  const takeBack = keyboard?.letGo();
  const code = await runInForeground(lending, env);
  takeBack?.();
  await session.send({ type: "command.run", data: { line: `${lending.after} ${code}` } });
}
