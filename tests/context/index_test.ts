import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Driver, scenario, type Scratch, until } from "../support/scratch.ts";
import { fail, raw, type Reply, say } from "../support/scripted_model.ts";
import { ask, askAnew, configure, count, LATIN_1, lines, run, serve, warnings } from "./support.ts";

const numbered = (length: number) =>
  Object.fromEntries(Array.from({ length }, (_, i) => [`f${i}.ts`, `export const value${i} = ${i};`]));
const pathsOf = (texts: string[]) => texts.flatMap((text) => /^search_document: (.*)\n/.exec(text)?.[1] ?? []).sort();
const hasIndex = (s: Scratch) => existsSync(join(s.kolkHome, "index"));
const statusHas = (driver: Driver, expected: RegExp) =>
  until(String(expected), async () => expected.test(await run(driver, "/index status")));

function start(s: Scratch, files: Record<string, string>, settings = {}) {
  s.repository(files);
  configure(s, settings);
  return serve(s);
}

/** Holds back the answer to the next request for vectors. */
function holdNext({ embedder }: ReturnType<typeof serve>) {
  const asked = Promise.withResolvers<() => void>();
  embedder.intercept = (input) => {
    embedder.intercept = () => undefined;
    const { readable, writable } = new TransformStream();
    const embeddings = input.map(() => new Array(256).fill(1));
    asked.resolve(() => void raw(JSON.stringify({ embeddings })).body!.pipeTo(writable).catch(() => {}));
    return new Response(readable);
  };
  return asked.promise;
}

scenario("the index holds git's text files, and no ignored, huge, secret or denied one", async (s) => {
  s.write({ "latin.txt": LATIN_1, "../outside.ts": "outside" });
  Deno.symlinkSync("../outside.ts", s.path("link.ts"));
  const { embedder } = start(s, {
    ...Object.fromEntries(
      ["a.ts", "my dir/é.ts", "ignored.ts", ".env", "tls.pem", "conf/secrets.yaml", "private/a.ts", "package-lock.json"]
        .map((name) => [name, "some words"]),
    ),
    ".gitignore": "ignored.ts",
    "binary.dat": "words\0",
    "huge.txt": "some words\n".repeat(96_000),
  }, { security: { allowRules: ["deny read(private/**)"] } });
  s.write({ "untracked.ts": "some words" });
  const driver = await s.open();
  assert.match(await run(driver, "/index status"), /no code index/);
  assert.match(await run(driver, "/index"), /has 4 files in 4 chunks: 4 files changed, 4 chunks embedded/);
  assert.deepEqual(pathsOf(embedder.texts), [".gitignore", "a.ts", "my dir/é.ts", "untracked.ts"]);
  assert.match(
    await run(driver, "/index status"),
    new RegExp(
      `idle[^]*embedded \\| 4, by nomic-embed-text:latest\nnot indexed \\| 7 files.*\nHEAD \\| ${
        s.git("rev-parse", "HEAD").slice(0, 12)
      }`,
    ),
  );
  assert.match(await run(driver, "/index all", "usage"), /force, status or abort/);
});

scenario("only the chunks that changed are embedded, unless it is forced", async (s) => {
  const long = lines(3, (n) => `function step${n}() {\n  return run(${n * 50});\n}`);
  const { embedder } = start(s, { "long.ts": long, "gone.ts": "gone", "same.ts": "same" });
  const driver = await s.open();
  const STEPS: [change: () => unknown, line: string, embedded: number, report: RegExp][] = [
    [() => {}, "/index", 5, /3 files in 5 chunks/],
    [() => s.write({ "same.ts": "same" }), "/index", 0, /nothing changed/],
    [() => s.write({ "long.ts": long.replace("(100)", "(0)") }), "/index", 1, /1 file changed/],
    [() => s.git("commit", "-qam", "Change"), "/index", 0, /nothing changed/],
    [() => s.write({ "long.ts": `\n\n${long}` }), "/index", 0, /1 file changed/],
    [() => s.write({ "long.ts": `\ufeff${long.replaceAll("\n", "\r\n")}` }), "/index", 0, /5 chunks/],
    [() => Deno.removeSync(s.path("gone.ts")), "/index", 0, /2 files in 4 chunks/],
    [() => {}, "/index force", 4, /4 chunks embedded/],
  ];
  for (const [change, line, embedded, report] of STEPS) {
    change();
    assert.match(await run(driver, line), report);
    assert.equal(embedder.texts.splice(0).length, embedded, String(change));
  }
});

