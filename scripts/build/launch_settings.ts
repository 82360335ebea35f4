/**
 * With --no-lazy the code cache holds every function, and not only the top level. Without tier-up a regular expression
 * is compiled once, and not to bytecode first. The optimiser waits longer than usual, since in a short run it costs
 * more than it gains.
 */
export const V8_FLAGS = "--v8-flags=--no-lazy,--invocation-count-for-maglev=4000,--no-regexp-tier-up";

/** Without lazy-dynamic-imports Deno reads and hashes every chunk at each start, needed or not. */
export const RUN_ARGUMENTS =
  `run -A -q --no-config --no-lock --no-npm --no-remote --unstable-lazy-dynamic-imports ${V8_FLAGS}`;

/** These steer Deno's start. The caller's values are meant for other programs, and preload.js puts them back. */
export const SET_ASIDE =
  "DENO_DIR DENO_NO_UPDATE_CHECK DENO_DISABLE_NODE_SHIM DENO_V8_FLAGS DENO_COVERAGE_DIR NODE_OPTIONS OTEL_DENO";
