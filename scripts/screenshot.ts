// `deno task screenshot <repository> [kolk's flags]`: has a real model fix the failing tests in a copy of a repository,
// and saves the screen for the README.
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { sleep } from "../src/util/time.ts";
import { environment } from "./bench/turn.ts";
import { buildBinary } from "./build/binary.ts";
import { exitWith, Failure } from "./build/failure.ts";
import { run } from "./build/programs.ts";
import { inScratchFolder } from "./build/scratch.ts";
import { Emulator } from "./terminal/emulator.ts";
import { pictureOf } from "./terminal/picture.ts";

const PROMPT = "The tests fail. Fix the bug.";
/** A question ignores the keys that come right after it. */
const TYPING_GUARD_MS = 1500;
const TURN_LIMIT_MS = 400_000;

await exitWith(() =>
  inScratchFolder("kolk-picture-", async (folder) => {
    const [repository, ...flags] = Deno.args;
    if (!repository) throw new Failure("Name a repository whose tests fail: deno task screenshot <repository>");
    const root = fileURLToPath(new URL("..", import.meta.url));
    const binary = await buildBinary(root);
    // With the project directly in the home, its paths can be shown from `~`.
    const cwd = join(folder, basename(resolve(repository)));
    await run("cp", ["-R", resolve(repository), cwd]);
    await Deno.mkdir(join(folder, "tmp"));
    const env = {
      ...environment(folder),
      HOME: Deno.realPathSync(folder),
      OLLAMA_HOST: Deno.env.get("OLLAMA_HOST") ?? "",
    };
    const ui = new Emulator([binary, "-P", "full-auto", ...flags], { cwd, env, columns: 100, rows: 52 });
    try {
      await ui.shows(/context|No model yet/);
      if (ui.text.includes("No model yet")) throw new Failure("No model was found. Start Ollama, or pass --base-url.");
      await ui.type(`${PROMPT}\r`);
      await ui.shows("Yes, and keep it");
      await sleep(TYPING_GUARD_MS);
      await ui.type("\r");
      await ui.shows(/Check: [^]*Ask for a change/, TURN_LIMIT_MS);
      const picture = join(root, "docs", "screenshot.svg");
      await Deno.writeTextFile(picture, pictureOf(ui.terminal).replaceAll(env.HOME, "~"));
      await run(Deno.execPath(), ["fmt", "-q", "--config", join(root, "deno.json"), picture]);
      console.log(`${ui.text}\n\nSaved as docs/screenshot.svg.`);
      return 0;
    } finally {
      await ui.close();
    }
  })
);
