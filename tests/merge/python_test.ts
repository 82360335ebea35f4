import { behind, merging } from "./cases.ts";

const CALC =
  "import os\n\nLIMIT = 3\n\n\n# Doubles.\ndef double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n";
const HALF = "\n\n\ndef half(n):\n    return n / 2";
const ROOT = "def root(n):\n    return math.sqrt(n)";
merging("calc.py", CALC, {
  "one function": ["def double(n):\n    return n * 2", ["n + 2", "n * 2"]],
  "the whole file": [CALC.replace("n + 2", "n * 2"), ["n + 2", "n * 2"]],
  "a file that leaves a function out": [`import os\n\nLIMIT = 4${HALF}`, ["3", "4"]],
  "a function goes at the user's wish": [CALC.replace(HALF, ""), [HALF, ""], { removes: ["half"] }],
  "an import goes at the user's wish": [CALC.slice(11), ["import os\n\n", ""], { removes: ["os"] }],
  "a new name at the user's wish": ["def halve(n):\n    return n / 2", ["half", "halve"], { removes: ["half"] }],
  "a remark for the rest": ["# ... rest unchanged\ndef half(n):\n    return n // 2", ["n / 2", "n // 2"]],
  "a comment with the file's name": ["# calc.py\ndef half(n):\n    return n // 2", ["n / 2", "n // 2"]],
  "a note does not replace the comment": ["# Fixed the bug\ndef double(n):\n    return n * 2", ["n + 2", "n * 2"]],
  "a constant": ["LIMIT = 5", ["3", "5"]],
  "a new constant": ["LIMITS = 3", behind("LIMIT = 3\n", "LIMITS = 3\n")],
  "one line of a function": ["return n / 2.0", ["n / 2", "n / 2.0"]],
  "a line that could be either of two": ["return n - 2", /unclear where those lines go/],
  "a line like none": ["print(os.getcwd())", /unclear where those lines go/],
  "a new function with its import, and an example of use": [
    `import math\n\n${ROOT}\n\n# Example\nresult = root(4)\nprint(result)`,
    [...behind("os\n", "import math\n"), ...behind("n / 2\n", `\n\n${ROOT}\n`)],
  ],
  "an example under a main guard": [
    `${ROOT}\n\nif __name__ == "__main__":\n    print(root(4))`,
    behind("n / 2\n", `\n\n${ROOT}\n`),
  ],
  "an elided body": ["def half(n):\n    assert n\n    ...", /left out/],
  "a remark in a body": ["def half(n):\n    assert n\n    # ... existing code ...", /left out/],
  "only a stub": ["def half(n):\n    ...", /left out/],
  "a stub beside a change": ["def double(n):\n    return n * 2\n\ndef half(n): ...", ["n + 2", "n * 2"]],
  "pass for a body that stays": ["def double(n):\n    return n * 2\n\ndef half(n):\n    pass", ["n + 2", "n * 2"]],
  "only a docstring": ['def half(n):\n    """Halves."""', behind("def half(n):\n", '    """Halves."""\n')],
  "tabs for spaces": [
    "def half(n):\n\tif n:\n\t\treturn 1\n\treturn n / 2",
    behind("def half(n):\n", "    if n:\n        return 1\n"),
  ],
  "statements that do not line up": ["def half(n):\n    n += 1\n      return n / 2", /parse/],
  "a body that is not indented": ["def half(n):\nreturn n / 3", /parse/],
});

