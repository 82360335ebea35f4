import assert from "node:assert/strict";
import { mentionsIn } from "../../src/context/mentions/parse.ts";
import { guessPaths } from "../../src/context/mentions/fuzzy_paths.ts";
import { KEY_BODY, KEY_LINES, leakIn, PASSWORD, TOKEN } from "../support/fake_secrets.ts";
import { KOLK, scenario } from "../support/scratch.ts";
import { call, fail, MODEL, say } from "../support/scripted_model.ts";
import { ask, askAnew, configure, LATIN_1, lines, serve, UTF_16, warnings } from "./support.ts";

const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0, 0, 13]);

Deno.test("a mention stands in prose, and not in code or an address", () => {
  const CASES: [string, string[]][] = [
    ["@a.ts, (@b.ts) and @c.ts's end: @d.ts?", ["a.ts", "b.ts", "c.ts", "d.ts"]],
    ['@"a b.ts" @c\\ d.ts @e.ts:3-5 @f.ts,@g.ts', ["a b.ts", "c d.ts", "e.ts", "f.ts", "g.ts"]],
    ["看@a.ts的内容", ["a.ts"]],
    ["jane@a.ts josé@a.ts https://x.example/@a.ts left-pad@1.0 @ alone @@", []],
    ["`@a.ts` ``x ` @a.ts`` @b.ts", ["b.ts"]],
    ["```py\n@a.ts\n```\n@b.ts\n~~~\n@a.ts", ["b.ts"]],
    ["```py\r\n@a.ts\r\n```\r\n@b.ts\r\n", ["b.ts"]],
    ["Code:\n\n    @a.ts\n\n@b.ts\n\n    - @c.ts", ["b.ts", "c.ts"]],
    ["Code:\r\n\r\n    x\r\n    @a.ts\r\n\r\n@b.ts", ["b.ts"]],
  ];
  for (const [prompt, paths] of CASES) {
    assert.deepEqual(mentionsIn(prompt).map(({ likeliest }) => likeliest.path), paths, prompt);
  }
});

Deno.test("a typo is corrected, and another name is not", () => {
  const paths = ["src/parser.ts", "src/user_controller.ts", "docs/Résumé.md", "a/mod.ts", "b/mod.ts", "v1.sql", "a.ts"];
  const CASES: [string[], string[]][] = [
    [["parser.ts", "src/praser.ts", "scr/parser.ts", "src/parser", "parser.js", "src\\parser.ts"], ["src/parser.ts"]],
    [["usercontrol.ts"], ["src/user_controller.ts"]],
    [["resume.md"], ["docs/Résumé.md"]],
    [["mod.ts"], ["a/mod.ts", "b/mod.ts"]],
    [["v2.sql", "b.ts", "parser", "types/node", "unrelated.ts"], []],
  ];
  for (const [typos, meant] of CASES) {
    for (const typed of typos) assert.deepEqual(guessPaths(typed, paths), meant, typed);
  }
});

scenario("a file reads the same with a BOM or CRLF, and with spaces or accents in its name", async (s) => {
  const FILES: [name: string, typed: string, content: string][] = [
    ["plain.txt", "@plain.txt", "one\ntwo é\n"],
    ["windows.txt", "@windows.txt.", "\ufeffone\r\ntwo é\r\n"],
    ["my notes/to do.txt", "@my notes/to do.txt please", "one\ntwo é"],
    ["café.txt", "@café.txt".normalize("NFD"), "one\ntwo é"],
  ];
  for (const [name, typed, content] of FILES) {
    s.write({ [name]: content });
    const { sent, warned } = await askAnew(s, `Read ${typed}`);
    assert.deepEqual([sent, warned], [`${name}\n\`\`\`\none\ntwo é\n\`\`\`\n\nRead ${typed}`, ""]);
  }
});

scenario("a mention takes lines or a folder, and a file that is in the window is not sent twice", async (s) => {
  s.write({ "src/a.txt": lines(9, (n) => `line ${n}`), "src/in/b.txt": "B" });
  const driver = await s.open();
  assert.match(await ask(s, driver, "@src/a.txt:3-4"), /^src\/a.txt \(lines 3-4\)\n```\nline 3\nline 4\n```/);
  assert.match(await ask(s, driver, "@src"), /^src\/\n```\na.txt\nin\/b.txt\n```/);
  assert.match(await ask(s, driver, "@src/in/b.txt"), /```\nB\n```/);
  assert.match(await ask(s, driver, "@src/in/b.txt"), /^\[src\/in\/b.txt is as it was shown above.\]/);
  s.write({ "src/in/b.txt": "C" });
  assert.match(await ask(s, driver, "@src/in/b.txt"), /```\nC\n```/);
});

