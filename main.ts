import { main } from "./src/cli/main.ts";
import { captureEnvironment } from "./src/platform/environment.ts";

// A built kolk is one program, so it is also the sandbox's launcher.
if (Deno.args[0] === "--sandbox-launcher") await import("./src/platform/sandbox/launcher_main.ts");

// scripts/build/preload.js sets this if other builds are unpacked beside this one.
if ("kolkHasSiblings" in globalThis) await (await import("./src/release/installation.ts")).removeOlderBuilds();

Deno.exit(await main(Deno.args, captureEnvironment()));
