// grep's modes, and the files that are not plain UTF-8.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { PNG } from "../extensions/mcp/support.ts";
import { scenario } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

scenario("grep shows context, files or counts, under any agent's names, and says what it ignores", async (s) => {
  s.write({ "a.txt": "1\nhit\n3\nhit\n5\n6\n7\nHIT.\n", "b.txt": "hit\n" });
  const results = await s.calls([
    { pattern: "hit", context: 1 },
    { "pattern": "hit.", "-i": true, "-B": 1, "fixed_strings": true, "-n": true },
    { pattern: "hit", output_mode: "files_with_matches" },
    { pattern: "hit", output_mode: "count", multiline: true, description: "Counts" },
  ].map((args) => ["grep", args]));
  assert.deepEqual(results, [
    "a.txt-1-1\na.txt:2:hit\na.txt-3-3\na.txt:4:hit\na.txt-5-5\n--\nb.txt:1:hit",
    "a.txt-7-7\na.txt:8:HIT.",
    "a.txt\nb.txt",
    "a.txt:2\nb.txt:1\n[grep has no argument multiline, so that was ignored.]",
  ]);
});

for (const order of ["le", "be"]) {
  scenario(`UTF-16${order} is read, searched past the prefilter, and edited in its own encoding`, async (s) => {
    const bytes = (text: string) =>
      order === "le" ? Buffer.from(text, "utf16le") : Buffer.from(text, "utf16le").swap16();
    s.write({
      ...Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`${n}.txt`, "plain"])),
      "z.ps1": bytes("\ufeff$é = 3\r\n$limit = 4\r\n"),
    });
    const [read, found] = await s.calls([["read", { path: "z.ps1" }], ["grep", { pattern: "limit" }], ["edit", {
      path: "z.ps1",
      old: "= 4",
      new: "= 5",
    }]]);
    assert.deepEqual([read, found], ["1\t$é = 3\n2\t$limit = 4", "z.ps1:2:$limit = 4"]);
    assert.deepEqual(Buffer.from(Deno.readFileSync(s.path("z.ps1"))), bytes("\ufeff$é = 3\r\n$limit = 5\r\n"));
  });
}

scenario("read shows an image only to a model that can see", async (s) => {
  s.write({ "shot.PNG": Uint8Array.fromBase64(PNG), "gif.txt": "GIF89a is a format, and this is text." });
  for (const vision of [true, false]) {
    s.settings({ models: { options: { "scripted:8b": { vision } } } });
    const server = s.serve([call("read", { path: "shot.PNG" }), call("read", { path: "gif.txt" })]);
    await s.turn();
    assert.equal(JSON.stringify(server.messages).includes(PNG), vision);
    assert.equal(/cannot see/.test(server.results[0]!), !vision);
    assert.match(server.results[1]!, /^1\tGIF89a/);
  }
});

const code = (source: string[], outputs: object[] = []) => ({
  cell_type: "code",
  execution_count: 1,
  id: "x",
  metadata: {},
  outputs,
  source,
});
const notebook = (...cells: object[]) =>
  `${
    JSON.stringify({ cells, metadata: { scale: "FLOAT" }, nbformat: 4, nbformat_minor: 5 }, null, 1).replace(
      '"FLOAT"',
      "1.0",
    )
  }\n`;
const PLOT = { output_type: "display_data", data: { "image/png": PNG, "text/plain": ["<Figure>"] } };

scenario("a notebook is read by cell, and an edit changes only the source of its cell", async (s) => {
  const [first, second] = [code(["rows = load()\n", 'show("é")'], [PLOT]), code(["rows = []"])];
  s.write({ "a.ipynb": notebook(first, second) });
  const edit = (old: string, text: string): [string, unknown] => ["edit", { path: "a.ipynb", old, new: text }];
  const [page, edited, ambiguous, broken] = await s.calls([
    ["read", { path: "a.ipynb", limit: 1 }],
    edit('show("é")', 'rows.sort()\nshow("é")'),
    edit("rows = ", "all = "),
    edit('"nbformat": 4,', '"nbformat": 4'),
  ]);
  assert.equal(
    page,
    '[Cell 1, code]\nrows = load()\nshow("é")\n[Output]\n<Figure>\n[image/png]\n[Cells 1-1 of 2. For more, read with offset 2.]',
  );
  assert.equal(edited, "Edited cell 1 of a.ipynb.");
  assert.match(ambiguous!, /in cells 1, 2/);
  assert.match(broken!, /no longer be a valid notebook/);
  assert.equal(
    s.read("a.ipynb"),
    notebook({ ...first, source: ["rows = load()\n", "rows.sort()\n", 'show("é")'] }, second),
  );
});