scenario("at its limit it keeps the files nearest to the working directory, and says so", async (s) => {
  const paths = ["a/far.ts", "root.ts", "z/up.ts", "z/here/deep/below.ts", "z/here/near.ts"];
  const { embedder } = start(s, Object.fromEntries(paths.map((path) => [path, "words"])), { index: { maxFiles: 3 } });
  s.cwd = s.path("z/here");
  assert.match(await run(await s.open(), "/index"), /limit of 3 files.*left out 2 more.*index.maxFiles/);
  assert.deepEqual(pathsOf(embedder.texts), paths.slice(2).sort());
});

scenario("chunks that were left without embeddings are resumed", async (s) => {
  const { embedder } = start(s, numbered(8));
  const driver = await s.open();
  embedder.isInstalled = false;
  assert.match(await run(driver, "/index"), /8 chunks can be found by keywords only.*ollama pull nomic-embed-text/);
  embedder.isInstalled = true;
  embedder.intercept = () => embedder.texts.length ? fail(500, "out of memory") : undefined;
  assert.match(await run(driver, "/index"), /6 chunks can be found by keywords only.*out of memory/);
  embedder.intercept = () => undefined;
  assert.match(await run(driver, "/index"), /: 6 chunks embedded\.$/);
  assert.deepEqual(pathsOf(embedder.texts), Object.keys(numbered(8)));
});

scenario(
  "a chunk that is too long for the model is shortened, and one that it refuses holds up no other",
  async (s) => {
    const { embedder } = start(s, { "a.ts": "poison", "b.ts": "long words ".repeat(99), ...numbered(4) });
    embedder.intercept = (input) =>
      input.join().includes("poison")
        ? fail(500, "unsupported value: NaN")
        : input.some(({ length }) => length > 500)
        ? fail(400, "the input length exceeds the context length")
        : undefined;
    assert.match(await run(await s.open(), "/index"), /5 chunks embedded.\n.* 1 chunk can be found by keywords.*NaN/);
  },
);

scenario("a change of embedding model is noticed, and its vectors are never compared with the old", async (s) => {
  const { embedder } = start(s, { "pets.ts": "const dog = 1;", ...numbered(4) });
  await run(await s.open(), "/index");
  embedder.digest = "second";
  const { sources, warned } = await askAnew(s, "Where is the puppy?");
  assert.deepEqual(sources, []);
  assert.match(warned, /embedding model has changed.*\/index/);
  assert.match(await run(await s.open(), "/index"), /5 chunks embedded.\nThe embedding model is now nomic/);
  assert.deepEqual((await askAnew(s, "Where is the puppy?")).sources, ["pets.ts"]);
});

scenario("a HEAD that has drifted gets one hint for each pass", async (s) => {
  start(s, numbered(1));
  const driver = await s.open();
  for (const round of [1, 2]) {
    await run(driver, "/index");
    assert.equal((await askAnew(s, "Proceed")).warned, "");
    s.git("commit", "-qm", `Move ${round}`, "--allow-empty");
    assert.match((await askAnew(s, "Proceed")).warned, /^The code index is stale.*\/index/);
    assert.equal((await askAnew(s, "Proceed")).warned, "");
  }
});

for (const where of ["its own session", "another session"]) {
  scenario(`/index abort from ${where} stops it, and the next pass goes on from there`, async (s) => {
    const asked = holdNext(start(s, numbered(8)));
    const [driver, other] = [await s.open(), await s.open()];
    assert.match(await run(other, "/index abort"), /Nothing is being indexed/);
    const pass = driver.command("/index");
    const answer = await asked;
    assert.match(await run(other, "/index", "failed"), /Another kolk is indexing/);
    assert.match(await run(other, "/index status"), /being built/);
    await (where === "another session" ? other : driver).command("/index abort");
    answer();
    await pass;
    const stopped = driver.all("command.finished").find(({ status }) => status === "failed");
    assert.match(JSON.stringify(stopped), /Indexing was stopped/);
    const left = where === "another session" ? 6 : 8;
    assert.match(await run(driver, "/index"), new RegExp(`8 chunks: ${left} chunks embedded`));
  });
}

