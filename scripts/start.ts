/** Runs kolk from the checkout, in the directory that `npm start` or `deno task start` was called from. */
import { main } from "../src/cli/main.ts";
import { captureEnvironment } from "../src/platform/environment.ts";
import { callersEnvironment } from "./start/environment.ts";
import { privateOllamaIfNeeded } from "./start/model_source.ts";

const launched = captureEnvironment();
Deno.chdir(launched.INIT_CWD ?? ".");
const env = callersEnvironment(launched);
const ollama = await privateOllamaIfNeeded(Deno.args, env);
const exitCode = await main(Deno.args, ollama ? { ...env, OLLAMA_HOST: ollama.origin } : env);
await ollama?.stop();
Deno.exit(exitCode);
