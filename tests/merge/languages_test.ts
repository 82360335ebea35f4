import { behind, merging } from "./cases.ts";

const TWO = "function two() {\n  return 2;\n}";
merging("one.js", 'const { a } = require("fs");\n\nfunction one() {\n  return 1;\n}\n\nmodule.exports = { one };\n', {
  "a new function goes before the exports": [TWO, ["module", `${TWO}\n\nmodule`]],
  "exports that list only the new function": [`${TWO}\n\nmodule.exports = { two };`, [
    "module",
    `${TWO}\n\nmodule`,
    "{ one }",
    "{ one, two }",
  ]],
  "an example of use": [`${TWO}\n\nconsole.log(two());`, ["module", `${TWO}\n\nmodule`]],
  "a name joins its require": ["const { b } = require('fs');", ["{ a }", "{ a, b }"]],
  "a function that is cut short": ["function one() {\n  if (a) {\n    b();", /does not parse/],
  "an elided body": ["function one() {\n  log();\n  // ... rest of the function\n}", /left out/],
});

merging(
  "stack.js",
  "export class Stack {\n  push(item) {\n    this.items.pop();\n  }\n\n  get top() {\n    return 1;\n  }\n}\n",
  {
    "a method alone": ["push(item) {\n  this.items.push(item);\n}", ["pop()", "push(item)"]],
    "a method written as a class in part": [
      "class Stack {\n  // ... existing code\n  push(item) {\n    this.items.push(item);\n  }\n  get top() { ... }\n}",
      ["pop()", "push(item)"],
    ],
    "an excerpt that never closes its class": ["export class Stack {\n...\n  get top() {\n    return 2;\n  }\n...", [
      "1",
      "2",
    ]],
    "a setter beside its getter": [
      "set top(value) {\n  this.x = value;\n}",
      behind("1;\n  }\n", "\n  set top(value) {\n    this.x = value;\n  }\n"),
    ],
    "four spaces for two": ["push(item) {\n    if (item) {\n        a();\n    }\n}", [
      "this.items.pop();",
      "if (item) {\n      a();\n    }",
    ]],
  },
);

const route = (name: string) => `app.get('/${name}', (req, res) => {\n  res.json(${name});\n});`;
merging("server.js", `const app = express();\n\n${route("users")}\n\napp.listen(3000);\n`, {
  "a new route": [route("health"), behind("});\n", `\n${route("health")}\n`)],
  "a route's new body": [route("users").replace("json", "send"), ["json", "send"]],
  "a route's new path": [route("users").replace("/users", "/people"), ["/users", "/people"], { replaces: true }],
  "a statement": ["app.listen(3001);", ["3000", "3001"], { replaces: true }],
  "a statement that may be a further one": ["app.listen(3001);", /unclear whether/],
  "a new statement in its place": [
    "const app = express();\napp.use(cors());",
    behind("express();\n", "app.use(cors());\n"),
    { replaces: false },
  ],
});

const it = (name: string) => `  it('${name}', () => {\n    ok(${name});\n  });\n`;
merging("m.test.js", `describe('add', () => {\n${it("a")}${it("b")}});\n`, {
  "a suite with only its new test": [`describe('add', () => {\n${it("c")}});`, behind(it("b"), it("c"))],
  "a new test alone": [it("c"), behind(it("b"), it("c"))],
});

const TYPES =
  'import { a } from "./a.ts";\n\nexport interface U {\n  id: number;\n}\n\nexport const f = (x: U) => {\n  one();\n  return `\n  a`;\n};\n';
merging("m.ts", TYPES, {
  "a new field": [
    "interface U {\n  // ... existing fields\n  email?: string;\n}",
    behind("number;\n", "  email?: string;\n"),
  ],
  "a function without its export": ["const f = (x: U) => {\n  return 3;\n};", [
    "  one();\n  return `\n  a`;",
    "  return 3;",
  ]],
  "an export goes at the user's wish": ["interface U {\n  id: number;\n}", ["export interface", "interface"], {
    removes: ["export"],
  }],
  "imports": ["import { a, b } from './a.ts';\nimport c from \"c\";", [
    '{ a } from "./a.ts";',
    '{ a, b } from "./a.ts";\nimport c from "c";',
  ]],
});

const GO =
  'package retry\n\nimport (\n\t"errors"\n\t"time"\n)\n\nconst (\n\tleast = 1\n\tmost = 5\n)\n\ntype U struct {\n\tName string\n\tAge string\n}\n\n' +
  "func (a A) N() int {\n\treturn 1\n}\n\nfunc (b B) N() int {\n\treturn 1 + 1\n}\n";
