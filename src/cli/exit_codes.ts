export const EXIT = { ok: 0, failed: 1, usage: 2, stopped: 3, needs_approval: 4, interrupted: 130 } as const;

/** The codes that a shell reports for a process that these signals ended. */
export const SIGNAL_EXIT = { SIGHUP: 129, SIGINT: EXIT.interrupted, SIGQUIT: 131, SIGPIPE: 141, SIGTERM: 143 } as const;

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `onSignal` with the exit code that the signal stands for. */
export function onEndingSignals(onSignal: (exitCode: number) => void): void {
  for (const signal of ENDING_SIGNALS) Deno.addSignalListener(signal, () => onSignal(SIGNAL_EXIT[signal]));
}
