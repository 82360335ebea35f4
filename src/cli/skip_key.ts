import { sleep } from "../util/time.ts";
import type { SessionClient } from "../session/client.ts";
import { isControl } from "./key_decoder.ts";
import { Keyboard } from "./keyboard.ts";
import type { Terminal } from "./terminal.ts";

/** A check that is over by then leaves the terminal alone. */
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
  const stopListening = (shared ?? new Keyboard(terminal)).listen((key, passOn) => {
    const type = key.name === "escape" ? "check.skip" : !shared && isControl(key, "c") ? "turn.cancel" : undefined;
    if (type) session.send({ type, data: {} }).catch(() => {});
    else passOn();
  });
  ended.addEventListener("abort", stopListening);
}
