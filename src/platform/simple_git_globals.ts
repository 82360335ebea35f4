// This must be imported before simple-git, whose dependencies use these globals as they load.
import { createRequire } from "node:module";

// Some of them are CommonJS, and a bundle has no `require`.
Object.assign(globalThis, { require: createRequire(import.meta.url) });
// With DEBUG set, they would print environments and unmasked diffs. Commands keep it, from the captured environment.
Deno.env.delete("DEBUG");
