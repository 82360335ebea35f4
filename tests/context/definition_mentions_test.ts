import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { askAnew } from "./support.ts";

const PROJECT = {
  "shop/cart.py": `from functools import cache

class Cart:
    # Before tax.
    @cache
    def total(self):
        return 1

    def property(self):
        return 2

def sales_tax(n):
    return n

def load(): pass
`,
  "shop/store.py": "def load(): pass\ndef cache(): pass\nbob = 1\ndef deploy(): pass\n",
  "tests/conftest.py": "def alice(): pass\n",
  "gate.h": "class Gate { void lift(); };\n",
  "gate.cpp": '\ufeff#include "gate.h"\r\nvoid Gate::lift() {}\r\n',
  "deploy": "a script\n",
};
const TOTAL =
  "shop/cart.py (lines 4-7)\n```\n    # Before tax.\n    @cache\n    def total(self):\n        return 1\n```";

scenario("a mention of a definition attaches just that", async (s) => {
  s.write(PROJECT);
  const cases: [string, string][] = [
    ["@Cart.total", TOTAL],
    ["@shop/cart.py:Cart.total,", TOTAL],
    ["@shop/cart.py::Cart::total", TOTAL],
    ["@shop/cart.py#total", TOTAL],
    ["@total()", TOTAL],
    ["@sales_tax.", "shop/cart.py (lines 12-13)\n```\ndef sales_tax(n):\n    return n\n```"],
    ["@store.load", "shop/store.py (lines 1-1)\n```\ndef load(): pass\n```"],
    ["@Gate::lift", "gate.cpp (lines 2-2)\n```\nvoid Gate::lift() {}\n```"],
    ["@deploy", "deploy\n```\na script\n```"],
  ];
  for (const [typed, attached] of cases) {
    const { sent, warned } = await askAnew(s, `Explain ${typed}`);
    assert.deepEqual([sent, warned], [`${attached}\n\nExplain ${typed}`, ""]);
  }
});

scenario("a decorator or a handle in prose attaches nothing, and says nothing", async (s) => {
  s.write(PROJECT);
  const prompt = 'Thanks @alice, @bob and @jane.doe: is @property or @cache better than @app.route("/") or @Override?';
  const { sent, warned } = await askAnew(s, prompt);
  assert.deepEqual([/\(lines \d/.test(sent), sent.endsWith(prompt), warned], [false, true, ""]);
});

scenario("namesakes, typos and denied files are reported, and not attached", async (s) => {
  s.write({ ...PROJECT, "private/keys.py": "def secret_sauce():\n    return 42\n" });
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  const cases: [string, RegExp][] = [
    ["@load", /could be @shop\/cart\.py:load.* @shop\/store\.py:load/],
    ["@Cart.totl", /Cart in shop\/cart\.py does not define totl/],
    ["@shop/cart.py:missing", /no such definition\. It defines Cart, Cart\.total/],
    ["@private/keys.py:secret_sauce", /a rule denies/],
    ["@secret_sauce", /^$/],
  ];
  for (const [typed, warning] of cases) {
    const { sent, warned } = await askAnew(s, `Explain ${typed}`);
    assert.match(warned, warning);
    assert.doesNotMatch(sent, /return 42|\(lines \d/);
  }
});
