/** A snapshot of the working tree skips a larger file. */
export const LARGE_FILE = 10e6;
/** The most that is saved of one file that is about to be replaced, by a file tool or by a restore. */
export const REPLACED_FILE = 200e6;
/** The most that one snapshot adds. */
export const SNAPSHOT_BYTES = 1e9;
/** How long a command waits for its snapshot. */
export const DEADLINE_MS = 10_000;

export const STORE_BYTES = 2e9;
export const KEPT_DAYS = 30;
