import assert from "node:assert/strict";
import { join } from "node:path";
import { renderMarkdown, settledLength } from "../../src/server/pages/transcript/markdown.ts";
import { Store } from "../../src/store/store.ts";
import { scenario } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { type Client, serve, Tap } from "./support.ts";

const send = (api: Client, session: string, prompt: string, once: string) =>
  api.fetch(`/sessions/${session}/view?once=${once}`, String(new URLSearchParams({ prompt })), {
    "content-type": "application/x-www-form-urlencoded",
    "accept": "text/html",
  });

scenario("a prompt's form is carried out once, even by a server that has started since", async (s) => {
  s.serve([say("First."), say("Second.")]);
  const [before, after] = [await serve(s), await serve(s)];
  const session = await before.session();
  const page = new Tap((await before.fetch(`/sessions/${session}/transcript`)).body!);
  await (await send(before, session, "One", "a")).text();
  await page.match(/badge good">done/);
  for (const [prompt, once] of [["One", "a"], ["Two", "b"]]) {
    const response = await send(after, session, prompt, once);
    assert.equal(response.status, 303, await response.text());
  }
  await page.match(/Second\./);
  assert.deepEqual(page.text.match(/(?<=class="prompt[^>]*>)\w+/g), ["One", "Two"]);
});

scenario("a prompt that is typed at one of kolk's own questions is kept, and is not the answer", async (s) => {
  s.serve([say("1. Do it.")]);
  const api = await serve(s, { options: { attended: true } });
  const session = await api.session();
  const page = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  await (await send(api, session, "/plan Add a flag", "a")).text();
  await page.match(/Carry out this plan/);
  assert.match(await (await send(api, session, "Next task", "b")).text(), /waiting for your choice[^]*>Next task</);
  await (await send(api, session, "not now", "b")).text();
  await page.match(/Carry out this plan[^<]* → Not now/);
});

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

scenario("a command's table is a table, whose cells wrap and stay text", async (s) => {
  const api = await serve(s);
  const session = await api.session();
  const page = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  await api.json("/chat", { session, message: "/help" });
  await page.match(/<td>\/jobs \[stop &lt;id&gt;\]<\/td>/);
});
