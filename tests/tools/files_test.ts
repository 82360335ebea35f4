import assert from "node:assert/strict";
import * as fc from "fast-check";
import { clip, HeadTailBuffer, sizeOf } from "../../src/tools/output.ts";
import { scenario } from "../support/scratch.ts";

const bytes = (text: string) => new TextEncoder().encode(text).length;

scenario("read numbers lines, whatever the BOM and line endings", async (s) => {
  s.write({ "clean": "a\nb\n", "windows": "\ufeffa\r\nb\r\n", "open": "a\nb", "[x] y.txt": "a\nb\n" });
  assert.deepEqual(
    await s.calls(["clean", "windows", "open", "[x] y.txt"].map((path) => ["read", { path }])),
    Array(4).fill("1\ta\n2\tb"),
  );
});

scenario("read pages, and its pages join up", async (s) => {
  s.write({ "big": Array.from({ length: 5000 }, (_, index) => `línea ${index + 1}\n`).join("") });
  const [first] = await s.calls([["read", { path: "big" }]], { window: 8192 });
  const next = Number(/of 5000\. For more, read with offset (\d+)/.exec(first!)![1]);
  assert.ok(first!.includes(`\n${next - 1}\tlínea ${next - 1}\n[`) && bytes(first!) <= 6144);
  assert.deepEqual(
    await s.calls([["read", { path: "big", offset: next, limit: 1 }], ["read", {
      path: "big",
      offset: 5000,
      limit: null,
    }], ["read", { path: "big", offset: 5001 }]]),
    [
      `${next}\tlínea ${next}\n[Lines ${next}-${next} of 5000. For more, read with offset ${next + 1}.]`,
      "5000\tlínea 5000",
      "big has only 5000 lines. Use a smaller offset.",
    ],
  );
});

scenario("read describes what it cannot show, and never hangs", async (s) => {
  s.write({
    "a.png": Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 1),
    "empty": "",
    "dir/x": "",
    "long": "x".repeat(9_000_000),
    "latin": Uint8Array.of(0x63, 0xe9),
  });
  await s.spawn(["mkfifo", "pipe"]).done;
  const expected = {
    "a.png": /binary file of 6 bytes \(a PNG image\)/,
    "empty": /is empty/,
    "dir": /folder/,
    "long": /^1\tx{2000} \[… line cut.*\]$/,
    "latin": /not UTF-8/,
    "pipe": /not a regular file/,
    "nope": /does not exist.*glob/,
    "../home/.kolk/kolk.db": /session store/,
  };
  const results = await s.calls(Object.keys(expected).map((path) => ["read", { path }]));
  Object.values(expected).forEach((words, index) => assert.match(results[index]!, words));
});

scenario("write and edit keep mode, symlink, BOM and line endings", async (s) => {
  for (
    const change of [["write", { content: "one\n2\n3\n" }], ["edit", { old: "one\ntwo", new: "one\n2\n3" }]] as const
  ) {
    s.write({ "real/run.sh": "\ufeffone\r\ntwo\r\n" });
    Deno.chmodSync(s.path("real/run.sh"), 0o750);
    Deno.symlinkSync("real/run.sh", s.path(change[0]));
    await s.calls([[change[0], { path: change[0], ...change[1] }]]);
    assert.equal(s.read("real/run.sh"), "\ufeffone\r\n2\r\n3\r\n");
    assert.equal(Deno.statSync(s.path("real/run.sh")).mode! & 0o777, 0o750);
    assert.ok(Deno.lstatSync(s.path(change[0])).isSymlink);
    assert.deepEqual([...Deno.readDirSync(s.path("real"))].map(({ name }) => name), ["run.sh"]);
  }
});

scenario("a file that is not UTF-8, or is read-only, is left as it is", async (s) => {
  const files = {
    latin: Uint8Array.of(0x61, 0xe9, 0x0a),
    unmarkedUtf16: Uint8Array.of(0x61, 0),
    brokenUtf16: Uint8Array.of(0xff, 0xfe, 0x61, 0, 0, 0xd8),
    locked: Uint8Array.of(0x61),
  };
  s.write(files);
  Deno.chmodSync(s.path("locked"), 0o444);
  for (const [path, content] of Object.entries(files)) {
    for (const result of await s.calls([["edit", { path, old: "a", new: "b" }], ["write", { path, content: "b" }]])) {
      assert.match(result, /was not changed/);
    }
    assert.deepEqual(Deno.readFileSync(s.path(path)), content);
  }
});

