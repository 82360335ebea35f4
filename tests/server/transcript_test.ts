import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";
import { say } from "../support/scripted_model.ts";
import { serve, Tap } from "./support.ts";

scenario("a page tells of /compact once", async (s) => {
  const long = Array.from({ length: 2000 }, (_, n) => `word${n}`).join(" ");
  s.serve([say(long), say(long)]);
  const api = await serve(s);
  const session = await api.session();
  const page = new Tap((await api.fetch(`/sessions/${session}/transcript`)).body!);
  for (const message of ["One", "Two", "/compact"]) await api.json("/chat", { session, message });
  await page.match(/takes it back/);
  assert.equal(page.text.match(/Compacted from/g)!.length, 1);
});
