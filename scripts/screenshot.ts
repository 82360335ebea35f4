// `deno task screenshot [kolk's flags]`: has a real model fix a bug in the built kolk, and saves the screen for the README.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sleep } from "../src/util/time.ts";
import { environment, prepareFolder } from "./bench/turn.ts";
import { buildBinary } from "./build/binary.ts";
import { exitWith, Failure } from "./build/failure.ts";
import { inScratchFolder } from "./build/scratch.ts";
import { Emulator } from "./terminal/emulator.ts";
import { pictureOf } from "./terminal/picture.ts";

const PROJECT = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  "cart.js": "export function cartTotal(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n",
  "cart.test.js": `import assert from "node:assert";
import test from "node:test";
import { cartTotal } from "./cart.js";

test("quantities count", () => assert.equal(cartTotal([{ price: 3, quantity: 2 }]), 6));
`,
};
const PROMPT = "cartTotal ignores the quantity of each item. Fix it.";
const TURN_LIMIT_MS = 300_000;

await exitWith(() =>
  inScratchFolder("kolk-picture-", async (folder) => {
    const root = fileURLToPath(new URL("..", import.meta.url));
    const binary = await buildBinary(root);
    await prepareFolder(folder, PROJECT);
    // With the project directly in the home, the screen shows no path of this machine.
    const env = {
      ...environment(folder),
      HOME: Deno.realPathSync(folder),
      OLLAMA_HOST: Deno.env.get("OLLAMA_HOST") ?? "",
    };
    const command = [binary, "-P", "auto-approve", "--allow", "bash(npm test)", ...Deno.args];
    const ui = new Emulator(command, {
      cwd: join(folder, "project"),
      env: { ...env, TERM: "xterm-256color" },
      columns: 96,
      rows: 48,
    });
    try {
      await ui.shows(/context|No model yet/);
      if (ui.text.includes("No model yet")) throw new Failure("No model was found. Start Ollama, or pass --base-url.");
      await ui.type(`${PROMPT}\r`);
      await ui.shows("keep it", TURN_LIMIT_MS);
      await sleep(1000);
      await ui.type("1");
      await ui.shows("tokens in", TURN_LIMIT_MS);
      await ui.type("/diff 1\r");
      await ui.shows("@@");
      await Deno.writeTextFile(join(root, "docs", "screenshot.svg"), pictureOf(ui.terminal));
      console.log(`${ui.text}\n\nSaved as docs/screenshot.svg.`);
      return 0;
    } finally {
      await ui.close();
    }
  })
);
