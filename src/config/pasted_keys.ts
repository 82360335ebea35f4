import { isRecord } from "../protocol/validate.ts";

const VARIABLE = /^[a-z_]\w*$/i;
/** Many keys would pass for a variable's name, but for their long run of random characters. */
const RANDOM_RUN = /(?=[a-z]{0,23}\d)[a-z\d]{16}|[a-z]{24}/i;

/** Removes each `apiKeyEnv` that may be the key itself, so that nothing can show it. Gives the names of those endpoints. */
export function dropPastedKeys(endpoints: unknown): string[] {
  return Object.entries(isRecord(endpoints) ? endpoints : {}).flatMap(([name, endpoint]) => {
    if (!isRecord(endpoint) || typeof endpoint.apiKeyEnv !== "string") return [];
    if (VARIABLE.test(endpoint.apiKeyEnv) && !RANDOM_RUN.test(endpoint.apiKeyEnv)) return [];
    delete endpoint.apiKeyEnv;
    return [name];
  });
}