scenario("an edit that is ambiguous, empty, unmatched or incomplete changes nothing and says why", async (s) => {
  s.write({ "a": "x = 1\ny = 2\nx = 1\naaa\n" });
  const results = await s.calls([
    ["edit", { path: "a", old: "x = 1", new: "" }],
    ["edit", { path: "a", old: "aa", new: "" }],
    ["edit", { path: "a", old: "", new: "z" }],
    ["edit", { path: "a", old: "z", new: "" }],
    ["edit", { path: "a", old: "y = 2" }],
    ["write", { path: "a", content: null }],
    ["write", { path: "a/b", content: "" }],
  ]);
  [
    /2 places.*lines 1, 3/,
    /2 places/,
    /old: is empty/,
    /not found/,
    /new: missing.*edit\{path, old, new, replace_all\?\}/,
    /content: missing/,
    /is a file, not a folder/,
  ]
    .forEach((words, index) => assert.match(results[index]!, words));
  assert.equal(s.read("a"), "x = 1\ny = 2\nx = 1\naaa\n");
});

scenario("edit inserts literally, and everywhere when told to", async (s) => {
  s.write({ "a": "x\r\ny\nx" });
  await s.calls([["edit", { path: "a", old: "x", new: "$&\\1$$", replace_all: true }]]);
  assert.equal(s.read("a"), "$&\\1$$\r\ny\n$&\\1$$");
});

Deno.test("clipped text stays within its bytes, whole in its characters, and keeps both ends", async () => {
  const piece = fc.string({ unit: fc.constantFrom("a", "\n", "日", "😀"), maxLength: 400, size: "max" });
  await fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 200, max: 900 }), (pieces, limit) => {
      const whole = `start${pieces.join("")}end`;
      const streamed = ["start", ...pieces, "end"].reduce((kept, next) => kept.add(next), new HeadTailBuffer(limit))
        .render(limit);
      for (const clipped of [streamed, clip(whole, limit)]) {
        assert.ok(
          bytes(clipped) <= limit && clipped.isWellFormed() && clipped.startsWith("start") && clipped.endsWith("end"),
        );
        assert.equal(clipped === whole, sizeOf(whole) <= limit);
      }
    }),
    { seed: 3 },
  );
});

scenario("a page of many short lines has no gap in it", async (s) => {
  s.write({ "a.txt": "x\n".repeat(5000) });
  const [page] = await s.calls([["read", { path: "a.txt" }]], { window: 8192 });
  const numbers = page!.split("\n").slice(0, -1).map((line) => parseInt(line));
  assert.deepEqual(numbers, numbers.map((_, index) => index + 1));
});

scenario("a wrong path is answered with its namesakes, but for those that are denied or ignored", async (s) => {
  s.settings({ security: { allowRules: ["deny read(secret/**)"] } });
  s.write({ "a/app.tsx": "", "src/tui/App.tsx": "x", "secret/app.tsx": "", "out/app.tsx": "", ".gitignore": "out" });
  const calls: [string, unknown][] = [
    ["read", { path: "app.tsx" }],
    ["edit", { path: "tui/app.tsx", old: "x", new: "y" }],
    ["list", { path: "tui" }],
    ["grep", { pattern: "x", path: "lib/tui" }],
    ["read", { path: "none.tsx" }],
  ];
  const hints = async (tier: "ask" | "full-auto") =>
    (await s.calls(calls, { tier, attended: true })).map((result) => result.split("The project has: ")[1]);
  const expected = ["a/app.tsx, src/tui/App.tsx", "src/tui/App.tsx, a/app.tsx", "src/tui", "src/tui", undefined];
  assert.deepEqual(await hints("full-auto"), expected);
  assert.equal(s.log.filter(({ kind }) => kind === "deterministic").length, 4);
  assert.deepEqual(await hints("ask"), expected);
  assert.equal(s.read("src/tui/App.tsx"), "x");
});

scenario("a file whose lines end in CR alone is read, searched and edited by its lines", async (s) => {
  s.write({ "mac": "f:\r\ta\r\tb\r", "bar": "1%\r2%\ndone\n" });
  const results = await s.calls([
    ["read", { path: "mac" }],
    ["grep", { pattern: "b$", path: "mac" }],
    ["edit", { path: "mac", old: "a\nb", new: "a\nc\nb" }],
    ["edit", { path: "mac", old: "f:\r\ta", new: "g:\r\ta" }],
    ["edit", { path: "bar", old: "done", new: "all\ndone" }],
  ]);
  assert.deepEqual(results.slice(0, 3), ["1\tf:\n2\t\ta\n3\t\tb", "mac:3:\tb", "Edited mac at line 2."]);
  assert.deepEqual([s.read("mac"), s.read("bar")], ["g:\r\ta\r\tc\r\tb\r", "1%\r2%\nall\ndone\n"]);
});