const BOX = `from a import b
from c import (
    d,
)


class Box(Base, Mixin):
    """A box."""

    def get(self):
        """Gets it.

        Really.
        """
        return 1

    @property
    def size(self):
        return 2

    @size.setter
    def size(self, value):
        self._size = value

    def sql(self):
        def quote(name):
            return "\`" + name

        return quote("""
  select 1
""")


if __name__ == "__main__":
    Box()
`;
const CLEAR = "\n    def clear(self):\n        self.x = 0\n";
merging("box.py", BOX, {
  "a method without its docstring": ["def get(self):\n    return 7", ["return 1", "return 7"]],
  "a method at its own depth": ["    def get(self):\n        return 7", ["return 1", "return 7"]],
  "a getter without its decorator": ["def size(self):\n    return 3", ["return 2", "return 3"]],
  "a setter": ["@size.setter\ndef size(self, value):\n    self._size = -value", ["= value", "= -value"]],
  "a new method": ["def clear(self):\n    self.x = 0", behind('""")\n', CLEAR)],
  "a class without its bases": [`class Box:\n    # ... existing code ...\n${CLEAR}`, behind('""")\n', CLEAR)],
  "an excerpt": ["class Box(Base, Mixin):\n...\n    def get(self):\n        return 7\n...", ["return 1", "return 7"]],
  "another base": ["class Box(Base, Other):\n    ...", /the base Mixin/],
  "one more base": ["class Box(Base, Mixin, Other):\n    ...", ["Mixin", "Mixin, Other"]],
  "a base goes at the user's wish": ["class Box(Base):\n    ...", [", Mixin", ""], { removes: ["Mixin"] }],
  "a nested function alone": ['def quote(name):\n    return "`" + name + "`"', ["+ name", '+ name + "`"']],
  "a function that loses its nested one": ["def sql(self):\n    return 1", /remove Box.sql.quote/],
  "a string keeps its indentation": [
    'def sql(self):\n    def quote(name):\n        return "`" + name\n\n    return quote("""\n  select 2\n""")',
    ["select 1", "select 2"],
  ],
  "a new function goes before the main guard": [
    "def make():\n    return 1",
    behind('""")\n', "\n\ndef make():\n    return 1\n"),
  ],
  "names join their imports": ["from a import e\nfrom c import d, f", [
    "import b",
    "import b, e",
    "    d,\n",
    "    d,\n    f,\n",
  ]],
  "a name from another module": ["from z import b", /already has from a import b/],
});

const shape = (name: string, area: number) => `class ${name}:\n    def area(self):\n        return ${area}\n`;
const AREA = "def area(self):\n    return 3";
merging("shapes.py", `${shape("A", 1)}\n\n${shape("B", 2)}\n\nclass C:\n    x = 1\n`, {
  "namesakes": [AREA, /A.area \(line 2\) or B.area \(line 7\)/],
  "the namesake that the request names": [AREA, ["2", "3"], { mentions: ["B"] }],
  "the namesake that was shown": [AREA, ["2", "3"], { shown: [[6, 8]] }],
  "a method for a class that has none": [AREA, behind("x = 1\n", "\n    def area(self):\n        return 3\n"), {
    mentions: ["C"],
    replaces: false,
  }],
  "a new method for one of several classes": ["def name(self):\n    return 1", /unclear where/],
});

merging("views.py", '@app.post("/purge")\n@staff_only\ndef purge():\n    return wipe()\n', {
  "a changed route keeps its guard": ['@app.post("/clear")\ndef purge():\n    return wipe()', ["/purge", "/clear"]],
  "a guard goes at the user's wish": ['@app.post("/purge")\ndef purge():\n    return wipe()', ["@staff_only\n", ""], {
    removes: ["staff_only"],
  }],
  "one more decorator": [
    '@app.post("/purge")\n@staff_only\n@logged\ndef purge():\n    return wipe()',
    behind("only\n", "@logged\n"),
  ],
});

const steps = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => `    step_${from + at}(job)\n`).join("");
merging("long.py", `def run(job):\n${steps(1, 12)}    return job\n`, {
  "lines from its middle": [
    "step_4(job)\nif job:\n    log(job)\nstep_5(job)",
    behind("step_4(job)\n", "    if job:\n        log(job)\n"),
  ],
  "the part that was shown": [
    `def run(job):\n${steps(1, 2)}    log(job)\n${steps(3, 4)}`,
    behind("step_2(job)\n", "    log(job)\n"),
    { shown: [[1, 5]] },
  ],
  "an excerpt with gaps": [
    `def run(job):\n...\n${steps(6, 7)}    log(job)\n${steps(8, 8)}...`,
    behind("step_7(job)\n", "    log(job)\n"),
  ],
  "a rewrite of what was shown in part": ["def run(job):\n    return None", /only a part of run/, { shown: [[1, 5]] }],
  "its beginning alone": [`def run(job):\n${steps(1, 3)}`, /only a part of run/],
});