merging("retry.go", GO, {
  "a method beside a namesake": ["func (b B) N() int {\n    return 2\n}", ["1 + 1", "2"]],
  "one more constant": ["const (\n\tjitter = 3\n)", behind("most = 5\n", "\tjitter = 3\n")],
  "a constant out of its group": ["const most = 6", ["5", "6"]],
  "a field": ["type U struct {\n\tAge int\n}", ["Age string", "Age int"]],
  "imports and a package clause that is made up": [
    'package main\n\nimport (\n\t"fmt"\n\t"time"\n)\n\nfunc Name() string {\n\treturn fmt.Sprint(time.Now())\n}\n\nfunc main() {\n\tName()\n}',
    [
      ...behind('"errors"\n', '\t"fmt"\n'),
      ...behind("1 + 1\n}\n", "\nfunc Name() string {\n\treturn fmt.Sprint(time.Now())\n}\n"),
    ],
  ],
  "a single import": ['import "os"', behind('"errors"\n', '\t"os"\n')],
});

const FIND = "    @Override\n    public Box find(int slot) {\n        return boxes.get(slot);\n    }\n";
const BY_LABEL = "public Box find(String label) {\n    return byLabel.get(label);\n}";
const indented = (code: string) => `${code.replace(/^(?=.)/gm, "    ")}\n`;
merging(
  "Shelf.java",
  `package store;\n\npublic class Shelf extends Unit {\n\n    private final int width;\n\n    public Shelf(int width) {\n        this.width = width;\n    }\n\n${FIND}\n}\n`,
  {
    "a constructor": ["public Shelf(int width) {\n    this.width = width * 2;\n}", ["= width;", "= width * 2;"]],
    "an overload": [BY_LABEL, behind(FIND, `\n${indented(BY_LABEL)}`)],
    "another parameter type": ["public Box find(long slot) {\n    return boxes.get(slot);\n}", [
      "int slot",
      "long slot",
    ], { replaces: true }],
    "either of those": ["public Box find(long slot) {\n    return boxes.get(slot);\n}", /unclear whether/],
    "a field with its getter, and an import": [
      "import java.awt.Color;\n\nprivate Color colour;\n\npublic Color getColour() {\n    return colour;\n}",
      [
        ...behind("store;\n", "\nimport java.awt.Color;\n"),
        ...behind("int width;\n", "    private Color colour;\n"),
        ...behind(FIND, "\n    public Color getColour() {\n        return colour;\n    }\n"),
      ],
    ],
  },
);

merging(
  "Parcel.cs",
  "using System;\n\nnamespace Post\n{\n    public class Parcel : IItem\n    {\n        [Pure]\n        public int Fee()\n        {\n            return 2;\n        }\n    }\n}\n",
  {
    "a method in a class in a namespace": ["public int Fee()\n{\n    return 3;\n}", ["return 2", "return 3"]],
    "a class without its namespace": [
      "class Parcel\n{\n    public int Tax => 1;\n}",
      behind("2;\n        }\n", "\n        public int Tax => 1;\n"),
    ],
  },
);

merging(
  "parcel.rb",
  "module Post\n  class Parcel < Item\n    def fee\n      weight * 2\n    end\n\n    private\n\n    def note\n      <<-TEXT\n  Heavy\n      TEXT\n    end\n  end\nend\n",
  {
    "a method in a class in a module": ["def fee\n  weight * 3\nend", ["* 2", "* 3"]],
    "a new method is public": ["def tax\n  1\nend", behind("* 2\n    end\n", "\n    def tax\n      1\n    end\n")],
    "a heredoc keeps its indentation": [
      "def note\n  log\n  <<-TEXT\n  Heavy\n      TEXT\nend",
      behind("def note\n", "      log\n"),
    ],
  },
);

const GATE =
  "namespace kiln {\n\nclass Gate {\n public:\n  void Open() {\n    state_ = 1;\n  }\n\n private:\n  int state_;\n};\n\n" +
  "#ifdef WIDE\nint High() {\n  wide();\n  return 9;\n}\n#else\nint High() {\n  narrow();\n  return 7;\n}\n#endif\n\n}  // namespace kiln\n";
merging("gate.cc", GATE, {
  "a method below an access label": ["void Open() {\n  state_ = 2;\n}", ["= 1", "= 2"]],
  "one of two conditional twins": ["int High() {\n  narrow();\n  return 8;\n}", ["7", "8"]],
  "a new function stays in the namespace": [
    "int Low() {\n  return 1;\n}",
    behind("state_;\n};\n", "\nint Low() {\n  return 1;\n}\n"),
  ],
});

