import assert from "node:assert/strict";
import { planRename } from "../../src/tools/symbols/rename.ts";
import { projectFilesOf } from "../support/project_files.ts";
import { scenario, type Scratch } from "../support/scratch.ts";

const plan = (s: Scratch, old: string, name: string, path?: string, rules: string[] = []) =>
  planRename(projectFilesOf(s, rules), { old, name, path, signal: new AbortController().signal });

/** In the files, `«x»` is to be renamed, and `«x|y»` is to become `y`. Everything else is to stay. */
function renames(title: string, request: string, marked: Record<string, string>) {
  const [old = "", name = "", path] = request.split(" ");
  const version = (pick: (before: string, after: string) => string) =>
    Object.fromEntries(
      Object.entries(marked).map(([file, text]) => [
        file,
        text.replace(/«(.*?)(?:\|(.*?))?»/g, (_, before, after = name) => pick(before, after)),
      ]),
    );
  scenario(`rename: ${title}`, async (s) => {
    const before = version((text) => text);
    s.write(before);
    const result = await plan(s, old, name, path);
    assert.ok("changes" in result, JSON.stringify(result));
    const changed = Object.fromEntries(result.changes.map(({ path, text }) => [path, text]));
    assert.deepEqual({ ...before, ...changed }, version((_, text) => text));
  });
}

renames("a Python function, but no string, local, keyword, library member or other language", "calc_tax sales_tax", {
  "shop/__init__.py": 'from .tax import «calc_tax»\n__all__ = ["«calc_tax»"]\n',
  "shop/tax.py": 'def «calc_tax»(n):\n    """calc_tax é😀"""\n    return «calc_tax»(n - 1)  # calc_tax\n',
  "a.py": `from shop import «calc_tax», tax
import shop.tax as t, vendor
print(f"calc_tax {«calc_tax»(1)}", tax.«calc_tax», t.«calc_tax», vendor.calc_tax, dict(calc_tax=«calc_tax»))
def f(calc_tax=«calc_tax»):
    return calc_tax
def g(rows):
    for calc_tax, _ in rows:
        print(calc_tax)
def h(rows):
    return [calc_tax for calc_tax in rows], «calc_tax»(2), rows.calc_tax
`,
  "b.py": "from shop.tax import «calc_tax» as tax\n",
  "c.py": "from vendor import calc_tax\ncalc_tax(1)\n",
  "d.py": "from shop.tax import *\n«calc_tax»(1)\n",
  "web.js": "calc_tax(1);\n",
  "data.json": '{ "calc_tax": 1 }\n',
});

renames("a Python global, and not the builtin of its name", "filter keep", {
  "util.py": "«filter» = None\ndef reset():\n    global «filter»\n    «filter» = 1\n",
  "a.py": "print(filter(None, []))\n",
});

renames("one of two namesakes, by its file", "load read b/store.py", {
  "a/store.py": "def load(): pass\n",
  "b/store.py": "def «load»(): pass\n",
  "x.py": "from a.store import load\nfrom b import store\nimport json\nload(); store.«load»(); json.load()\n",
  "y.py": "from b.store import «load»\n«load»()\n",
});

renames("JavaScript exports, imports and shorthands", "total amount", {
  "a.js": `export const «total» = 1;
export const query = 'SELECT total FROM orders', row = { «total|total: amount» }, other = { total: «total» };
export function f({ total }) { return total + row.total; }
export function g() { { var total = 2; } return total; }
export function h() { { let total = 2; } return \`total \${«total»}\`; }
`,
  "index.js": 'export * from "./a.js";\n',
  "again.js": 'export { «total» } from "./a.js";\nexport { «total» as sum } from "./a.js";\n',
  "b.ts":
    'import { «total» } from "./index.js";\nimport * as a from "./a";\nconst { «total|amount: total» } = a, x = a.«total»;\n'
      .replace(/import \{ «total» \}/, "import { «total» as t }").replace("const {", "function f() { const {") + "}\n",
  "c.jsx": 'import { «total» } from "./again";\nconst x = <total total={«total»} />;\n',
  "d.js": 'import { total } from "stats";\ntotal();\n',
});

renames("a function, and no member of what its module exports", "run start a.js", {
  "a.js": "export function «run»() {}\nexport const job = make();\nexport default { «run|run: start» };\n",
  "b.js":
    'import all, { job } from "./a.js";\nimport * as a from "./a.js";\nall.run(); job.run(); a.job.run(); a.make().run(); a.«run»();\n',
});

