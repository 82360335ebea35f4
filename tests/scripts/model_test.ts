import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CATALOG } from "../../scripts/model/catalog.ts";
import { type Context, contextOf } from "../../scripts/model/context.ts";
import { download } from "../../scripts/model/download.ts";
import { pull, sizeInLibrary } from "../../scripts/model/library.ts";
import { installedModels, setUp, setUpEmbedder, startLlamaServer, startOllama } from "../../scripts/model/mod.ts";
import { plan } from "../../scripts/model/plan.ts";
import { OLLAMA, provide } from "../../scripts/model/programs.ts";
import { type AskLibrary, chooseSource } from "../../scripts/model/source.ts";
import { removeLeftovers } from "../../scripts/model/store.ts";
import { sleep } from "../../src/util/time.ts";

const COMMAND = fileURLToPath(new URL("../../scripts/model.ts", import.meta.url));
const noLibrary: AskLibrary = () => Promise.resolve(undefined);

interface World extends Context, AsyncDisposable {
  lines: string[];
  /** Puts a shell script on the PATH, which otherwise has only `sleep`. */
  program(name: string, script: string): void;
  install(model: string): void;
}

/** A folder, a PATH and a home of its own, and one loopback server that plays whatever `handler` does. */
function worldOf(handler: Deno.ServeHandler = () => new Response(null, { status: 403 })): World {
  const top = Deno.makeTempDirSync();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen(): void {} }, handler);
  const env = {
    HOME: join(top, "home"),
    PATH: join(top, "bin"),
    KOLK_LOCAL_DIR: join(top, "local"),
    HF_ENDPOINT: `http://127.0.0.1:${server.addr.port}`,
  };
  const lines: string[] = [];
  const context = contextOf({ env, log: (line) => lines.push(line) });
  const program = (name: string, script: string): void => write(join(env.PATH, name), `#!/bin/sh\n${script}\n`);
  program("sleep", 'exec /bin/sleep "$@"');
  Deno.mkdirSync(context.folders.root);
  return {
    ...context,
    lines,
    program,
    install(model): void {
      const blob = model.replace(/\W/g, "");
      const layer = { mediaType: "application/vnd.ollama.image.model", digest: `sha256:${blob}`, size: 1 };
      const manifest = join(context.folders.models, "manifests/host/library", model.replace(":", "/"));
      write(manifest, JSON.stringify({ config: layer, layers: [layer] }));
      write(join(context.folders.models, "blobs", `sha256-${blob}`), "weights");
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await server.shutdown();
      Deno.removeSync(top, { recursive: true });
    },
  };
}

function write(path: string, text: string): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text, { mode: 0o755 });
}

function hubServing(repositories: RegExp): Deno.ServeHandler {
  return ({ url }) =>
    repositories.test(url)
      ? new Response("12345", { headers: { "content-length": "5" } })
      : new Response(null, { status: 403 });
}

function frames(...objects: object[]): Deno.ServeHandler {
  return () => new Response(objects.map((frame) => `${JSON.stringify(frame)}\n`).join(""));
}

/** Plays `ollama`: it serves its own environment, cannot reach the library, and keeps the Modelfile it is given. */
function addFakeOllama(world: World): void {
  const script = join(world.folders.root, "fake_ollama.js");
  write(
    script,
    `const [hostname, port] = Deno.env.get("OLLAMA_HOST").split(":");
    Deno.serve({ hostname, port: Number(port) }, () => Response.json({ ...Deno.env.toObject(), error: "no host" }));`,
  );
  world.program(
    "ollama",
    `[ "$1" = serve ] && exec "${Deno.execPath()}" run -A --no-config "${script}"
    [ -f "$HOME/../full" ] && { echo "Error: no space left on device"; exit 1; }
    /bin/cp "$4" "$HOME/Modelfile"`,
  );
}

async function answers(origin: string): Promise<boolean> {
  return await fetch(origin).then((response) => response.text()).then(() => true, () => false);
}

Deno.test("a download lands whole, and is not fetched twice", async () => {
  let requests = 0;
  await using world = worldOf(() => new Response(`body${++requests}`));
  const path = join(world.folders.root, "file");
  const file = { url: `${world.env.HF_ENDPOINT}/file`, bytes: 5 };
  await download(file, path, world.log);
  await download(file, path, world.log);
  assert.equal(Deno.readTextFileSync(path), "body1");
});

