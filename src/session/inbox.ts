import { startTimer } from "../platform/time.ts";
import type { SessionCommand } from "../protocol/commands.ts";
import type { Store } from "../store/store.ts";

const POLL_MS = 200;

/** Carries out the commands that other processes leave for a session. Gives the function that stops it. */
export function watchInbox(
  store: Store,
  session: string,
  carryOut: (command: SessionCommand) => Promise<void>,
): () => void {
  // Whatever is there already was meant for an owner that has gone.
  store.inbox.take(session);
  const deliver = async (): Promise<void> => {
    for (const posted of store.inbox.take(session)) {
      const { sessionCommand } = await import("../protocol/commands.ts");
      const command = sessionCommand.safeParse(posted).data;
      // Not awaited: the next command may be the answer that this one waits for.
      if (command) carryOut(command).catch(() => {});
    }
  };
  const poll = (): void => {
    cancel = startTimer(POLL_MS, poll);
    deliver().catch(() => {});
  };
  let cancel = startTimer(POLL_MS, poll);
  return () => cancel();
}
