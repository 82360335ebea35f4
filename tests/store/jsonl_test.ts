import assert from "node:assert/strict";
import * as fc from "fast-check";
import { archivesOf, JsonlFile } from "../../src/store/jsonl.ts";
import { readLog } from "../../src/store/jsonl_reader.ts";
import { CHECKOUT, DENO_RUN, scenario } from "../support/scratch.ts";

const line = (n: unknown) => JSON.stringify({ ts: "t", n });

async function valuesIn(path: string, onValue = () => {}) {
  const values: unknown[] = [];
  await readLog(path, (value) => {
    values.push((value as { n: unknown } | undefined)?.n);
    onValue();
  });
  return values;
}

scenario("a full log is set aside, the oldest archives go, and the rest is read in order", async (s) => {
  const log = new JsonlFile(s.path("logs/a.jsonl"), { bytes: 2 * line(10).length, kept: 3 });
  s.write({ "logs/ab.1.jsonl": line("another log"), "logs/a.copy.jsonl": line("a copy") });
  for (let n = 10; n <= 32; n++) log.append(line(n));
  log.close();
  assert.deepEqual(archivesOf(log.path).map(({ number }) => number), [9, 10, 11]);
  assert.deepEqual(await valuesIn(log.path), [26, 27, 28, 29, 30, 31, 32]);
  assert.ok(s.read("logs/ab.1.jsonl") && s.read("logs/a.copy.jsonl"));
  assert.equal(Deno.statSync(log.path).mode! & 0o777, 0o600);
});

scenario("processes that write and rotate one log at once lose no line and repeat none", async (s) => {
  const [writers, lines] = [[0, 1, 2, 3], 2000];
  s.write({
    "write.ts": `import { JsonlFile } from ${JSON.stringify(`${CHECKOUT}src/store/jsonl.ts`)};
      const log = new JsonlFile("logs/a.jsonl", { bytes: 2000, kept: 1000 });
      await Deno.writeTextFile("ready-" + Deno.args[0], "");
      while ([...Deno.readDirSync(".")].filter(({ name }) => name.startsWith("ready")).length < 4) {
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
      for (let n = 0; n < ${lines}; n++) log.append(JSON.stringify({ ts: "t", n: Deno.args[0] * ${lines} + n }));`,
  });
  const ends = await Promise.all(writers.map((n) => s.spawn([...DENO_RUN, "write.ts", String(n)]).done));
  assert.deepEqual(ends.map(({ stderr }) => stderr), ["", "", "", ""]);
  const values = await valuesIn(s.path("logs/a.jsonl")) as number[];
  assert.deepEqual(values.sort((a, b) => a - b), Array.from({ length: writers.length * lines }, (_, n) => n));
  const archives = archivesOf(s.path("logs/a.jsonl"));
  assert.ok(archives.length > 1 && archives.every(({ path }) => Deno.statSync(path).size >= 2000));
});

scenario("a writer follows a log that another has rotated, or that the user has deleted", (s) => {
  const [one, two] = [1, 2].map(() => new JsonlFile(s.path("logs/a.jsonl"), { bytes: 20, kept: 5 }));
  one!.append(line("a long first line"));
  two!.append(line(2));
  one!.append(line(3));
  assert.equal(s.read("logs/a.jsonl"), `${line(2)}\n${line(3)}\n`);
  one!.append(line(4));
  Deno.removeSync(s.path("logs"), { recursive: true });
  one!.append(line(5));
  assert.equal(s.read("logs/a.jsonl"), `${line(5)}\n`);
});

scenario("a rotation during a reading neither hides a line nor shows one twice", async (s) => {
  const log = new JsonlFile(s.path("a.jsonl"), { bytes: 1, kept: 100 });
  for (const n of [1, 2, 3]) log.append(line(n));
  assert.deepEqual(await valuesIn(log.path, () => log.append(line("later"))), [1, 2, 3]);
});

scenario("a line that follows a torn one starts on a line of its own", (s) => {
  s.write({ "a.jsonl": '{"ts":"to' });
  const log = new JsonlFile(s.path("a.jsonl"));
  log.append(line(1));
  Deno.writeTextFileSync(log.path, '{"ts', { append: true });
  log.append(line(2));
  log.append(line(3));
  assert.equal(s.read("a.jsonl"), ['{"ts":"to', line(1), '{"ts', line(2), line(3), ""].join("\n"));
});

scenario("wherever a line is torn, the one that is joined to it is still read", async (s) => {
  const texts = fc.oneof(fc.string({ unit: "grapheme" }), fc.constant('{"ts":"x"}'));
  await fc.assert(
    fc.asyncProperty(texts, texts, fc.nat(), async (first, second, cut) => {
      const whole = new TextEncoder().encode(line(first));
      s.write({ "a.jsonl": whole.subarray(0, 1 + cut % whole.length) });
      Deno.writeTextFileSync(s.path("a.jsonl"), `${line(second)}\n${line(3)}\n`, { append: true });
      assert.deepEqual(await valuesIn(s.path("a.jsonl")), [undefined, second, 3]);
    }),
    { seed: 1 },
  );
});

scenario("a log reads the same after an editor has saved it, or a power cut has left zeros in it", async (s) => {
  const values = Array.from({ length: 5000 }, (_, n) => `é😀${n}`);
  s.write({
    "saved.jsonl": `\ufeff${values.map(line).join("\r\n\r\n")}`,
    "zeros.jsonl": `${"\0".repeat(1_000_000)}${line(1)}\n`,
  });
  assert.deepEqual(await valuesIn(s.path("saved.jsonl")), values);
  assert.deepEqual(await valuesIn(s.path("zeros.jsonl")), [undefined, 1]);
  assert.deepEqual(await valuesIn(s.path("none/a.jsonl")), []);
});