scenario("the choice for a typo is shown, and the model gets it beside what was typed", async (s) => {
  s.write({ "src/parser.ts": "ONE\nTWO" });
  const { sent, warned } = await askAnew(s, "Fix @praser.ts:2, @jane");
  assert.match(sent, /```\nTWO\n```\n\nFix @praser.ts:2 \[no such file; the nearest is src\/parser.ts\], @jane$/);
  assert.match((await askAnew(s, "Rename @src/parser.ts to @src/parser.tsx")).sent, /parser.ts to @src\/parser.tsx /);
  assert.equal(warned, "@praser.ts not found. Using src/parser.ts instead.");
});

scenario("a column, an open range, a missing ending and a slip among spaces are all read", async (s) => {
  s.write({
    "a.txt": "1\n2\n3",
    "README.md": "R",
    "Makefile": "M",
    "api/controller.ts": "C",
    "my docs/read me.md": "D",
  });
  for (
    const [typed, sources] of [
      ["@a.txt:2:5: error", ["a.txt:2-2"]],
      ["@a.txt:2-", ["a.txt:2-3"]],
      ["@README @Makefle @api/controler", ["README.md", "Makefile", "api/controller.ts"]],
      ["@my docs/raed me.md please", ["my docs/read me.md"]],
      ["@jane see a.txt, @Controller and @types/node", []],
    ] as const
  ) assert.deepEqual((await askAnew(s, typed)).sources, sources, typed);
  assert.match((await askAnew(s, "@api/nothing")).warned, /matches no file/);
});

