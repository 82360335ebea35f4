import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";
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
