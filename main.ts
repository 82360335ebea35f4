import { main } from "./src/cli/main.ts";
import { captureEnvironment } from "./src/platform/environment.ts";

Deno.exit(await main(Deno.args, captureEnvironment()));
