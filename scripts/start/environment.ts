import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment } from "../../src/platform/environment.ts";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** npm describes this checkout to its scripts. Passed on, that would steer the `npm` that the model runs elsewhere. */
const ABOUT_THE_CHECKOUT =
  /^(INIT_CWD|npm_(package_.*|lifecycle_.*|command|execpath|node_execpath|config_(local_prefix|prefix|loglevel|omit_lockfile_registry_resolved)))$/;

/** The environment without what the task runner added. */
export function callersEnvironment(env: Environment): Environment {
  const added = (folder: string): boolean => {
    const owner = /^(.*\/)node_modules\/\.bin$/.exec(folder)?.[1];
    return (owner !== undefined && CHECKOUT.startsWith(owner)) || folder.endsWith("/node-gyp-bin");
  };
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !ABOUT_THE_CHECKOUT.test(name))),
    PATH: (env.PATH ?? "").split(delimiter).filter((folder) => !added(folder)).join(delimiter),
  };
}
