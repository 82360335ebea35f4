// `deno task release`: builds every target into release/, and signs the list of them.
import { fileURLToPath } from "node:url";
import { exitWith } from "./build/failure.ts";
import { readOptions, USAGE } from "./release/options.ts";
import { release } from "./release/release.ts";

await exitWith(async () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const options = readOptions(Deno.args, root, Deno.env.get("INIT_CWD") ?? Deno.cwd());
  if (options === "help") console.log(USAGE);
  else await release(root, options, console.error);
  return 0;
});
