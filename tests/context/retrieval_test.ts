import assert from "node:assert/strict";
import { KEY_BODY, KEY_LINES, leakIn, TOKEN } from "../support/fake_secrets.ts";
import { scenario, type Scratch } from "../support/scratch.ts";
import { call, fail, MODEL, say } from "../support/scripted_model.ts";
import { ask, askAnew, configure, lines, run, serve } from "./support.ts";

const PROJECT = {
  "src/billing.ts": "export function computeInvoiceTotal(items) {\n  return sum(items);\n}\n",
  "src/http.py": "def parse_http_header(line):\n    return line.split(':')\n",
  "src/pets.ts": "export const feedDog = () => bowl.fill();\n",
  "src/greet.ts": "// hello, thanks, good morning: the name of the model in this conversation\n",
  "src/loop.ts": "for (const one of all) continue;\n",
  "my dir/é.ts": "\ufeffconst résumé = 1;\r\nconst other = 2;\r\n",
};

/** Indexes a project by keywords alone, or also by meaning. */
async function indexed(s: Scratch, files: Record<string, string>, { embeds = false } = {}) {
  s.repository(files);
  configure(s);
  const server = serve(s);
  server.embedder.isInstalled = embeds;
  await run(await s.open(), "/index");
  return server;
}

const found = async (s: Scratch, question: string) => (await askAnew(s, question)).sources;

scenario("with no embedding model, code is found by its names however they are spelt", async (s) => {
  await indexed(s, PROJECT);
  for (
    const [question, path] of [
      ["What calls computeInvoiceTotal?", "src/billing.ts"],
      ["explain compute_invoice_total", "src/billing.ts"],
      ["How are the totals of invoices computed?", "src/billing.ts"],
      ["Where is parseHTTPHeader?", "src/http.py"],
      ['"parse_http_header" AND (NEAR* OR -x:^) "', "src/http.py"],
      ["Where is the resume?", "my dir/é.ts"],
    ] as const
  ) assert.deepEqual(await found(s, question), [path], question);
  assert.match(s.server.messages[1].content, /my dir\/é.ts\n```\nconst résumé = 1;\nconst other = 2;\n```\n\nWhere/);
  assert.deepEqual(await found(s, "Where is the puppy?"), []);
});

scenario("words and meaning are fused, by Ollama whatever the chat model, and words do if it fails", async (s) => {
  const { embedder } = await indexed(s, PROJECT, { embeds: true });
  s.serve([]);
  const question = "Does the puppy have an http header line?";
  assert.deepEqual((await found(s, question)).sort(), ["src/http.py", "src/pets.ts"]);
  assert.equal(embedder.texts.at(-1), `search_query: ${question}`);
  embedder.intercept = () => fail(500, "out of memory");
  assert.deepEqual(await found(s, question), ["src/http.py"]);
});