Deno.test("a short, refused or silent download leaves nothing behind", async () => {
  const released = Promise.withResolvers<Response>();
  await using world = worldOf(({ url }) =>
    url.endsWith("silent") ? released.promise : new Response("abc", { status: url.endsWith("short") ? 200 : 503 })
  );
  const failures = { short: /got 3 of 5 bytes/, refused: /answered 503/, silent: /stopped responding/ };
  for (const [name, message] of Object.entries(failures)) {
    const file = { url: `${world.env.HF_ENDPOINT}/${name}`, bytes: 5 };
    const silenceMs = name === "silent" ? 20 : undefined;
    await assert.rejects(download(file, join(world.folders.root, name), world.log, silenceMs), message);
  }
  released.resolve(new Response());
  assert.deepEqual([...Deno.readDirSync(world.folders.root)], []);
});

Deno.test("the library comes first, and then the first candidate that the hub serves", async () => {
  await using world = worldOf(hubServing(/SmolLM2/));
  const choice = async (...args: Parameters<typeof chooseSource>): Promise<string> => {
    const { kind, candidate } = await chooseSource(...args);
    return `${kind} ${candidate.name}`;
  };
  assert.equal(await choice("best", () => Promise.resolve(1), world), "library qwen2.5-coder:1.5b");
  assert.equal(await choice("best", noLibrary, world), "hub smollm2:1.7b");
  assert.equal(await choice("smallest", noLibrary, world), "hub smollm2:135m");
  world.install("smollm2:135m");
  assert.equal(await choice("best", noLibrary, world), "hub smollm2:1.7b");
  world.install("smollm2:1.7b");
  assert.equal(await choice("best", () => assert.fail("asked the library"), world), "installed smollm2:1.7b");
});

Deno.test("with no source it says so, or makes do with the smallest model if that is installed", async () => {
  await using world = worldOf();
  await assert.rejects(chooseSource("best", noLibrary, world), /status 403.*HF_ENDPOINT/);
  world.install("smollm2:135m");
  assert.equal((await chooseSource("best", noLibrary, world)).kind, "installed");
});

Deno.test("the plan names what is missing, with the size that its source gives", async () => {
  const layer = { mediaType: "", digest: "", size: 493e6 };
  await using world = worldOf(() => Response.json({ config: layer, layers: [layer, layer] }));
  world.program("micromamba", "exit 1");
  const { summary } = await plan("best", (candidate) => sizeInLibrary(candidate, world.env.HF_ENDPOINT), world);
  assert.match(summary, /Ollama \(80 MB, from conda-forge\) and qwen2.5-coder:1.5b \(986 MB, from Ollama's library\)/);
});

Deno.test("a pull that has begun and fails is an error, not a reason to download from elsewhere", async () => {
  const [candidate] = CATALOG;
  assert.ok(candidate);
  const layer = { digest: "a", total: 100e6, completed: 50e6 };
  await using whole = worldOf(frames(layer, layer, { status: "success" }));
  assert.equal(await pull(candidate, `${whole.env.HF_ENDPOINT}`, whole), 100e6);
  assert.ok(whole.lines.includes("  50% of 100 MB"));
  await using broken = worldOf(frames(layer, { error: "disk full" }));
  await assert.rejects(pull(candidate, `${broken.env.HF_ENDPOINT}`, broken), /disk full.*again/);
});

Deno.test("with no Ollama and no conda, the command prints the install step in one line", async () => {
  await using world = worldOf();
  const { code, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "-q", COMMAND],
    env: { PATH: `${world.env.PATH}`, KOLK_LOCAL_DIR: world.folders.root },
  }).output();
  assert.equal(code, 1);
  assert.match(new TextDecoder().decode(stderr), /^ollama is not installed\. .*https:\/\/ollama\.com.*\n$/);
});

Deno.test("conda installs Ollama once, a failed install does not count, and PATH wins", async () => {
  await using world = worldOf();
  const installed = join(world.folders.programs, "ollama/bin/ollama");
  world.program("conda", '/bin/mkdir -p "$5/bin"; : >"$5/bin/ollama"; echo "error: offline"; echo bye; exit 1');
  await assert.rejects(provide(OLLAMA, world), /\(error: offline\).*ollama\.com/);
  world.program("conda", '/bin/mkdir -p "$5/bin"; echo "$HOME" >"$5/bin/ollama"');
  assert.equal(await provide(OLLAMA, world), installed);
  assert.equal(Deno.readTextFileSync(installed).trim(), world.folders.home);
  world.program("conda", "exit 1");
  assert.equal(await provide(OLLAMA, world), installed);
  world.program("ollama", "");
  assert.equal(await provide(OLLAMA, world), `${world.env.PATH}/ollama`);
});

