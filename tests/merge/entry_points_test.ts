import assert from "node:assert/strict";
import * as fc from "fast-check";
import { editText } from "../../src/tools/edits/edit_text.ts";
import { hunksIn } from "../../src/merge/hunks.ts";
import {
  applyHunks,
  editBetween,
  matchBlock,
  mergeBlock,
  type MergeResult,
  removeDefinition,
} from "../../src/merge/merge.ts";
import { contextOf } from "./cases.ts";

const SEEDED = { seed: 7, numRuns: 50 };
const CART =
  "class Cart:\n    # The sum.\n    @cached\n    def total(self):\n        return 1\n\n    def size(self):\n        return 2\n\n\n" +
  "class Order:\n    def total(self):\n        return 3\n";
const refusalOf = (result: MergeResult) => "refusal" in result ? result.refusal : "";

Deno.test("a definition is removed with its comment and decorator", async () => {
  assert.deepEqual(await removeDefinition("a.py", CART, "Cart.total"), {
    text: CART.replace(/# The sum[^]*?(?=def size)/, ""),
  });
  assert.deepEqual(await removeDefinition("a.py", CART, "Order.total"), {
    text: CART.replace(/def total.*\n.*3/, "pass"),
  });
  assert.deepEqual(await removeDefinition("a.py", CART, "Order"), { text: CART.replace(/\n\nclass Order[^]*/, "") });
  assert.deepEqual(await removeDefinition("a.json", '{\n  "a": 1,\n  "b": 2\n}\n', "b"), { text: '{\n  "a": 1\n}\n' });
  assert.match(
    refusalOf(await removeDefinition("a.py", CART, "total")),
    /Cart.total \(line 3\) or Order.total \(line 12\)/,
  );
  assert.match(refusalOf(await removeDefinition("a.py", CART, "tax")), /does not define tax/);
});

Deno.test("hunks apply exactly, unless they break the file or lose a definition unasked", async () => {
  const apply = (diff: string, removes: string[] = []) =>
    applyHunks("a.py", CART, hunksIn(diff, "diff")?.hunks ?? [], contextOf({ removes }));
  assert.deepEqual(await apply("     def size(self):\n-        return 2\n+        return 4"), {
    text: CART.replace("2", "4"),
  });
  assert.match(refusalOf(await apply("-        return 9\n+        return 4")), /not found/);
  assert.match(refusalOf(await apply("-        return 2\n+        return (2")), /no longer parse/);
  const withoutSize = "         return 1\n-\n-    def size(self):\n-        return 2";
  assert.match(refusalOf(await apply(withoutSize)), /remove Cart.size/);
  assert.deepEqual(await apply(withoutSize, ["size"]), { text: CART.replace(/\n {4}def size.*\n.*\n/, "") });
});

Deno.test("a block fits the file that has its definitions, and an example defines nothing", async () => {
  const method = "def size(self):\n    return 4";
  const [own, other] = [await matchBlock("a.py", CART, method), await matchBlock("b.py", "x = 1\n", method)];
  assert.deepEqual([own.matches, own.defines, other.matches, other.defines], [1, true, 0, true]);
  assert.ok(own.similarity > 0.8 && other.similarity === 0);
  for (const shown of ["cart = Cart()\nprint(cart.total())", "Ran 3 tests in 0.1s\n\nOK"]) {
    assert.equal((await matchBlock("a.py", CART, shown)).defines, false);
  }
  assert.equal((await matchBlock("a.json", '{"a": {"b": 1}}', '"b": 2')).matches, 1);
  assert.equal((await matchBlock("a.md", "# T\n\n## Use\n\nRun.\n", "## Use\n\nWalk.")).matches, 1);
});

Deno.test("a plain change of one function asks the model nothing", async () => {
  const context = {
    ...contextOf(),
    replaces: () => assert.fail("asked"),
    removes: (name: string) => assert.fail(name),
  };
  assert.deepEqual(await mergeBlock("a.py", CART, "def size(self):\n    return 4", context), {
    text: CART.replace("2", "4"),
  });
});

Deno.test("any of a file's functions, sent in any order, change just themselves", async () => {
  const source = (name: string, value: number) => `function ${name}() {\n  return ${value};\n}`;
  const names = ["a", "b", "c", "d", "e"];
  const file = (changed: string[]) =>
    `${names.map((name) => source(name, Number(changed.includes(name)))).join("\n\n")}\n`;
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(names, { minLength: 1 }), async (sent) => {
      const block = sent.map((name) => source(name, 1)).join("\n");
      assert.deepEqual(await mergeBlock("a.js", file([]), block, contextOf()), { text: file(sent) });
    }),
    SEEDED,
  );
});

Deno.test("keys that are set and removed in any mix leave the JSON that they should", async () => {
  const object = fc.dictionary(fc.constantFrom("a", "b", "c", "d", "e"), fc.nat(3), { noNullPrototype: true });
  await fc.assert(
    fc.asyncProperty(object, object, fc.constantFrom(0, 2), fc.boolean(), async (old, sent, indent, isRemoving) => {
      const [text = "", block = ""] = [old, sent].map((inner) => JSON.stringify({ inner }, null, indent));
      const removes = isRemoving ? Object.keys(old) : [];
      const result = await mergeBlock("a.json", text, block, contextOf({ removes, replaces: false }));
      const { inner } = JSON.parse("text" in result ? result.text : assert.fail(result.refusal));
      assert.deepEqual({ ...old, ...inner }, { ...old, ...sent });
      for (const key of Object.keys(isRemoving ? sent : { ...old, ...sent })) assert.ok(key in inner);
    }),
    { ...SEEDED, numRuns: 500 },
  );
});

Deno.test("the edit between two texts turns the one into the other, with either line ending", async () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "aa\n"), { maxLength: 8 }).map((lines) =>
    `x\n${lines.join("")}`
  );
  await fc.assert(
    fc.property(text, text, fc.constantFrom("\n", "\r\n"), (before, after, ending) => {
      fc.pre(before !== after);
      const saved = (plain: string) => plain.replaceAll("\n", ending);
      assert.equal(editText(saved(before), editBetween(before, after), "f").text, saved(after));
    }),
    { ...SEEDED, numRuns: 200 },
  );
});
