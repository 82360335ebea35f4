import assert from "node:assert/strict";
import { join } from "node:path";
import { renderMarkdown, settledLength } from "../../src/server/pages/transcript/markdown.ts";
import { Store } from "../../src/store/store.ts";
import { scenario } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { serve, Tap } from "./support.ts";

scenario("a page tells of /compact once", async (s) => {
  const long = Array.from({ length: 2000 }, (_, n) => `word${n}`).join(" ");
  s.serve([say(long), say(long)]);
  const api = await serve(s);
  const session = await api.session();
  const page = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  for (const message of ["One", "Two", "/compact"]) await api.json("/chat", { session, message });
  await page.match(/reverts this/);
  assert.equal(page.text.match(/Compacted from/g)!.length, 1);
});

scenario("a refused call is still a refused one in a page's history", async (s) => {
  s.serve([call("write", { path: "a", content: "1" }), call("read", { path: "missing" })]);
  const api = await serve(s);
  const session = await api.session();
  for (const message of ["One", "Two"]) await api.json("/chat", { session, message });
  const page = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  await page.match(/Two/);
  assert.deepEqual(page.text.match(/(?<=<details class="call )\w+/g), ["refused", "failed"]);
});

scenario("a long session can be read from its start, with the receipts of pruned turns", async (s) => {
  s.serve([fail(400, "the first one failed")]);
  const api = await serve(s);
  const session = await api.session();
  for (let turn = 1; turn <= 22; turn++) await api.json("/chat", { session, message: `Prompt ${turn}.` });
  await api.json("/chat", { session, message: "/undo" });
  const read = async (query = "") => await (await api.fetch(`/sessions/${session}/history${query}`)).text();
  const prompts = (page: string) => [...page.matchAll(/class="prompt[^>]*>Prompt (\d+)/g)].map(([, number]) => +number);
  const live = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  await live.match(/Read from the start[^]*Prompt 21/);
  assert.equal(prompts(live.text)[0], 2);

  const store = await Store.open(join(s.kolkHome, "kolk.db"));
  s.after(() => store.db.close());
  for (const prune of [() => {}, () => store.events.prune(session, 2), () => store.events.retire(session)]) {
    prune();
    const pages = await read() + await read("?page=2");
    assert.deepEqual(prompts(pages), Array.from({ length: 21 }, (_, index) => index + 1));
    assert.match(pages, /Prompt 1\.[^]*the first one failed[^]*Prompt 2\./);
  }
});

Deno.test("streamed Markdown is settled only where more text cannot change it", () => {
  const text =
    "# Plan\n\nSome **bold** words.\n\n1. one\n\n2. two\n\n```js\na\n\nb\n```\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\nEnd\n";
  for (let end = 0; end <= text.length; end++) {
    const settled = settledLength(text.slice(0, end));
    assert.equal(renderMarkdown(text.slice(0, settled)) + renderMarkdown(text.slice(settled)), renderMarkdown(text));
  }
  assert.ok(settledLength(text) > text.indexOf("```"));
});