scenario("indexing rests while any session is in a turn, and shows its progress", async (s) => {
  const server = start(s, numbered(8));
  const [asked, reply] = [holdNext(server), Promise.withResolvers<Reply>()];
  server.script = () => reply.promise;
  const driver = await s.open();
  const pass = run(driver, "/index");
  const answer = await asked;
  const turn = s.turn("Hello");
  await until("the turn's request", () => server.requests.length);
  // Progress is reported once a second at most, and the first batch must end past that.
  await new Promise((resolve) => setTimeout(resolve, 1050));
  answer();
  await until("a rest", () => driver.all("command.progress").filter(({ text }) => text === "embedding 25%")[1]);
  assert.deepEqual(server.embedder.texts, []);
  reply.resolve(say("Done."));
  await turn;
  assert.match(await pass, /8 chunks embedded/);
});

scenario("on a screen the index is built unasked, and follows each turn", async (s) => {
  start(s, numbered(3), { index: { maxFiles: 2 } });
  const driver = await s.open({ interactive: true });
  await until("the notice of the limit", () => /limit of 2 files/.test(warnings(driver)));
  await statusHas(driver, /idle[^]*embedded \| 2/);
  s.write({ "f0.ts": lines(2, (n) => `function step${n}() {}`) });
  s.git("commit", "-qam", "Move");
  await driver.session.send({ type: "turn.start", data: { prompt: "Hello" } });
  await statusHas(driver, /idle[^]*embedded \| 3/);
  assert.deepEqual([count(warnings(driver), "limit of"), count(warnings(driver), "stale")], [1, 0]);
});

scenario("a one-shot run builds no index unless it is asked to", async (s) => {
  const server = start(s, numbered(2));
  // It outlasts the delay after which a session on a screen begins.
  server.script = () => new Promise((resolve) => setTimeout(() => resolve(say("Done.")), 1200));
  assert.equal((await s.prompt("Where is value1?")).code, 0);
  assert.deepEqual([hasIndex(s), server.embedder.texts], [false, []]);
  assert.match((await s.prompt("/index")).stdout, /2 files in 2 chunks/);
  assert.ok(hasIndex(s));
});

scenario("index.enabled turns off building and retrieval", async (s) => {
  start(s, numbered(2));
  await run(await s.open(), "/index");
  configure(s, { index: { enabled: false } });
  assert.deepEqual((await askAnew(s, "Where is value1?")).sources, []);
  assert.match(await run(await s.open(), "/index", "usage"), /index.enabled true/);
});

scenario("a damaged index fails no turn, is reported once, and is built anew", async (s) => {
  start(s, numbered(2));
  const driver = await s.open();
  await run(driver, "/index");
  s.write({ [/stored \| (.*) \(/.exec(await run(driver, "/index status"))![1]!]: "no database ".repeat(500) });
  for (const number of [0, 1]) assert.match(await ask(s, driver, `Where is value${number}?`), /export/);
  assert.equal(count(warnings(driver), "The code index was not used"), 1);
  assert.match(await run(driver, "/index"), /2 files in 2 chunks/);
});

scenario("the index of an earlier version is removed by the first pass", async (s) => {
  start(s, numbered(2));
  const driver = await s.open();
  await run(driver, "/index");
  const earlier = /stored \| (.*) \(/.exec(await run(driver, "/index status"))![1]!.replace(/\d+\.db$/, "1.db");
  s.write({ [earlier]: "windows", [`${earlier}-wal`]: "" });
  await run(driver, "/index");
  assert.deepEqual([existsSync(earlier), existsSync(`${earlier}-wal`)], [false, false]);
});

scenario("a question has its vector after a pass was stopped while it looked for the model", async (s) => {
  const server = start(s, { "pets.ts": "const dog = 1;", ...numbered(4) });
  const driver = await s.open();
  await run(driver, "/index");
  const routes = server.options.routes!;
  const [usual, asked] = [routes["/api/tags"], Promise.withResolvers<void>()];
  routes["/api/tags"] = () => {
    routes["/api/tags"] = usual;
    asked.resolve();
    return new Response(new ReadableStream());
  };
  const pass = driver.command("/index");
  await asked.promise;
  await driver.command("/index abort");
  await pass;
  assert.match(await ask(s, driver, "Where is the puppy?"), /const dog/);
});