merging("a.h", "#ifndef A_H\n#define A_H\n\nint one(void);\n\n#endif\n", {
  "a prototype goes inside the guard": ["int two(void);", behind("one(void);\n", "int two(void);\n")],
  "an include goes inside the guard": ["#include <stdio.h>", behind("#define A_H\n", "\n#include <stdio.h>\n")],
});

merging(
  "macros.c",
  "API(int) WEAK one(void) NOTHROW {\n  FOR_EACH(x, xs) {\n    use(x);\n  }\n}\n\nint two(void) {\n  return 2;\n}\n",
  {
    "a function beside code that does not parse": ["int two(void) {\n  return 3;\n}", ["2", "3"]],
    "a function that does not parse": ["API(int) WEAK one(void) NOTHROW {\n  FOR_EACH(x, xs) {\n    drop(x);\n  }\n}", [
      "use",
      "drop",
    ]],
  },
);

const COIN =
  "use std::fmt::{self, Display};\n\n#[derive(Debug)]\npub struct Coin {\n    cents: u32,\n}\n\nimpl Coin {\n    pub fn one() {}\n}\n\n" +
  'impl Display for Coin {\n    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {\n        write!(f, "{}", self.0)\n    }\n}\n';
merging("coin.rs", COIN, {
  "a trait that is spelled with its module": [
    'impl fmt::Display for Coin {\n    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {\n        write!(f, "{}c", self.0)\n    }\n}',
    ['"{}"', '"{}c"'],
  ],
  "a new field": ["struct Coin {\n    year: u16\n}", behind("u32,\n", "    year: u16,\n")],
  "a new method goes into the type's own impl": [
    "fn half(&self) {}",
    behind("one() {}\n", "\n    fn half(&self) {}\n"),
  ],
  "a name joins its use": ["use std::fmt::{Debug, Display};", ["Display}", "Display, Debug}"]],
});

merging(
  "Cart.php",
  "<?php\n\nnamespace Shop;\n\nclass Cart\n{\n    public function total()\n    {\n        return 1;\n    }\n}\n",
  {
    "a method without the opening tag": ["public function total()\n{\n    return 2;\n}", ["1", "2"]],
    "a class with the opening tag": ["<?php\n\nuse Shop\\Item;\n\nclass Cart\n{\n    private $items = [];\n}", [
      ...behind("Shop;\n", "\nuse Shop\\Item;\n"),
      ...behind("Cart\n{\n", "    private $items = [];\n\n"),
    ]],
  },
);

merging(
  "backup.sh",
  '#!/bin/sh\nset -e\nDIR=/tmp\n\nsave() {\n  cat <<END\n  $1\nEND\n}\n\necho start\nsave "$DIR"\necho done\n',
  {
    "a function": ["save() {\n  cat <<END\n  $2\nEND\n}", ["$1", "$2"]],
    "the whole script": [
      '#!/bin/sh\nset -e\nDIR=/tmp\n\nsave() {\n  cat <<END\n  $1\nEND\n}\n\necho start\nsave "$DIR/a"\necho done',
      ['"$DIR"', '"$DIR/a"'],
    ],
    "a command that is taken out": ["echo start\necho done", ['save "$DIR"\n', ""]],
  },
);

merging(
  "card.css",
  ".card {\n  color: red;\n  width: 50%;\n}\n\n@media (max-width: 500px) {\n  .card {\n    width: 90%;\n  }\n}\n",
  {
    "one property": [".card {\n  color: blue;\n}", ["red", "blue"]],
    "a rule in a media query": ["@media (max-width: 500px) {\n  .card {\n    width: 100%;\n  }\n}", ["90%", "100%"]],
    "a rule that is not in the media query": [".card {\n  width: 60%;\n}", ["50%", "60%"], { replaces: true }],
    "a new rule": [".card:hover {\n  color: blue;\n}", behind("  }\n}\n", "\n.card:hover {\n  color: blue;\n}\n")],
  },
);

merging("sum.c", "int sum(int a, int b) {\n    return a - b;\n}\n", {
  "a new helper goes before its use": [
    "int sum(int a, int b) {\n    return one() + b;\n}\n\nint one(void) {\n    return 1;\n}",
    ["a - b", "one() + b", "int sum", "int one(void) {\n    return 1;\n}\n\nint sum"],
  ],
});

