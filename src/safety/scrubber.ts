import type { Environment } from "../platform/environment.ts";

/** kolk's own secrets. Commands do not inherit them, and no tool result shows their values. */
export const OWN_SECRETS = ["KOLK_API_KEY", "KOLK_TOKEN"];

/** Shorter values, such as the "none" that local servers take for a key, would match ordinary text. */
const SHORTEST_SECRET = 8;

export type Scrub = (text: string) => string;

export function scrubberFor(env: Environment): Scrub {
  const secrets = OWN_SECRETS
    .map((name) => ({ name, value: env[name]?.trim() ?? "" }))
    .filter(({ value }) => value.length >= SHORTEST_SECRET);
  return (text) => secrets.reduce((clean, { name, value }) => clean.replaceAll(value, `[${name} hidden]`), text);
}
