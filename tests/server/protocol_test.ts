// What is published of the protocol must be what kolk does. `deno task protocol` writes it anew.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { protocolSchema } from "../../src/protocol/json_schema.ts";
import { CHECKOUT, scenario } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
import { launch, serve } from "./support.ts";

const PUBLISHED = ["schema.json", "openapi.json", "golden.ndjson"];
const pathOf = (name: string) => join(CHECKOUT, "docs", "protocol", name);
const read = (name: string) => readFileSync(pathOf(name), "utf8");
const asFile = (value: unknown) => `${JSON.stringify(value, null, 1)}\n`;

function assertPublished(name: string, text: string) {
  if (Deno.args.includes("--write")) writeFileSync(pathOf(name), text);
  assert.deepEqual(text.split("\n"), read(name).split("\n"), `${name} is out of date. Run: deno task protocol`);
}

Deno.test("the published JSON Schema is the one that kolk validates with", () => {
  assertPublished("schema.json", asFile(protocolSchema()));
});

scenario("the published OpenAPI document is the one that is served", async (s) => {
  assertPublished("openapi.json", asFile(await (await serve(s)).json("/openapi.json")));
});

scenario("a real session gives the golden frames, and they fit the published schema", async (s) => {
  s.write({ "a.txt": "one\n" });
  s.serve([
    { ...call("edit", { path: "a.txt", old: "one", new: "two" }), reasoning: "Edit." },
    call("ask", { question: "More?", options: ["Yes", "No"] }),
    say("A, b."),
    { text: "A, b", stop: "hang" },
  ]);
  const stdio = launch(s, "serve", "--stdio");
  const lines: string[] = [];
  let taken = 0;
  const step = async (type: string, data: object, then: string, count = 1) => {
    lines.push(JSON.stringify({ type, data }));
    await stdio.send(type, data);
    const event = await stdio.out.next(then, count);
    lines.push(...stdio.out.frames.slice(taken, taken = event.seq));
    return event.data;
  };
  const asked = await step("turn.start", { prompt: "Count on" }, "permission.requested");
  const question = await step("permission.resolve", { id: asked.id, decision: "allow" }, "question.asked");
  await step("question.answer", { id: question.id, answer: "No" }, "turn.finished");
  await step("command.run", { line: "/diff", id: "mine" }, "command.finished");
  await step("turn.start", { prompt: "Go on" }, "message.delta", 2);
  await step("turn.cancel", {}, "turn.cancelled");
  await step("permission.resolve", { id: "gone", decision: "deny" }, "error");
  await stdio.finish();
  lines.push(...stdio.out.frames.slice(taken));

  const ids = new Set([
    asked.id,
    question.id,
    ...stdio.out.events.flatMap(({ session, turn }) => [session, turn ?? session]),
  ]);
  const golden = [...ids].reduce((text, id, index) => text.replaceAll(id, `id${index}`), `${lines.join("\n")}\n`)
    .replaceAll(s.project, "/project")
    .replace(/"ts":"[^"]+"/g, '"ts":"2026-01-01T00:00:00.000Z"')
    .replace(/"(duration_ms|input_tokens)":\d+/g, '"$1":0');
  assertPublished("golden.ndjson", golden);
  const frame = z.fromJSONSchema(JSON.parse(read("schema.json")));
  for (const line of lines) frame.parse(JSON.parse(line));
  assert.ok(!frame.safeParse({ ...stdio.out.events[0], data: {} }).success);
});

Deno.test("the newest entry of the protocol's changelog is for what is published", () => {
  const digest = createHash("sha256").update(PUBLISHED.map(read).join("")).digest("hex").slice(0, 12);
  const [, newest, body] = /^## .*`(\w+)`\n+(.*)/m.exec(read("changelog.md")) ?? [];
  assert.equal(newest, digest, `The protocol has changed. Say how in docs/protocol/changelog.md, under \`${digest}\`.`);
  assert.match(body, /^- \S/);
});
