import { main } from "./src/cli/main.ts";
import { captureEnvironment } from "./src/platform/environment.ts";

// A built kolk is one program, so it is also the sandbox's launcher.
if (Deno.args[0] === "--sandbox-launcher") await import("./src/platform/sandbox/launcher_main.ts");

Deno.exit(await main(Deno.args, captureEnvironment()));
