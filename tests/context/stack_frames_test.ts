import assert from "node:assert/strict";
import { cluesIn } from "../../src/context/locate/clues.ts";
import { parseStackFrames } from "../../src/context/locate/stack_frames.ts";

Deno.test("a frame is parsed in each language's format", () => {
  const cases: [text: string, path: string, line: number, name?: string][] = [
    ['  File "/my app/cart.py", line 12, in total', "/my app/cart.py", 12, "total"],
    ['  File "bin/tool", line 3', "bin/tool", 3],
    ["    at Cart.total (file:///app/cart.js:12:5)", "///app/cart.js", 12, "total"],
    ["\tat shop.Cart.total(Cart.java:12)", "Cart.java", 12, "total"],
    ["lib/cart.rb:12:in `total'", "lib/cart.rb", 12, "total"],
    [String.raw`in C:\app\Cart.cs:line 12`, "/app/Cart.cs", 12],
    ["src/cart.ts(12,1): error TS2322", "src/cart.ts", 12],
    ["[ERROR] src/Cart.java:[12,1] not a statement", "src/Cart.java", 12],
    ["run.sh: line 12: tax: command not found", "run.sh", 12],
    ["in /app/cart.php on line 12", "/app/cart.php", 12],
    ["see **src/größe.go#L12**", "src/größe.go", 12],
  ];
  for (const [text, path, line, name] of cases) assert.deepEqual(parseStackFrames(text), [{ path, line, name }], text);
  assert.deepEqual(parseStackFrames("version 1.2:3 at 10:30"), []);
});

Deno.test("a frame in a request does not include the Chinese text before it", () => {
  assert.deepEqual(cluesIn({ text: "修改cart.py:12" }).frames.map(({ path }) => path), ["cart.py"]);
});