renames("a Python function, and no member of what its module defines", "run start", {
  "pkg/a.py": "def «run»(): pass\njob = make()\n",
  "b.py": "from pkg.a import job\nfrom pkg import a\njob.run(); a.job.run(); a.make().run(); a.«run»()\n",
});

renames("a Rust function, and no method", "run start src/main.rs", {
  "src/main.rs": "fn «run»() {}\n",
  "src/b.rs": "use crate::job::Job;\nfn f() { Job::new().run(); Job::run(); crate::«run»(); }\n",
});

renames("a TypeScript namespace's function", "Tax.rate share", {
  "a.ts": "export namespace Tax { export function «rate»() {} «rate»(); }\n",
  "b.ts": 'import { Tax } from "./a.ts";\nTax.«rate»();\n',
});

renames("CommonJS", "parse decode", {
  "lib.js": "function «parse»() {}\nmodule.exports = { «parse» };\nJSON.parse('1');\n",
  "a.js": 'const { «parse» } = require("./lib");\n«parse»();\n',
  "b.js":
    'const lib = require("./lib.js"), url = require("url");\nlib.«parse»(); url.parse(); require("./lib").«parse»();\n',
});

renames("a TypeScript field", "User.mail email", {
  "user.ts": `export interface User { name: string; «mail»: string }
export interface Server { mail: number }
export function make(name: string, mail: string): User { return { name, «mail|email: mail» }; }
export const server: Server = { mail: 25 };
`,
  "notify.ts": `import type { User } from "./user.ts";
import smtp from "smtp";
export const to = (u: User) => \`mailto:\${u.«mail»}\` + smtp.mail;
export const all = (users: User[]) => users.map((user) => user.«mail»);
export function first({ «mail|email: mail» }: User) { return mail; }
`,
  "port.ts": 'import type { Server } from "./user.ts";\nexport const port = (s: Server) => s.mail;\n',
});

renames("an interface's method, with the classes and literals that implement it", "Store.persist save", {
  "a.ts": `export interface Store { «persist»(): void }
class Disk implements Store { «persist»() {} }
const memory: Store = { «persist»() {} };
use({ «persist»: () => {} });
function use({ «persist|save: persist» }: Store) { persist(); }
`,
});

renames("the key of one literal", "config.port listenPort", {
  "a.js": "const config = { «port»: 1 }, proxy = { port: 2 };\nconsole.log(config.«port», proxy.port);\n",
});

renames("a method, and not what a library returns", "Shape.Kind Form", {
  "a.go": `package a
import "reflect"
type Shape struct{}
func (s Shape) «Kind»() {}
func f(s Shape, t reflect.Type) { s.«Kind»(); t.Kind(); t.Elem().Kind(); reflect.ValueOf(s.n).Kind() }
`,
});

renames("a C struct beside a parameter of its name", "buffer chunk", {
  "a.c": "struct «buffer» { int n; };\nvoid f(char *buffer) { struct «buffer» b = { *buffer }; }\n",
});

renames("a field that a constructor's parameter declares", "Box.size width", {
  "box.ts":
    "class Box {\n  constructor(private «size»: number) { check(«size»); }\n  get() { return this.«size»; }\n}\nnew Set().size;\n",
});

renames("a method with its overrides, and not another class's", "Shape.area surface", {
  "shapes.py": `class Shape:
    def «area»(self): return 0
    alias = «area»
class Square(Shape):
    def «area»(self): return super().«area»()
class Town:
    def area(self): return self.area()
def report(a: Square, town, shape):
    b = Town()
    return a.«area»(), b.area(), town.area(), shape.«area»(), Square().«area»()
`,
});

renames("a method named like one of a dictionary", "Cache.get fetch", {
  "cache.py": `import os
class Cache:
    def __init__(self): self.data = {}
    def «get»(self, key): return self.data.get(key)
def use(options):
    c = Cache()
    return c.«get»(1), options.get(1), os.environ.get("A")
`,
});

renames("an attribute, but not the parameter that fills it", "mail email", {
  "user.py": "class User:\n    def __init__(self, mail):\n        self.«mail» = mail\nprint(User(mail=1).«mail»)\n",
});

renames("the field of a data class", "User.mail email", {
  "user.py": "@dataclass\nclass User:\n    «mail»: str\nprint(User(«mail»=1).«mail», send(mail=2))\n",
});

