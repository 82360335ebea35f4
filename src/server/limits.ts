export const DEFAULT_PORT = 18_800;

/** This limits a request body, and a line on stdin. */
export const MAX_COMMAND_BYTES = 1_000_000;

/** This limits the body of a request that has no token. */
export const MAX_ANONYMOUS_BYTES = 1000;

/** How many of a browser's pages can be streamed at once. */
export const MAX_PAGE_STREAMS = 4;