merging("config.py", "CONFIG = {\n    'host': 'x',\n    'port': 80\n}\nAPPS = ['a', 'b']\n", {
  "part of a dictionary": ["CONFIG = {\n    'host': 'y'\n}", ["'x'", "'y'"]],
  "a new key": ["CONFIG = {\n    'debug': True\n}", behind("80", ",\n    'debug': True")],
  "a key alone": ["'port': 81", ["80", "81"]],
  "a new item": ["APPS = ['c']", behind("'b'", ", 'c'")],
  "a list that is replaced": ["APPS = ['c']", ["'a', 'b'", "'c'"], { replaces: true }],
  "a list in another order": ["APPS = ['b', 'a']", ["'a', 'b'", "'b', 'a'"]],
});

merging("broken.py", "def one(:\n    return 1\n\n\ndef two():\n    return 2\n", {
  "a function beside a syntax error": ["def two():\n    return 3", ["2", "3"]],
  "the repair": ["def one():\n    return 1", ["(:", "():"]],
});

merging("imports.py", "import jsno\nfrom shop import helpr\n\nprint(1)\n", {
  "misspelled imports": ["import jsnol\nfrom shop import helper", ["jsno", "jsnol", "helpr", "helper"], {
    replaces: true,
  }],
  "imports that may be further ones": ["from shop import helper", behind("helpr", ", helper")],
});

merging("protocol.py", "class P(Protocol):\n    def a(self): ...\n    def b(self) -> int:\n        ...\n", {
  "a body that is an ellipsis in the file too": ["def b(self) -> str:\n    ...", ["int", "str"]],
});

merging("coin.py", "class Coin:\n    def value(self):\n        return 1\n\n\nclass Cent(Coin):\n    pass\n", {
  "a static method": [
    "@staticmethod\ndef one():\n    return 1",
    behind("return 1\n", "\n    @staticmethod\n    def one():\n        return 1\n"),
  ],
  "a method, and a function behind it": [
    "    def value(self):\n        return 2\n\ndef free():\n    return 3",
    ["return 1", "return 2", ...behind("pass\n", "\n\ndef free():\n    return 3\n")],
  ],
  "an override in a class that was empty": ["class Cent(Coin):\n    def value(self):\n        return 2", [
    "pass",
    "def value(self):\n        return 2",
  ]],
});

merging(
  "job.py",
  "class Job:\n    def run(self):\n        for step in self.steps:\n            step()\n        return 1\n",
  {
    "a body that is wrapped": [
      "def run(self):\n    with lock:\n        for step in self.steps:\n            step()\n        return 1",
      [
        "        for step in self.steps:\n            step()\n        return",
        "        with lock:\n            for step in self.steps:\n                step()\n            return",
      ],
    ],
    "a change of indentation alone": ["def run(self):\n    for step in self.steps:\n        step()\n        return 1", [
      "return",
      "    return",
    ]],
    "a method whose first line was trimmed": [
      "def run(self):\n        for step in self.steps:\n            step(1)\n        return 1",
      ["step()", "step(1)"],
    ],
  },
);

const saver = (name: string, place: string) =>
  `class ${name}:\n    def save(self):\n        ${place}.open()\n        ${place}.write(self)\n        ${place}.close()\n`;
merging("savers.py", `${saver("Disk", "file")}\n\n${saver("Cloud", "bucket")}`, {
  "a copy of one class's method, where the request names the other": [
    "def save(self):\n    file.open()\n    file.write(self, 1)\n    file.close()",
    /Cloud.save .* or Disk.save/,
    { mentions: ["Cloud"] },
  ],
});