Deno.test("a failed import keeps its download for the next run, which cleans up", async () => {
  await using world = worldOf(hubServing(/Qwen2.5-0.5B/));
  addFakeOllama(world);
  const full = join(world.folders.root, "full");
  write(full, "");
  await assert.rejects(setUp(world), /cannot create qwen2.5:0.5b \(Error: no space left on device\)/);
  assert.ok(existsSync(join(world.folders.downloads, "Qwen/Qwen2.5-0.5B-Instruct/model.safetensors")));
  Deno.removeSync(full);
  assert.equal(await setUp(world), "qwen2.5:0.5b");
  assert.match(Deno.readTextFileSync(join(world.folders.home, "Modelfile")), /^FROM \.\/Qwen.*\.ToolCalls/s);
  assert.ok(!existsSync(world.folders.downloads));
});

Deno.test("the embedder is imported with mean pooling, once, and is no chat model", async () => {
  await using world = worldOf(hubServing(/all-MiniLM-L6-v2/));
  addFakeOllama(world);
  const full = join(world.folders.root, "full");
  write(full, "");
  await assert.rejects(setUpEmbedder(world), /cannot create all-minilm:l6-v2 \(Error: no space left on device\)/);
  const config = join(world.folders.downloads, "sentence-transformers/all-MiniLM-L6-v2/config.json");
  assert.match(Deno.readTextFileSync(config), /"pooling_mode_mean_tokens":true/);
  Deno.removeSync(full);
  assert.equal(await setUpEmbedder(world), "all-minilm:l6-v2");
  assert.ok(!existsSync(world.folders.downloads));

  world.install("all-minilm:l6-v2");
  world.program("ollama", "exit 1");
  assert.equal(await setUpEmbedder(world), "all-minilm:l6-v2");
  assert.deepEqual(installedModels(world), []);
  await assert.rejects(chooseSource("best", noLibrary, world), /No model could be downloaded/);
});

Deno.test("when the hub refuses the embedder, it says so in one line", async () => {
  await using world = worldOf();
  addFakeOllama(world);
  await assert.rejects(setUpEmbedder(world), { message: /^Hugging Face does not serve .*status 403.*HF_ENDPOINT.*$/ });
});

Deno.test("installed models are read from disk, best first, and cleaning up spares them", async () => {
  await using world = worldOf();
  assert.deepEqual(installedModels(world), []);
  world.install("smollm2:135m");
  world.install("smollm2:1.7b");
  write(join(world.folders.models, "manifests/host/library/qwen2.5/0.5b"), '{"lay');
  const stray = join(world.folders.models, "blobs/sha256-stray");
  write(stray, "");
  removeLeftovers(world);
  assert.deepEqual(installedModels(world), ["smollm2:1.7b", "smollm2:135m"]);
  assert.ok(!existsSync(stray));
  await assert.rejects(startLlamaServer({ ...world, model: "qwen2.5:0.5b", contextSize: 512 }), /not set up/);
});

Deno.test("the server is private, and stops when told to", async () => {
  await using world = worldOf();
  addFakeOllama(world);
  const { origin, stop } = await startOllama({ env: { ...world.env, OLLAMA_ORIGINS: "*" } });
  const env: Record<string, string> = await (await fetch(origin)).json();
  await stop();
  assert.match(origin, /^http:\/\/127\.0\.0\.1:\d+$/);
  assert.deepEqual([env.HOME, env.OLLAMA_NO_CLOUD, env.OLLAMA_ORIGINS], [world.folders.home, "1", undefined]);
  assert.equal(await answers(origin), false);
});

Deno.test("a server that cannot start says why, and where its log is", async () => {
  await using world = worldOf();
  world.program("ollama", "echo 'Error: too old' >&2; exit 1");
  await assert.rejects(startOllama(world), /did not start \(Error: too old\)\. See .*ollama\.log/);
});

Deno.test("the server ends with its parent, also after kill -9", async () => {
  await using world = worldOf();
  addFakeOllama(world);
  world.install("smollm2:135m");
  await using parent = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "-q", COMMAND, "serve"],
    env: { PATH: `${world.env.PATH}`, KOLK_LOCAL_DIR: world.folders.root },
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const { value } = await parent.stdout.getReader().read();
  const origin = new TextDecoder().decode(value).trim().replace("export OLLAMA_HOST=", "");
  assert.ok(await answers(origin));
  parent.kill("SIGKILL");
  for (let tries = 0; tries < 200 && await answers(origin); tries++) await sleep(50);
  assert.equal(await answers(origin), false);
});
