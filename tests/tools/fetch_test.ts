import assert from "node:assert/strict";
import { fetchAsText } from "../../src/tools/web_fetch.ts";
import { freePort, scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

function site(s: Scratch, pages: Record<string, () => Response>) {
  const abort = new AbortController();
  const hits: string[] = [];
  const { addr } = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: abort.signal, onListen() {} }, ({ url }) => {
    hits.push(new URL(url).pathname);
    return pages[hits.at(-1)!]?.() ?? new Response("No such page", { status: 404 });
  });
  s.after(() => abort.abort());
  return { origin: `http://127.0.0.1:${addr.port}`, hits };
}

const typed = (body: BodyInit, type: string) => () => new Response(body, { headers: { "content-type": type } });
const moved = (location: string) => () => new Response(null, { status: 302, headers: { location } });

scenario("fetch gives HTML as text, other text as it is, and says what went wrong", async (s) => {
  const { origin } = site(s, {
    "/page": typed(
      "<style>p{}</style><script>alert(1)</script><h1>Title</h1><p>A &amp; <a href='/b'>B</a></p><table><td colspan=7000 rowspan=7000>x<td>y</table>",
      "text/html",
    ),
    "/old": moved("/data"),
    "/data": typed('{"a":"<b>"}', "application/json"),
    "/latin": typed(Uint8Array.of(0xe9), "text/plain; charset=ISO-8859-1"),
    "/image": typed(Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0), "image/png"),
    "/loop": moved("/loop"),
    "/file": moved("file:///etc/hostname"),
  });
  const urls = ["page", "old", "latin", "image", "loop", "file", "nope"].map((path) => `${origin}/${path}`);
  const results = await s.calls(
    [...urls, "file:///etc/hostname", `http://127.0.0.1:${freePort()}/`].map((url) => ["fetch", { url }]),
  );
  assert.deepEqual(results.slice(0, 3), [`Title\n\nA & B [${origin}/b]\n\nx | y | `, '{"a":"<b>"}', "é"]);
  [
    /PNG image/,
    /more than 5 times/,
    /non-HTTP URL/,
    /returned HTTP 404/,
    /must start with http/,
    /Cannot fetch.*refused/,
  ]
    .forEach((words, index) => assert.match(results[index + 3]!, words));
});

scenario("fetch is bounded in size and time", async (s) => {
  const chunk = new TextEncoder().encode("endless\n".repeat(8000));
  const { origin } = site(s, {
    "/endless": () => new Response(new ReadableStream({ pull: (controller) => controller.enqueue(chunk) })),
    "/stalled": () => new Response(new ReadableStream({ start: (controller) => controller.enqueue(chunk) })),
  });
  assert.match((await s.calls([["fetch", { url: `${origin}/endless` }]]))[0]!, /Only the first 2.0 MB/);
  const options = { signal: new AbortController().signal, permitRedirect: () => Promise.resolve(), limitMs: 100 };
  await assert.rejects(fetchAsText(new URL(`${origin}/stalled`), options), /no complete response in 0.1 s/);
});

scenario("fetch asks first, and again when a redirect leads to another host", async (s) => {
  const other = site(s, {});
  const first = site(s, { "/a": moved("/b"), "/b": moved(`${other.origin}/c`) });
  s.serve(() => s.server.requests.length % 2 ? call("fetch", { url: `${first.origin}/a` }) : undefined);
  assert.equal((await s.turn("Go", { tier: "auto-approve" })).status, "needs_approval");
  assert.deepEqual(first.hits, []);

  const driver = await s.open({ tier: "auto-approve", attended: true });
  const turn = driver.turn("Go");
  for (const [count, decision] of [[1, "allow"], [2, "deny"]] as const) {
    const { id } = await driver.next("permission.requested", count);
    await driver.session.send({ type: "permission.resolve", data: { id, decision } });
  }
  await turn;
  assert.deepEqual([first.hits, other.hits], [["/a", "/b"], []]);
  assert.deepEqual(driver.all("permission.requested")[1]!.view, { kind: "text", text: `${other.origin}/c` });
});
