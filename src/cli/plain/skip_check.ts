import type { SessionClient } from "../../session/client.ts";
import { sleep } from "../../util/time.ts";
import type { Terminal } from "../terminal.ts";
import { Keyboard } from "./keyboard.ts";

/** A check that finishes within this time shows no hint. */
const OFFER_AFTER_MS = 1000;

/** Lets Esc skip the check, until `ended` aborts. */
export async function offerSkip(
  session: SessionClient,
  terminal: Terminal,
  shared: Keyboard | undefined,
  ended: AbortSignal,
): Promise<void> {
  await sleep(OFFER_AFTER_MS, ended).catch(() => {});
  if (ended.aborted) return;
  terminal.note("  (Esc skips the check.)", "dim");
  const stopListening = (shared ?? new Keyboard(terminal)).listen((_, action, passOn) => {
    const type = action === "escape" ? "check.skip" : !shared && action === "interrupt" ? "turn.cancel" : undefined;
    if (type) session.send({ type, data: {} }).catch(() => {});
    else passOn();
  });
  ended.addEventListener("abort", stopListening);
}