scenario("cells are inserted, replaced and deleted, under the rules for writing", async (s) => {
  s.write({ "a.ipynb": notebook(code(["a"]), code(["b"])), "kept.ipynb": notebook(code(["a"])) });
  s.settings({ security: { allowRules: ["deny edit(kept.ipynb)"] } });
  const change = (
    action: string,
    cell: number,
    more = {},
  ): [string, unknown] => ["notebook", { path: "a.ipynb", action, cell, ...more }];
  const results = await s.calls([
    change("insert", 3, { source: "# End\nText", type: "markdown" }),
    change("replace", 2, { source: "c" }),
    change("delete", 1),
    change("delete", 9),
    change("delete", 1, { path: "kept.ipynb" }),
    change("replace", 1, { source: "# ... rest unchanged" }),
  ]);
  const [replaced, { id, ...inserted }] = JSON.parse(s.read("a.ipynb")!).cells;
  assert.deepEqual([replaced, inserted, id.length], [code(["c"]), {
    cell_type: "markdown",
    metadata: {},
    source: ["# End\n", "Text"],
  }, 8]);
  assert.match(results[3]!, /has 2 cells/);
  assert.match(results[4]!, /^Refused/);
  assert.match(results[5]!, /would replace real lines/);
});

scenario("a command's UTF-16 output is readable, and its secrets are masked", async (s) => {
  const saved = Buffer.from("\ufeffDB_PASSWORD=Kq7xw9ZZp1mvv\r\ndisk full\r\n", "utf16le");
  s.write({ "little.txt": saved, "big.txt": Buffer.from(saved).swap16() });
  for (const result of await s.calls(["little", "big"].map((name) => ["bash", { command: `cat ${name}.txt` }]))) {
    assert.match(result, /^DB_PASSWORD=\[.*\]\ndisk full$/);
  }
});

scenario("saved output is whole up to its limit, and beyond that the model is told", async (s) => {
  const command = (lines: number) => `seq ${lines}; echo NEEDLE; seq ${lines}`;
  s.env.TMPDIR = s.path("../saved");
  Deno.mkdirSync(s.env.TMPDIR);
  const [whole, found, cut] = await s.calls([
    ["bash", { command: command(600_000) }],
    ["bash", { command: `grep -h NEEDLE ${s.env.TMPDIR}/*output*/1.txt` }],
    ["bash", { command: command(900_000) }],
  ]);
  assert.match(whole!, /grep or read them in/);
  assert.equal(found, "NEEDLE");
  assert.match(cut!, /grep or read the first and last megabytes in/);
});

scenario("web search exists only when configured, and is judged as a fetch of its backend", async (s) => {
  const search: [string, unknown] = ["web_search", { query: "deno & tls" }];
  assert.match((await s.calls([search]))[0]!, /There is no tool web_search/);
  const hit = { url: "https://example.com/a", title: "A", content: "About it" };
  const asked: string[] = [];
  const web = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    const key = request.headers.get("x-subscription-token") ?? request.headers.get("authorization");
    asked.push(`${pathname} ${searchParams.get("q") ?? (await request.json()).query} ${key}`);
    return Response.json(
      pathname.startsWith("/res")
        ? { web: { results: [{ ...hit, content: undefined, description: hit.content }] } }
        : { results: [hit] },
    );
  });
  s.after(() => web.shutdown());
  s.env.SEARCH_KEY = "k";
  for (const provider of ["searxng", "brave", "tavily"]) {
    s.settings({ webSearch: { provider, url: `http://127.0.0.1:${web.addr.port}/`, apiKeyEnv: "SEARCH_KEY" } });
    assert.deepEqual(await s.calls([search]), ["A\nhttps://example.com/a\nAbout it\n"]);
  }
  assert.match((await s.calls([search], { tier: "auto-approve" }))[0]!, /needs approval/);
  assert.deepEqual(asked, [
    "/search deno & tls null",
    "/res/v1/web/search deno & tls k",
    "/search deno & tls Bearer k",
  ]);
});
