import { SIGNAL_EXIT } from "./exit_codes.ts";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `onSignal` with the exit code that the signal stands for. */
export function onEndingSignals(onSignal: (exitCode: number) => void): void {
  for (const signal of ENDING_SIGNALS) Deno.addSignalListener(signal, () => onSignal(SIGNAL_EXIT[signal]));
}