scenario("what is refused is not sent, and the user is told why", async (s) => {
  s.settings({ security: { allowRules: ["deny read(private/**)"] } });
  for (const name of ["../outside.txt", "in.txt", "private/plan.txt", "secrets.json", "a/mod.ts", "b/mod.ts"]) {
    s.write({ [name]: "HIDDEN" });
  }
  s.write({ "data.bin": "HIDDEN\0", "latin.txt": LATIN_1, "wide.txt": UTF_16 });
  s.write({ "../home/.ssh/id_rsa": "HIDDEN" });
  Deno.symlinkSync("../outside.txt", s.path("link.txt"));
  const driver = await s.open({ tier: "ask" });
  for (
    const [typed, cause] of [
      [s.path("private/plan.txt"), /a rule denies/],
      ["~/.gitconfig", /outside the project.*--add-dir/],
      ["../outside.txt", /outside the project/],
      ["~/.ssh/id_rsa", /contains credentials/],
      ["../nowhere.txt", /matches no file/],
      ["link.txt", /resolves to a path outside the project/],
      ["private/plan.txt", /a rule denies/],
      ["plan.txt", /matches no file/],
      ["secrest.json", /matches no file/],
      ["mod.ts", /could be [ab]\/mod.ts, [ab]\/mod.ts/],
      ["in.txt:7", /no readable line 7/],
      ["data.bin", /binary file/],
      ["latin.txt", /not UTF-8/],
      ["wide.txt", /UTF-16/],
    ] as const
  ) {
    driver.events.length = 0;
    assert.doesNotMatch(await ask(s, driver, `Read @${typed}`), /```|HIDDEN/, typed);
    assert.match(warnings(driver), cause);
  }
});

for (const [window, most, why] of [[131_072, 51_200, "over 50 KB"], [4096, 8000, "window is full"]] as const) {
  scenario(`a long file is cut with a note, and a short one beside it is not (${why})`, async (s) => {
    s.serve([], { window });
    s.write({ "long.txt": lines(5000, () => "a line with an é in it"), "short.txt": "SHORT" });
    const { sent, warned } = await askAnew(s, "@long.txt @short.txt");
    const [, kept = "", last] = /```\n([^`]*in it)\n```\n\[Cut after line (\d+)[^]*SHORT/.exec(sent) ?? [];
    const { length } = new TextEncoder().encode(kept);
    assert.ok(length <= most && length > most / 2, `${length} bytes`);
    assert.equal(kept.split("\n").length, Number(last));
    assert.match(warned, new RegExp(`^long.txt was truncated after line ${last}: .*${why}`));
  });
}

scenario("mentioned text is scrubbed, also where the lines begin inside a key", async (s) => {
  s.write({ "a.txt": [TOKEN, ...KEY_LINES, "LAST"].join("\n"), ".env": `DB_PASSWORD=${PASSWORD}` });
  const { sent } = await askAnew(s, "@a.txt:1 @a.txt:4-5 @a.txt:9 @.env");
  assert.match(sent, /\(lines 9-9\)\n```\nLAST/);
  assert.equal(leakIn(sent, TOKEN, PASSWORD, ...KEY_BODY), undefined);
});

scenario("piped input is data, and is not searched for mentions", async (s) => {
  s.write({ "typed.txt": "TYPED", "piped.txt": "PIPED" });
  const { code, stderr } = await s.spawn([...KOLK, ...s.flags, "-p", "See @typed.txt"], "log: @piped.txt").done;
  assert.equal(code, 0, stderr);
  assert.equal(s.server.messages[1].content, "typed.txt\n```\nTYPED\n```\n\nSee @typed.txt\n\nlog: @piped.txt");
});

scenario("what is typed during a turn has its mentions too", async (s) => {
  s.write({ "late.txt": "LATE" });
  const server = s.serve(async (_, index) => {
    if (index) return say("Done.");
    await driver.session.send({ type: "turn.steer", data: { prompt: "Also @late.txt" } });
    return call("list", {});
  });
  const driver = await s.open();
  await driver.turn("Go");
  assert.match(server.messages.at(-1).content, /LATE[^]*Also @late.txt/);
});

const IMAGE_URL = { type: "image_url", image_url: { url: `data:image/png;base64,${PNG.toBase64()}` } };
for (const wire of ["openai", "ollama"] as const) {
  for (const vision of [true, false]) {
    scenario(`an image ${vision ? "goes to a model with" : "is refused without"} vision (${wire})`, async (s) => {
      s.write({ "my shot.png": PNG });
      const architecture = { input_modalities: vision ? ["text", "image"] : ["text"] };
      const server = wire === "ollama"
        ? serve(s, [], { chat: { capabilities: ["completion", "tools", ...vision ? ["vision"] : []] } })
        : s.serve([], { routes: { "/v1/models": { data: [{ id: MODEL, architecture }] } } });
      configure(s);
      const { warned } = await askAnew(s, "Describe @my shot.png");
      const { content, images } = server.messages[1];
      if (vision) {
        assert.deepEqual([images ?? content[0], warned], [wire === "ollama" ? [PNG.toBase64()] : IMAGE_URL, ""]);
      } else {
        assert.match(warned, /my shot.png is an image, but scripted:8b has no vision. Switch models/);
        assert.match(content, /^\[Not attached: .*no vision.\]/);
        assert.equal(images, undefined);
      }
    });
  }
}

scenario("a server that turns out to refuse images is asked again without them", async (s) => {
  s.write({ "shot.png": PNG });
  const server = s.serve([fail(400, "image input is not supported")]);
  const { sent, warned } = await askAnew(s, "Describe @shot.png");
  assert.deepEqual(server.requests[0]!.body.messages[1].content[0], IMAGE_URL);
  assert.equal(typeof sent, "string");
  assert.match(warned, /was not sent the images/);
});

scenario("an image that the server rejects is left out with the reason, and later ones are sent", async (s) => {
  const other = Uint8Array.from([...PNG, 0]);
  s.write({ "tall.png": PNG, "fine.png": other });
  const server = s.serve([fail(400, "image dimensions exceed 8000 pixels"), call("read", { path: "fine.png" })]);
  const { stderr } = await s.prompt("Describe @tall.png");
  assert.match(stderr, /An image was left out.*8000 pixels/);
  const last = JSON.stringify(server.requests.at(-1)!.body);
  assert.deepEqual([last.split("data:image/png").length, last.includes(other.toBase64())], [2, true]);
  assert.match(last, /could not be sent to you/);
});