merging("App.jsx", "exports.add = function (a) {\n  return a;\n};\n\nfunction App() {}\n\nexport default App;\n", {
  "a function without its assignment": ["function add(a) {\n  return -a;\n}", [
    "function (a)",
    "function add(a)",
    "return a",
    "return -a",
  ]],
  "a new function does not become the default export": [
    "function Two() {}\nexport default Two;",
    behind("App() {}\n", "\nfunction Two() {}\n"),
  ],
});

merging("s.go", "package a\n\nfunc (s *S) Show() {\n\tfmt.Println(s.A)\n}\n", {
  "a method without its receiver": [
    "func Show() {\n\tfmt.Println(s.A + 1)\n}",
    /as the file does: func \(s \*S\) Show/,
  ],
});

merging(
  "routes.js",
  "router.get('/a', auth, (req) => {\n  one();\n});\nrouter.post('/a', save);\n\nexport const n = () => 1;\n",
  {
    "a route without its guard": ["router.get('/a', (req) => {\n  two();\n});", /remove auth/],
    "a further registration": ["router.post('/b', save);", behind("save);\n", "router.post('/b', save);\n"), {
      replaces: false,
    }],
    "a named export stays one": ["export default function n() {}", ["const n = () => 1;", "function n() {}"]],
  },
);

merging("T.java", "public class T {\n    void run() {\n        go();\n    }\n\n    interface I { void run(); }\n}\n", {
  "a method with a body is not the interface's": ["void run() {\n    stop();\n}", ["go", "stop"]],
  "a class keeps its modifiers": ["class T implements I {\n}", ["class T", "class T implements I"]],
});

const REWRITTEN = '[ $# -eq 1 ] || exit 2\ntar czf "$1.tgz" "$1"';
merging("copy.sh", '#!/bin/sh\nNAME=$1\ncp a "$NAME"\n', {
  "a script that is written anew": [`#!/bin/sh\n${REWRITTEN}`, ['NAME=$1\ncp a "$NAME"', REWRITTEN], {
    replaces: true,
  }],
  "a script that may be": [`#!/bin/sh\n${REWRITTEN}`, /unclear whether/],
});

merging("retry.ts", "class Late {\n  code: string;\n}\n\nrun({\n  delay: () => 0,\n});\n", {
  "a property that would also parse as a field": ["delay: () => 1,", ["0", "1"]],
});

merging("Size.java", "enum Size {\n    SMALL,\n    LARGE;\n\n    int fee() {\n        return 1;\n    }\n}\n", {
  "a method of an enum without its constants": ["enum Size {\n    ...\n    int fee() {\n        return 2;\n    }\n}", [
    "1",
    "2",
  ]],
  "a further constant": ["enum Size {\n    HUGE\n}", ["LARGE;", "LARGE,\n    HUGE;"]],
});

merging("status.h", "struct Status {\n  virtual void Warn(const char* text) = 0;\n};\n", {
  "a pure virtual method": ["virtual int Warn(const char* text) = 0;", ["void", "int"]],
});

merging("twice.js", "a.b = make();\na.b = { ...c };\n", {
  "one of two assignments": ["a.b = { ...d };", /unclear where/],
});

merging("cart.h", "class SHOP_EXPORT Cart {\n public:\n  int Size() const;\n};\n", {
  "a class with an export macro": ["class Cart {\n  void Clear();\n};", behind("const;\n", "  void Clear();\n")],
});

const bats = (title: string, command: string) => `@test "${title}" {\n  output="$(${command})"\n}\n`;
merging("cli.bats", `${bats("says hi", "hi")}\n${bats("says bye", "bye")}`, {
  "a test by its title": [bats("says bye", "bye -v"), ["(bye)", "(bye -v)"]],
});

merging("askew.js", "function one() {\n      a();\n      b();\n    }\n", {
  "a body that is out of step with its first line": ["function one() {\n  a();\n  c();\n}", ["b()", "c()"]],
});

merging("store.rb", "module Store\n  begin\n    JSON = Fast::JSON\n  end\nend\n", {
  "a constant that stands deeper than the block says": [
    "module Store\n  JSON = Faster::JSON\nend",
    /Line 3 already has JSON/,
  ],
});

merging(
  "More.cs",
  "static class More {\n    extension(Cart cart) {\n        public int Twice(int n)\n            => n * 2;\n    }\n}\n",
  {
    "a method of an extension block": [
      "static class More {\n    public int Twice(int n)\n        => n + n;\n}",
      /Line 3 already has Twice/,
    ],
  },
);
