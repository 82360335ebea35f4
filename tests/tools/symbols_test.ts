import assert from "node:assert/strict";
import { leakIn, TOKEN } from "../support/fake_secrets.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

const CART = `RATE = 2

class Cart(Base):
    # Before tax.
    @cached
    def total(self, items):
        return sum(items)

    def pay(self):
        return self.total([])
`;
const SHOP = {
  "shop/cart.py": CART,
  "shop/bill.py":
    "from shop.cart import Cart\n\ndef bill(cart: Cart, other):\n    print('total')\n    return cart.total(1)\n",
  "report.py": "def total():\n    return 0\n",
};

scenario("symbols outlines a file, also with a BOM and CRLF", async (s) => {
  s.write({ "cart.py": CART, "windows.py": `\ufeff${CART.replaceAll("\n", "\r\n")}` });
  const outline = "1 RATE\n3-10 class Cart(Base)\n  5-7 def total(self, items)\n  9-10 def pay(self)";
  assert.deepEqual(await s.calls([["symbols", { path: "cart.py" }], ["symbols", { path: "windows.py" }]]), [
    outline,
    outline,
  ]);
});

scenario("symbols shows a definition and its references, and names namesakes", async (s) => {
  s.write(SHOP);
  const [qualified, byPath, bare, missing] = await s.calls([
    ["symbols", { name: "Cart.total" }],
    ["symbols", { name: "total", path: "shop" }],
    ["symbols", { name: "total" }],
    ["symbols", { name: "Bag.pay" }],
  ]);
  assert.equal(
    qualified,
    `shop/cart.py:4-7 Cart.total
4\t    # Before tax.
5\t    @cached
6\t    def total(self, items):
7\t        return sum(items)
References:
shop/bill.py:5 in bill: return cart.total(1)
shop/cart.py:10 in Cart.pay: return self.total([])`,
  );
  assert.equal(byPath, qualified);
  assert.match(bare!, /could be report\.total \(report\.py:1\).* Cart\.total \(shop\/cart\.py:6\)/);
  assert.match(missing!, /no definition of Bag\.pay\. It has Cart\.pay/);
});

scenario("symbols says what is wrong with a call", async (s) => {
  s.write({ ...SHOP, "notes.txt": "total", "a.bin": "\0", "empty.py": "" });
  const cases: [object, RegExp][] = [
    [{}, /Give the path of a file/],
    [{ path: "cart.py" }, /does not exist.* shop\/cart\.py/],
    [{ path: "notes.txt" }, /not source code/],
    [{ path: "a.bin" }, /not a text file/],
    [{ path: "empty.py" }, /no definitions/],
    [{ name: "(*[" }, /no definition of/],
  ];
  const results = await s.calls(cases.map(([args]) => ["symbols", args]));
  cases.forEach(([, expected], index) => assert.match(results[index]!, expected));
});

scenario("symbols keeps to the rules, masks secrets, and works while planning", async (s) => {
  s.write({ ...SHOP, "shop/keys.py": `def connect(token="${TOKEN}"):\n    pass\n` });
  s.settings({ security: { allowRules: ["deny read(shop/bill.py)", "deny symbols(report.py)"] } });
  const calls = [
    { name: "total" },
    { name: "connect" },
    ...["shop/keys.py", "shop/bill.py", "report.py"].map((path) => ({ path })),
  ];
  const server = s.serve(calls.map((args) => call("symbols", args)));
  await s.turn("/plan Look around");
  const { results } = server;
  assert.match(results[0]!, /^shop\/cart\.py:4-7[^]*References:\nshop\/cart\.py:10 [^\n]*$/);
  assert.deepEqual(results.slice(1).map((text) => text.startsWith("Refused")), [false, false, true, true]);
  assert.ok(!leakIn(results.join("\n"), TOKEN));
});

scenario("symbols keeps long results within the limit, and says how to go on", async (s) => {
  const methods = Array.from({ length: 300 }, (_, index) => `    def method_${index}(self):\n        return Big()\n`);
  s.write({ "big.py": `class Big:\n${methods.join("")}def last(): pass\n` });
  const [outline, symbol] = await s.calls([["symbols", { path: "big.py" }], ["symbols", { name: "Big" }]], {
    window: 8192,
  });
  assert.match(outline!, /^1-601 class Big\n602 def last\(\)\n\[Nested definitions are left out/);
  assert.match(symbol!, /read with offset \d+\.\]\nReferences:\nbig\.py:3 in Big\.method_0[^]*more references/);
  assert.doesNotMatch(symbol!, /characters left out/);
});