renames("a parameter with its keyword arguments", "send.to recipient", {
  "a.py": "def send(«to»):\n    return «to»\ndef other(to):\n    return send(«to»=to), other(to=1)\n",
});

renames("a Go function across packages", "Total Sum", {
  "go.mod": "module example.com/shop\n",
  "cart/a.go": "package cart\nfunc «Total»() int { return 1 }\n",
  "cart/b.go": "package cart\nfunc f() int { Total := «Total»(); return Total }\n",
  "main.go":
    'package main\nimport (\n"example.com/shop/cart"\n"other.org/stats"\n)\nfunc main() { cart.«Total»(); stats.Total() }\n',
});

renames("a Go interface, and not its method of the same name", "a.Routes Table", {
  "a.go": "package a\ntype «Routes» interface { Routes() }\nfunc f(r «Routes») { r.Routes() }\n",
});

renames("a Go field", "User.Mail Email", {
  "a.go": `package a
type User struct { «Mail» string }
type Host struct { Mail int }
func (u *User) f(h Host) { _ = User{«Mail»: u.«Mail»}; _ = Host{Mail: h.Mail} }
`,
});

renames("Rust, with macros and shorthands", "limit cap", {
  "src/lib.rs": `mod config;
use crate::config::«limit»;
fn f() -> u32 { let limit = «limit»(); println!("limit {limit}"); limit + config::«limit»() }
fn g() { assert_eq!(«limit»(), other.limit); S { «limit|limit: cap» }; }
`,
  "src/config.rs": "pub fn «limit»() -> u32 { 1 }\nmod tests { use super::*; fn t() { «limit»(); } }\n",
});

renames("a Rust type", "Cart Basket", {
  "src/main.rs":
    "struct «Cart» { n: u32 }\nimpl «Cart» { fn new() -> «Cart» { «Cart» { n: 1 } } }\nfn main() { «Cart»::new(); }\n",
});

renames("a Java method", "Cart.total sum", {
  "Cart.java": "class Cart {\n  int «total»() { return 1; }\n  int twice(int total) { return «total»() + total; }\n}\n",
  "Main.java":
    "class Main {\n  int total() { return total(); }\n  int f(Cart c, Main m) { return c.«total»() + m.total(); }\n}\n",
});

renames("an override whose base is two files away", "Comment.label title", {
  "Node.java": "abstract class Node { abstract String «label»(); }\n",
  "Leaf.java": "abstract class Leaf extends Node {}\n",
  "Comment.java": "class Comment extends Leaf { @Override String «label»() { return null; } }\n",
  "Tags.java": "class Tags extends ArrayList<Node> { String label(Leaf a) { return a.«label»() + label(a); } }\n",
});

renames("a C++ class", "Gate Door", {
  "gate.h": "class «Gate» { public: «Gate»(); ~«Gate»(); };\n",
  "gate.cpp": "«Gate»::«Gate»() {}\n«Gate»::~«Gate»() {}\n",
});

renames("a Java class", "Cart Basket", {
  "a/Cart.java": "package a;\npublic class «Cart» { «Cart»() {} }\n",
  "b/Main.java": "package b;\nimport a.«Cart»;\nclass Main { «Cart» c = new «Cart»(); }\n",
  "b/Other.java": "package b;\nimport org.shop.Cart;\nclass Other { Cart c; }\n",
});

renames("a C# property", "User.Mail Email", {
  "a.cs":
    "class User {\n  public string «Mail» { get; set; }\n  string F() => «Mail»;\n  void G(User u) { var x = new User { «Mail» = u.«Mail» }; }\n}\n",
});

renames("C, with its prototype and macros, and not a static namesake", "init setup a.c", {
  "a.h": 'int «init»(int n);\nvoid run(int init);\n#define START «init»(1); puts("init")\n',
  "a.c": "int «init»(int n) { return ops->init(n); }\n",
  "b.c": "static int init(void) { return init(); }\n",
  "main.c": "int main(void) { return «init»(1); }\n",
});

renames("a C++ method", "Gate::lift raise", {
  "gate.h": "class Gate { public: void «lift»(); void twice(); };\n",
  "gate.cpp":
    "void Gate::«lift»() {}\nvoid Gate::twice() { «lift»(); this->«lift»(); }\nvoid f(Gate *g) { g->«lift»(); }\n",
});

