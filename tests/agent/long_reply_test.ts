import assert from "node:assert/strict";
import { RecentText, repeatsPhrase } from "../../src/agent/stalls.ts";
import { CHECKOUT, DENO_RUN, scenario } from "../support/scratch.ts";

scenario("a reply of a megabyte passes the hold-back and the full screen's layout in a small heap", async (s) => {
  s.write({
    "stream.ts": `
      import { CallTextBuffer } from "${CHECKOUT}src/tools/calls/call_text_buffer.ts";
      import { LayoutCache } from "${CHECKOUT}src/tui/transcript/layout.ts";
      import { Transcript } from "${CHECKOUT}src/tui/transcript/transcript.ts";
      const [held, transcript, layout] = [new CallTextBuffer(), new Transcript(), new LayoutCache({ spans: () => [] })];
      let rows = 0;
      for (const type of ["reasoning.delta", "message.delta"]) {
        for (let n = 0; n < 2000; n++) {
          transcript.onEvent({ type, data: { text: held.add(\`part \${n}, \`.repeat(50) + "end.\\n\\n") } }, 0);
          rows = layout.rows(transcript.entries.at(-1)).length;
        }
      }
      console.log(rows);`,
  });
  const { code, stdout } = await s.spawn([...DENO_RUN, "--v8-flags=--max-old-space-size=100", "stream.ts"]).done;
  assert.equal(code, 0);
  assert.ok(parseInt(stdout.replace(/\D\[\d+m/g, "")) > 10_000);
});

Deno.test("the recent end of a text still shows whether it is in a code block", () => {
  for (const opening of ["```\n", "```\na\n```\n"]) {
    const recent = new RecentText();
    for (const piece of [opening, ...Array(30_000).fill("nop\n")]) recent.add(piece);
    assert.ok(recent.text.length < 50_000);
    assert.equal(repeatsPhrase(recent.text), opening !== "```\n");
  }
});
