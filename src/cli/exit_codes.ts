export const EXIT = { ok: 0, failed: 1, usage: 2, stopped: 3, needs_approval: 4, interrupted: 130 } as const;

/** As a shell reports a process that these signals ended. */
export const SIGNAL_EXIT = { SIGHUP: 129, SIGINT: EXIT.interrupted, SIGQUIT: 131, SIGPIPE: 141, SIGTERM: 143 } as const;
