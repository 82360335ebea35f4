import assert from "node:assert/strict";
import { type Driver, freePort, scenario, type Scratch, until } from "../support/scratch.ts";
import { line, MODEL, raw, shown } from "../support/scripted_model.ts";

const wire = "ollama";
const HUGE = 9e13;
const SHOWN = shown(["completion", "tools"], 131_072);
const SHAPED = {
  ...SHOWN,
  model_info: {
    ...SHOWN.model_info,
    "llama.block_count": 2,
    "llama.attention.head_count_kv": 1,
    "llama.attention.key_length": 125,
  },
};
const layer = (total: number, completed = 0) => line({ status: "pulling a", digest: "sha256:a", total, completed });
const SUCCESS = line({ status: "success" });

async function run(driver: Driver, command: string): Promise<string> {
  const { status, view } = await driver.command(command);
  return `${status}: ${view.kind === "text" && view.text}`;
}

/** One server plays Ollama and the registry that the model's name points to. With no size, it has no manifest. */
function library(s: Scratch, size: number | undefined, pull: () => Response) {
  const manifest = size && { layers: [{ digest: "sha256:a", size }] };
  const server = s.serve([], { wire, routes: { "/v2/me/new/manifests/1b": manifest, "/api/pull": pull } });
  const pulls = () => server.lookups.filter(({ path }) => path === "/api/pull").length;
  return { name: `${new URL(server.origin).host}/me/new:1b`, pulls };
}

scenario("/localia shows the machine, and every number behind each model's fit", async (s) => {
  const models = [{ name: MODEL, size: 2e8 }, { name: "giant:1t", size: HUGE }, { name: "far:cloud", size: 1 }];
  const show = { ...SHAPED, modelfile: `FROM ${s.root}/kept/blobs/sha256-a\n` };
  const routes = { "/api/tags": { models }, "/api/ps": { models: [models[0]] }, "/api/show": show };
  const server = s.serve([], { wire, routes });
  const driver = await s.open();
  const said = await run(driver, "/localia");
  assert.match(said, /accelerator .*\n(.*\n)*? +RAM .* available of .*\n +disk .* free at .*kept\n.*headroom/);
  assert.match(
    said,
    /scripted:8b \(loaded\): fits.*\n.* = weights 200 MB \+ KV cache .*1.0 kB per token.*overhead 410 MB/,
  );
  assert.match(said, /giant:1t: does not fit.*\n.*window 8,192/);
  assert.match(said, /far:cloud: runs in Ollama's cloud/);
  assert.equal(server.requests.length, 0);

  await driver.turn("Hi");
  const window = server.requests[0]!.body.options.num_ctx;
  assert.ok(window >= 32_768 && said.includes(`window ${window.toLocaleString("en-US")}`), said);
  await s.turn("Hi", { model: "giant:1t" });
  assert.equal(server.requests[1]!.body.options.num_ctx, 8192);
});

scenario("/localia works with no Ollama, and with a server of another make", async (s) => {
  assert.match(await run(await s.open(), "/localia"), /^ok[^]*is not Ollama[^]*scripted:8b +not checked/);
  s.env.OLLAMA_HOST = `127.0.0.1:${freePort()}`;
  const { code, stdout } = await s.kolk("-p", "/localia");
  assert.equal(code, 0);
  assert.match(stdout, /RAM[^]*Cannot connect to .*ollama serve/);
});

scenario("/localia says how it is used", async (s) => {
  const driver = await s.open();
  for (const args of ["what", "pull", "pull --yes", "pull a b", "plan", "check --yes", "pull ../x", "pull a?b"]) {
    assert.match(await run(driver, `/localia ${args}`), /^usage/, args);
  }
});

scenario("a pull asks first, with size and fit, and shows its progress", async (s) => {
  const frames = [line({ status: "pulling manifest" }), layer(1e8), layer(1e8, 5e7), layer(1e8, 5e7 + 1), SUCCESS];
  const { name, pulls } = library(s, 1e8, () => raw(...frames));
  const driver = await s.open({ attended: true });
  assert.match(await run(driver, `/localia plan ${name}`), /^ok.* fits.*\n +download +100 MB/);
  const answer = async (count: number, answer: string) => {
    const finished = run(driver, `/localia pull ${name}`);
    const { id, question } = await driver.next("question.asked", count);
    assert.match(question, /download +100 MB[^]*an assumed[^]*headroom/);
    assert.equal(pulls(), 0);
    await driver.session.send({ type: "question.answer", data: { id, answer } });
    return finished;
  };
  assert.equal(await answer(1, "Cancel"), "ok: Nothing was pulled.");
  assert.match(await answer(2, "Pull it"), /^ok: Pulled .*100 MB/);
  assert.deepEqual(driver.all("command.progress").slice(-3).map(({ text }) => text.split(": ")[1]), [
    "pulling manifest",
    "0% of 100 MB",
    "50% of 100 MB",
  ]);
});

scenario("where nobody can be asked, a pull needs --yes", async (s) => {
  const { name, pulls } = library(s, 1e8, () => raw(layer(1e8), SUCCESS));
  const driver = await s.open();
  assert.match(await run(driver, `/localia pull ${name}`), /^usage.*100 MB.*--yes/);
  assert.equal(pulls(), 0);
  assert.match(await run(driver, `/localia pull --yes ${name}`), /^ok/);
});

scenario("what would swap is refused: before the pull, or at its first frame if the size was unknown", async (s) => {
  for (const [size, expected] of [[HUGE, 0], [undefined, 1]] as const) {
    const { name, pulls } = library(s, size, () => raw(layer(HUGE), SUCCESS));
    assert.match(await run(await s.open(), `/localia pull ${name} --yes`), /^failed.*would swap.*weights.*headroom/);
    assert.equal(pulls(), expected);
  }
});

scenario("an error inside the stream, or its early end, fails the pull", async (s) => {
  const cases: [string[], RegExp][] = [
    [[line({ error: "pull model manifest: file does not exist" })], /Check the name/],
    [[layer(1e8), line({ error: "write: no space left on device" })], /no space left.*Free some disk/],
    [[layer(1e8, 1e8)], /download ended early.*resume/],
  ];
  for (const [frames, expected] of cases) {
    const { name } = library(s, 1e8, () => raw(...frames));
    const said = await run(await s.open(), `/localia pull ${name} --yes`);
    assert.match(said, /^failed: Cannot pull/);
    assert.match(said, expected);
  }
});

scenario("cancelling a pull hangs up on the server", async (s) => {
  let hungUp = false;
  const { name } = library(s, 1e8, () =>
    new Response(
      new ReadableStream({
        start: (stream) => stream.enqueue(new TextEncoder().encode(layer(1e8))),
        cancel: () => void (hungUp = true),
      }),
    ));
  const driver = await s.open();
  const finished = run(driver, `/localia pull ${name} --yes`);
  await driver.next("command.progress", 2);
  await driver.session.send({ type: "turn.cancel", data: {} });
  assert.equal(await finished, "failed: Interrupted.");
  await until("the hang-up", () => hungUp);
});