scenario("greetings and questions about the assistant get no code", async (s) => {
  await indexed(s, PROJECT, { embeds: true });
  const driver = await s.open();
  for (
    const prompt of [
      "hello",
      "Good morning!",
      "ok, thanks",
      "Which model are you?",
      "Summarise this conversation",
      "thanks, that worked!",
      "Hope you're doing well.",
      "which model is this?",
      "never mind",
      "LGTM",
      "continue",
      "thanks, now commit it",
      "run the tests",
      "explain that again in simpler words",
      "summarize what we did",
    ]
  ) {
    assert.doesNotMatch(await ask(s, driver, prompt), /```/, prompt);
  }
  assert.match(await ask(s, driver, "hello, what can you say of feedDog?"), /bowl/);
  assert.match(await ask(s, driver, "what can you tell me about headers?"), /split/);
});

scenario("at most five places are given, and of a long file only the definition", async (s) => {
  const others = Array.from({ length: 8 }, (_, i) => [`f${i}.ts`, "const ripeQuince = 1;"]);
  const long = lines(100, (n) => `function step${n}() {\n  ${n === 70 ? "boilMarmalade" : "rest"}();\n}`);
  await indexed(s, { ...Object.fromEntries(others), "long.ts": long });
  assert.equal((await found(s, "ripeQuince")).length, 5);
  assert.deepEqual(await found(s, "boil marmalade"), ["long.ts:208-210"]);
});

scenario("a repository needs no index, and any other folder is left alone without one", async (s) => {
  s.write(PROJECT);
  serve(s);
  assert.deepEqual(await found(s, "Where is feedDog?"), []);
  s.repository(PROJECT);
  assert.deepEqual(await found(s, "Where is feedDog?"), ["src/pets.ts"]);
  configure(s, { index: { enabled: false } });
  assert.deepEqual(await found(s, "Where is feedDog?"), []);
});

scenario("a file that was put back after it was indexed is found by what it holds now", async (s) => {
  await indexed(s, PROJECT);
  s.write({ "src/pets.ts": "export const other = 1;" });
  await run(await s.open(), "/index");
  s.git("checkout", "src/pets.ts");
  assert.deepEqual(await found(s, "Where is feedDog?"), ["src/pets.ts"]);
});

scenario("in a small window the excerpts narrow to the lines that matter", async (s) => {
  const text = lines(80, (n) => n === 66 ? "boilMarmalade();" : "anotherLongStep(with, several, plain, arguments);");
  await indexed(s, Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`${name}.ts`, text])));
  configure(s, {}, 4096);
  const { sent, sources } = await askAnew(s, "Where is boilMarmalade?");
  assert.ok(sources.length > 0 && sent.length / 3 < 4096 / 4, `${sent.length} bytes`);
  assert.equal(sent.match(/^boilMarmalade\(\);$/gm)!.length, sources.length);
});

scenario("text is never stale, whether a change is committed or not", async (s) => {
  await indexed(s, { ...PROJECT, "old.ts": "const quince = 1;" }, { embeds: true });
  s.write({ "src/billing.ts": `${lines(200, () => "step();")}const computeInvoiceTotal = "MOVED";` });
  s.git("rm", "-q", "old.ts");
  s.git("commit", "-qam", "Move");
  s.write({ "src/pets.ts": "const feedDog = 'EDITED';", "new.ts": "const marmalade = 'NEW';" });
  const { sent } = await askAnew(s, "Where is computeInvoiceTotal?");
  assert.match(sent, /billing.ts \(lines \d+-201\)[^]*MOVED/);
  assert.doesNotMatch(sent, /sum\(items/);
  assert.match((await askAnew(s, "Where is feedDog?")).sent, /```\nconst feedDog = 'EDITED';\n```/);
  assert.deepEqual([await found(s, "marmalade"), await found(s, "quince")], [["new.ts"], []]);
});

scenario("what was retrieved, mentioned or read is not given again until it changes", async (s) => {
  const server = await indexed(s, PROJECT);
  server.script = [call("read", { path: "my dir/é.ts" }), say("Done.")];
  const driver = await s.open();
  assert.match(await ask(s, driver, "Where is feedDog?"), /bowl/);
  assert.doesNotMatch(await ask(s, driver, "Explain computeInvoiceTotal in @src/billing.ts"), /may be relevant/);
  for (const prompt of ["Again feedDog", "Again computeInvoiceTotal", "Where is the résumé?"]) {
    assert.equal(await ask(s, driver, prompt), prompt);
  }
  s.write({ "src/pets.ts": "export const feedDog = () => plate.fill();" });
  assert.match(await ask(s, driver, "Again feedDog"), /plate/);
});

scenario("code that has gone back to an earlier version is given again", async (s) => {
  await indexed(s, PROJECT);
  const driver = await s.open();
  for (const dish of ["bowl", "plate", "bowl"]) {
    s.write({ "src/pets.ts": PROJECT["src/pets.ts"].replace("bowl", dish) });
    assert.match(await ask(s, driver, "Where is feedDog?"), new RegExp(dish));
    assert.equal(await ask(s, driver, "Again feedDog"), "Again feedDog");
  }
});

scenario("a file that a pull has brought is found before the next pass", async (s) => {
  await indexed(s, PROJECT);
  s.repository({ "heron.ts": "const pulledHeron = 1;" });
  assert.deepEqual(await found(s, "Where is pulledHeron?"), ["heron.ts"]);
});

scenario("a prompt that names its file gets other code only for an identifier", async (s) => {
  await indexed(s, PROJECT);
  assert.deepEqual(await found(s, "Fix the header total in @src/pets.ts"), ["src/pets.ts"]);
  assert.deepEqual(await found(s, "Use computeInvoiceTotal in @src/pets.ts"), ["src/pets.ts", "src/billing.ts"]);
});

scenario("retrieved code shrinks as the window fills, and never brings on a compaction", async (s) => {
  const fruits = ["apple", "cherry", "damson", "fig", "grape", "lemon", "mango"];
  const text = (fruit: string) =>
    lines(80, (n) => `const ${fruit}${"x".repeat(n % 9)} = peel(${fruit}, with, care, ${n});`);
  await indexed(
    s,
    Object.fromEntries(fruits.flatMap((fruit) => ["a", "b"].map((at) => [`${at}/${fruit}.ts`, text(fruit)]))),
  );
  configure(s, {}, 8192);
  const driver = await s.open();
  const sizes = [];
  for (const fruit of fruits) sizes.push((await ask(s, driver, `Where is the ${fruit}?`)).length);
  assert.ok(sizes[0]! > 3000 && sizes.at(-1)! < 1000, `${sizes}`);
  assert.deepEqual(driver.all("context.compacted"), []);
});

scenario("neither model sees a secret, even where a chunk begins inside a key", async (s) => {
  const text = `${lines(58, () => "step();")}${KEY_LINES.join("\n")}\n${lines(30, () => "step();")}quince("${TOKEN}");`;
  const { embedder } = await indexed(s, { "deploy.ts": text }, { embeds: true });
  const { sent } = await askAnew(s, "Where is quince?");
  assert.match(sent, /deploy.ts[^]*quince\("\[secret hidden\]"\)/);
  assert.equal(leakIn(sent + embedder.texts.join(), TOKEN, ...KEY_BODY), undefined);
});

scenario("a rule that denies a file holds for what was indexed before it", async (s) => {
  await indexed(s, PROJECT, { embeds: true });
  assert.deepEqual(await found(s, "Where is feedDog?"), ["src/pets.ts"]);
  configure(s, { security: { allowRules: ["deny read(src/pets.ts)"] } });
  assert.doesNotMatch((await askAnew(s, "Where is feedDog?")).sent, /pets|bowl/);
});

// A model in Ollama's cloud is remote, though it is reached on loopback.
const CLOUD = { chat: { remote_host: "https://cloud.invalid" } };

scenario("kolk says once that code, and once that memories, go to a remote model", async (s) => {
  await indexed(s, PROJECT);
  assert.equal((await askAnew(s, "Where is feedDog?")).warned, "");
  serve(s, [], CLOUD);
  const warned = async (prompt: string) => (await askAnew(s, prompt, { model: MODEL })).warned;
  assert.doesNotMatch(await warned("hello"), /remote model/);

  const driver = await s.open({ model: MODEL });
  await ask(s, driver, "Where is feedDog?");
  assert.match(JSON.stringify(driver.events), /remote model, so code retrieved.*"context.attached".*"message.delta"/);
  await run(driver, "/memory save Likes tabs");
  assert.match(await warned("Where is feedDog?"), /remote model, so your saved memories will leave/);
  assert.doesNotMatch(await warned("Where is feedDog?"), /remote model/);
});

scenario("it says so too where a conversation that holds code moves to a remote model", async (s) => {
  await indexed(s, PROJECT);
  await s.turn("Where is feedDog?");
  const server = serve(s, [], CLOUD);
  const { driver } = await s.turn("thanks", { resume: "latest", model: MODEL });
  assert.match(server.messages[1].content, /bowl/);
  assert.match(JSON.stringify(driver.all("warning")), /remote model, so code retrieved/);
});