renames("a Ruby attribute", "User#mail email", {
  "user.rb":
    "class User\n  attr_reader :«mail»\n  def initialize(mail)\n    @«mail» = mail\n  end\n  def to_s\n    «mail»\n  end\nend\nUser.new(1).«mail»\n",
});

renames("a PHP method, and not a variable", "total sum", {
  "a.php":
    "<?php\nclass Cart {\n  function «total»() { $total = 1; return $total + $this->«total»(); }\n}\n(new Cart())->«total»();\n",
});

renames("a PHP property", "Cart.items lines", {
  "a.php": "<?php\nclass Cart {\n  private $«items» = [];\n  function f($items) { $this->«items» = $items; }\n}\n",
});

renames("a shell function, and not a variable or an argument", "build compile", {
  "a.sh": '«build»() { local build=1; echo "$build" build; }\n«build»\nmake build\n',
});

renames(
  "a name that 35 files use and none defines",
  "oldName newName",
  Object.fromEntries(
    Array.from({ length: 35 }, (_, index) => [`f${index}.js`, "«oldName»();\n"]),
  ),
);

scenario(
  "rename lists what it leaves, covers the whole project, and tells of files that it may not read",
  async (s) => {
    s.repository({
      "app/a.py": "\ufeffdef total():\r\n    return 'total'\r\n",
      "b.py": "from app.a import total\n",
      "README.md": "Call total.\n",
      "private/c.py": "from app.a import total\n",
    });
    s.cwd = s.path("app");
    assert.deepEqual(await plan(s, "total", "amount", undefined, ["deny read(private/**)"]), {
      changes: [
        { path: "a.py", text: "def amount():\n    return 'total'\n" },
        { path: "../b.py", text: "from app.a import amount\n" },
      ],
      otherHits: [
        "Not searched: 1 Python file that a rule denies reading.",
        "../README.md:1: Call total.",
        "a.py:2: return 'total'",
      ],
    });
  },
);

scenario("rename asks for a look at what may mean the same member", async (s) => {
  s.write({ "a.py": "# get\nclass Cache:\n    def get(self): pass\ndef f(thing):\n    return thing.get()\n" });
  const result = await plan(s, "get", "fetch");
  assert.deepEqual("otherHits" in result && result.otherHits, [
    "1 line may refer to the same get and should be checked:",
    "a.py:5: return thing.get()",
    "a.py:1: # get",
  ]);
});

scenario("rename refuses with a reason", async (s) => {
  s.write({
    "a.py":
      "from os import getcwd\ndef one(): pass\ndef two(x):\n    return one() + len(x) + getcwd()\ndef twin(): pass\ndef wide(): pass\n",
    "b.py": "class B:\n    def twin(self): pass\n    def left(self): pass\n    def right(self): pass\n",
    "big.py": `from a import wide\n${"# padding\n".repeat(120_000)}`,
    "E.java": "class E { @Override public String toString() { return null; } }\n",
    "c.go": "package c\nfunc First() {}\n",
    "d.go": "package c\nfunc Second() {}\n",
  });
  const cases: [string, string, RegExp][] = [
    ["missing", "x", /No identifier .* missing/],
    ["getcwd", "where", /not defined in this project/],
    ["twin", "other", /could be a\.twin \(a\.py:5\).* B\.twin \(b\.py:2\)/],
    ["C.twin", "other", /There is no C\.twin.*B\.twin/],
    ["one", "2nd", /not a valid name/],
    ["one", "class", /not a valid name in Python/],
    ["one", "one", /the same/],
    ["one", "two", /already in use at a\.py:3/],
    ["one", "x", /already in use at a\.py:3/],
    ["one", "len", /already in use at a\.py:4/],
    ["left", "right", /already in use at b\.py:4/],
    ["First", "Second", /already in use at d\.go:2/],
    ["toString", "text", /must keep its name/],
    ["wide", "broad", /big\.py, which is too large/],
  ];
  for (const [old, name, reason] of cases) assert.match(JSON.stringify(await plan(s, old, name)), reason);
  assert.ok("changes" in await plan(s, "a.twin", "other"));
});

scenario("rename refuses a name that is in over a thousand files", async (s) => {
  s.write(Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`f${index}.js`, "oldName();\n"])));
  assert.match(JSON.stringify(await plan(s, "oldName", "newName")), /more than 1000 files/);
});
