// `deno task release`: builds every target into release/, and signs the list of them.
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";
import { exitWith } from "./build/failure.ts";
import { attempt } from "./build/programs.ts";
import { readOptions, USAGE } from "./release/options.ts";
import { release } from "./release/release.ts";

await exitWith(async () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const options = readOptions(Deno.args, root, {
    cwd: Deno.env.get("INIT_CWD") ?? Deno.cwd(),
    home: homedir(),
    origin: (await attempt("git", ["remote", "get-url", "origin"], { cwd: root })).stdout.trim(),
  });
  if (options === "help") console.log(USAGE);
  else await release(root, options, console.error);
  return 0;
});
