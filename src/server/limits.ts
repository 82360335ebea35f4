export const DEFAULT_PORT = 18_800;

/** Of a request's body, and of a line on stdin. */
export const MAX_COMMAND_BYTES = 1_000_000;

/** Of the body of someone who has no token. */
export const MAX_ANONYMOUS_BYTES = 1000;
