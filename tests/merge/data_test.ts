import { behind, merging } from "./cases.ts";

merging(
  "a.json",
  '{\n\t// Ports.\n\t"web": { "port": 1, "host": "a" },\n\t"db": { "port": 2, "name": "b" } // Last.\n}\n',
  {
    "a part": ['{"db": {"port": 9}}', ["2", "9"]],
    "a key that is in one place": ['"host": "z",', ['"a"', '"z"']],
    "a key that is in two": ['"port": 9', /web \(line 3\) or db \(line 4\)/],
    "a new key": ['{\n  "log": {\n    "level": 1\n  }\n}', [
      " // Last.",
      ', // Last.\n\t"log": {\n\t\t"level": 1\n\t}',
    ]],
    "a key goes at the user's wish": ['{"web": {"port": 1}}', [', "host": "a"', ""], { removes: ["host"] }],
    "remarks": ['{\n  ...\n  "db": {\n    "port": 9,\n    // ... other settings\n  }\n}', ["2", "9"]],
    "a block that is cut short": ['{"db": {', /does not parse/],
  },
);

merging("package.json", '{\n  "files": ["dist"],\n  "scripts": {\n    "a": "b"\n  },\n  "dependencies": {}\n}\n', {
  "a key for the object that the request names": ['"lint": "x"', behind('"b"', ',\n    "lint": "x"'), {
    mentions: ["script"],
  }],
  "the first key of an object": ['{"dependencies": {"x": "1"}}', ["{}", '{\n    "x": "1"\n  }']],
  "one more item": ['{"files": ["dist", "lib"]}', behind('"dist"', ', "lib"')],
});

const STACK =
  '# Services.\nservices:\n  api:\n    image: shop/api:1 # Pinned.\n    ports:\n    - "80:80"\n\n  # The queue.\n  queue:\n    image: shop/queue:1\nversion: 3\n';
const CACHE = "  cache:\n    image: shop/cache:1";
merging("stack.yml", STACK, {
  "a nested key": ["services:\n  api:\n    image: shop/api:2", ["api:1", "api:2"]],
  "a key without its parents": ["queue:\n    image: shop/queue:2", ["queue:1", "queue:2"]],
  "a key of either service": ["image: x", /unclear where/],
  "a new service that comes indented": [CACHE, behind("queue:1\n", `\n${CACHE}\n`)],
  "a new service that does not": ["cache:\n  image: shop/cache:1", behind("queue:1\n", `\n${CACHE}\n`)],
  "one more port": ['api:\n  ports:\n    - "443:443"', behind('80"\n', '    - "443:443"\n')],
  "another port": ['api:\n  ports:\n    - "81:80"', ["80:", "81:"], { replaces: true }],
  "a new key at the top": ["name: shop", behind("3\n", "name: shop\n")],
});

merging("ci.yml", "jobs:\n  t:\n    steps:\n      - name: Test\n        run: |\n          npm test\n    if: true\n", {
  "a new step": [
    "- name: Lint\n  run: npm run lint",
    behind("npm test\n", "      - name: Lint\n        run: npm run lint\n"),
  ],
  "a step by its name": ["- name: Test\n  run: |\n    npm ci\n    npm test", [
    "npm test",
    "npm ci\n          npm test",
  ]],
});

const bin = (name: string) => `[[bin]]\nname = "${name}"\n`;
merging(
  "Cargo.toml",
  `[package]\nname = "kiln"\nport = 1 # Ours.\n\n# Optional.\n[features]\nrand = ["dep:rand"]\nport = 2\n\n${bin("a")}`,
  {
    "a key in one table": ["[package]\nport = 3", ["1", "3"]],
    "a key of either table": ["port = 3", /unclear where/],
    "a new key": ['[package]\nedition = "2021"', behind("Ours.\n", 'edition = "2021"\n')],
    "a new table leaves a namesake alone": [
      '[dev-dependencies]\nrand = "0.8"',
      behind("port = 2\n", '\n[dev-dependencies]\nrand = "0.8"\n'),
    ],
    "one more table of an array": [bin("b"), behind(bin("a"), `\n${bin("b")}`)],
  },
);

const TESTING = "## Testing\n\nRun `npm test`.";
merging(
  "README.md",
  "# T\n\nIt is a smal tool.\n\n## Build\n\n```\n# No heading\nmake\n```\n\nThen fire it.\n\n## Parts\n\n- one\n\n## License\n\nMIT\n",
  {
    "a line": ["It is a small tool.", ["smal", "small"]],
    "a new section goes before the licence": [TESTING, behind("one\n\n", `${TESTING}\n\n`)],
    "one more item": ["## Parts\n\n- two", behind("- one\n", "- two\n")],
    "a section that is written anew": ["## Parts\n\nNone.", ["- one", "None."], { replaces: true }],
    "a section with a fence": ["## Build\n\n```\n# No heading\nmake all\n```\n\nThen fire it.", [
      "make\n",
      "make all\n",
    ]],
    "the title with one section": ["# T\n\n## Parts\n\n- one\n- two", behind("- one\n", "- two\n")],
  },
);

merging("LOG.md", "# Log\n\n## 1.0.0\n\n- A fix\n", {
  "a new version comes first": ["## 1.0.1\n\n- A fix", behind("Log\n\n", "## 1.0.1\n\n- A fix\n\n")],
});

merging(".gitignore", "dist/\n.env\n", {
  "a new line": [".env.local", behind(".env\n", ".env.local\n")],
  "the file with a new line": ["dist/\nlogs/\n.env", behind("dist/\n", "logs/\n")],
});

merging("requirements.txt", "flask==2\npytest\n", {
  "a new package": ["pytest-cov", behind("pytest\n", "pytest-cov\n")],
  "another version": ["flask==3", ["2", "3"]],
  "a package goes at the user's wish": ["pytest", ["flask==2\n", ""], { removes: ["flask"] }],
});

const KOTLIN =
  "package a\n\nfun one(): Int {\n    log(1)\n    return 1\n}\n\nfun two(): Int {\n    return 2\n}\n\nfun three(): Int {\n    log(3)\n    return 3\n}\n";
merging("a.kt", KOTLIN, {
  "the whole file": [KOTLIN.replace("return 2", "return 4"), ["return 2", "return 4"]],
  "lines between two that the file has": ["fun one(): Int {\n    log(0)\n    return 1\n}", ["log(1)", "log(0)"]],
  "a file that leaves a function out": [KOTLIN.replace(/fun two[^]*?\n\n/, ""), /leaves out "fun two/],
  "a fragment": ["fun four() = 4", /unclear where/],
});

merging("list.json", '[\n  {"id": 1, "v": "a"}\n]\n', {
  "an item by its id": ['{"id": 1, "v": "b"}', ['"a"', '"b"']],
  "a further item": ['{"id": 2, "v": "b"}', behind('"a"}', ',\n  {"id": 2, "v": "b"}'), { replaces: false }],
});

merging("users.json", '{\n  "users": [{"name": "a"}]\n}\n', {
  "an item without its list": ['{"name": "b"}', /inside its list/],
});
