import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { inScratchFolder } from "../../scripts/build/scratch.ts";
import { writeSelfExtracting } from "../../scripts/build/self_extracting.ts";

type Env = Record<string, string>;

interface Run {
  code: number;
  stdout: string;
  stderr: string;
}

interface Report {
  args: string[];
  stdin: string;
  pid: number;
  isMain: boolean;
  executable: string;
  childEnv: string[];
}

const MAIN = `
if (Deno.args[0] === "exit") Deno.exit(Number(Deno.args[1]));
if (Deno.args[0] === "extra") await import("./extra.js");
if (Deno.args[0] === "die") Deno.kill(Deno.pid, "SIGKILL");
await (await import("./chunk.js")).report(import.meta.main);`;

const CHUNK = `
export async function report(isMain) {
  const childEnv = new TextDecoder().decode(new Deno.Command("/usr/bin/env").outputSync().stdout).split("\\n");
  const stdin = await new Response(Deno.stdin.readable).text();
  console.log(JSON.stringify({ args: Deno.args, stdin, pid: Deno.pid, isMain, executable: kolkExecutable, childEnv }));
}`;

/** A self-extracting file in a scratch folder. Its `deno` only hands over to the real one, to keep it tiny. */
class Installation {
  readonly binary: string;
  readonly cache: string;
  readonly env: Env;

  constructor(readonly root: string) {
    this.binary = join(root, "my bin", "kolk");
    this.cache = join(root, "my home", ".cache", "kolk");
    this.env = { PATH: "/usr/bin:/bin", HOME: join(root, "my home"), TMPDIR: join(root, "my tmp") };
    for (const name of ["my bin", "my home", "my tmp", "project"]) Deno.mkdirSync(join(root, name));
  }

  async build(extraChunk = ""): Promise<void> {
    const deno = this.write("deno", `#!/bin/sh\nexec "${Deno.execPath()}" "$@"\n`);
    const bundle = dirname(this.write("bundle/main.js", MAIN));
    this.write("bundle/chunk.js", CHUNK);
    this.write("bundle/extra.js", extraChunk);
    // Through a copy: a file that this process holds open for writing may be "busy" when a parallel test forks.
    const output = join(this.root, "built");
    await writeSelfExtracting({ deno, bundle, output });
    await new Deno.Command("cp", { args: [output, this.binary] }).output();
  }

  write(name: string, content: string): string {
    const path = join(this.root, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, content);
    return path;
  }

  /** Runs a line of shell in the project, in which `$0` is the file. */
  start(line: string, env: Env = this.env): Deno.ChildProcess {
    const streams = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
    const options = { args: ["-c", line, this.binary], cwd: join(this.root, "project"), clearEnv: true, env };
    return new Deno.Command("/bin/sh", { ...options, ...streams }).spawn();
  }

  run(line = 'exec "$0"', env?: Env): Promise<Run> {
    return finished(this.start(line, env));
  }

  async report(line?: string, env?: Env): Promise<Report> {
    const { code, stdout, stderr } = await this.run(line, env);
    assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
    return JSON.parse(stdout);
  }

  unpacked(): string {
    const [name = "", ...others] = namesIn(this.cache);
    assert.match(name, /^[0-9a-f]{16}$/);
    assert.deepEqual(others, []);
    return join(this.cache, name);
  }
}

async function finished(child: Deno.ChildProcess): Promise<Run> {
  const { code, stdout, stderr } = await child.output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

function namesIn(folder: string): string[] {
  return [...Deno.readDirSync(folder)].map(({ name }) => name).sort();
}

function assertOneLine({ code, stdout, stderr }: Run, expectedCode: number, remedy: RegExp): void {
  assert.deepEqual({ code, stdout }, { code: expectedCode, stdout: "" });
  assert.match(stderr, /^kolk: .*\n$/);
  assert.match(stderr, remedy);
}

function test(name: string, body: (kolk: Installation) => Promise<void>): void {
  Deno.test(`the self-extracting file ${name}`, () =>
    inScratchFolder("kolk-header-", async (root) => {
      const kolk = new Installation(root);
      await kolk.build();
      await body(kolk);
    }));
}

test("passes on arguments and stdin, on the first run and later", async (kolk) => {
  for (let run = 0; run < 2; run++) {
    const { args, stdin, isMain } = await kolk.report(`printf piped | "$0" -- 'a b' '' '*' --help`);
    assert.deepEqual({ args, stdin, isMain }, { args: ["--", "a b", "", "*", "--help"], stdin: "piped", isMain: true });
  }
});

test("becomes kolk, so that signals and exit codes are kolk's own", async (kolk) => {
  const child = kolk.start('exec "$0"');
  assert.equal(JSON.parse((await finished(child)).stdout).pid, child.pid);
  assert.equal((await kolk.run('exec "$0" exit 4')).code, 4);
  assert.equal((await kolk.start('exec "$0" die').output()).signal, "SIGKILL");
});

test("runs through a symlink, PATH or a relative path, and tells kolk where it is", async (kolk) => {
  Deno.symlinkSync(kolk.binary, join(kolk.root, "project", "link"));
  for (const line of ["./link", 'PATH="${0%/*}" kolk', "'../my bin/kolk'"]) {
    assert.equal(Deno.realPathSync((await kolk.report(line)).executable), kolk.binary);
    Deno.removeSync(kolk.unpacked(), { recursive: true });
  }
});

test("unpacks once, and keeps Deno's caches inside its own folder", async (kolk) => {
  await kolk.report();
  const { ino } = Deno.statSync(kolk.unpacked());
  await kolk.report();
  assert.equal(Deno.statSync(kolk.unpacked()).ino, ino);
  assert.ok(namesIn(join(kolk.unpacked(), "cache")).some((name) => name.startsWith("v8_code_cache")));
  assert.deepEqual(namesIn(join(kolk.root, "my home")), [".cache"]);
  assert.deepEqual(namesIn(dirname(kolk.cache)), ["kolk"]);
});

test("empties the write-ahead log of the code cache, which every start would read", async (kolk) => {
  const code = Array.from({ length: 5000 }, (_, index) => `export const f${index} = (a) => a + ${index};`).join("\n");
  await kolk.build(code);
  const logSize = () => Deno.statSync(join(kolk.unpacked(), "cache", "v8_code_cache_v2-wal")).size;
  await kolk.report('"$0" extra');
  const first = logSize();
  await kolk.report('"$0" extra');
  assert.ok(logSize() < first / 4, `${first} bytes became ${logSize()}`);
});

test("names its folder by its content", async (kolk) => {
  for (const [extraChunk, folders] of [["", 1], ["", 1], ["// changed", 2]] as const) {
    await kolk.build(extraChunk);
    await kolk.report();
    assert.equal(namesIn(kolk.cache).length, folders);
  }
});

test("leaves one clean folder after many first runs at once", async (kolk) => {
  await Promise.all(Array.from({ length: 8 }, () => kolk.report()));
  assert.deepEqual(namesIn(kolk.unpacked()), ["app", "cache", "deno", "preload.js"]);
});

test("unpacks again when a cache cleaner took a chunk", async (kolk) => {
  await kolk.report();
  Deno.removeSync(join(kolk.unpacked(), "app", "chunk.js"));
  await kolk.report();
  assert.ok(existsSync(join(kolk.unpacked(), "app", "chunk.js")));
});

test("gives commands the caller's environment, which does not steer Deno", async (kolk) => {
  const meantForOthers = {
    DENO_DIR: join(kolk.root, "their $cache"),
    DENO_NO_UPDATE_CHECK: "",
    DENO_V8_FLAGS: "--no-such-flag",
    DENO_COVERAGE_DIR: "coverage",
    NODE_OPTIONS: '--require "./missing file.js"',
  };
  const withoutNode = { ...kolk.env, PATH: "/nowhere" };
  const ownOfShell = /^(_|SHLVL|PWD|OLDPWD|__CF\w+)=|^$/;
  for (const env of [withoutNode, { ...kolk.env, ...meantForOthers }]) {
    const { childEnv } = await kolk.report(undefined, env);
    const expected = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    assert.deepEqual(childEnv.filter((line) => !ownOfShell.test(line)).sort(), expected.sort());
  }
  assert.ok(!existsSync(meantForOthers.DENO_DIR));
  assert.deepEqual(namesIn(join(kolk.root, "project")), []);
});

test("ignores the configuration of the project and of the home", async (kolk) => {
  const names = [".env", ".npmrc", "deno.json", "deno.lock", "package.json", "tsconfig.json"];
  for (const name of names) {
    for (const folder of ["project", "my home"]) kolk.write(`${folder}/${name}`, "FROM_PROJECT=1\n{ broken");
  }
  assert.ok(!(await kolk.report()).childEnv.includes("FROM_PROJECT=1"));
  assert.deepEqual(namesIn(join(kolk.root, "project")), names);
});

test("honours XDG_CACHE_HOME, unless it is relative", async (kolk) => {
  await kolk.report('XDG_CACHE_HOME="$HOME/elsewhere" "$0"');
  assert.deepEqual(namesIn(join(kolk.root, "my home")), ["elsewhere"]);
  await kolk.report('XDG_CACHE_HOME=here "$0"');
  assert.ok(existsSync(kolk.unpacked()));
  assert.deepEqual(namesIn(join(kolk.root, "project")), []);
});

test("uses a private temporary folder when there is no home, or a cache it cannot write", async (kolk) => {
  const fallback = join(kolk.root, "my tmp", `kolk-cache-${Deno.uid()}`);
  // A file in the way stops root too, which a read-only mode would not.
  kolk.write("my home/.cache", "");
  for (const line of ['unset HOME; "$0"', '"$0"']) {
    await kolk.report(line);
    await kolk.report(line);
    assert.equal(namesIn(fallback).length, 1);
    assert.equal((Deno.statSync(fallback).mode ?? 0) & 0o777, 0o700);
    Deno.removeSync(fallback, { recursive: true });
  }
});

test("does not follow a link in place of its temporary folder, and says what to set", async (kolk) => {
  Deno.symlinkSync(join(kolk.root, "project"), join(kolk.root, "my tmp", `kolk-cache-${Deno.uid()}`));
  assertOneLine(await kolk.run('unset HOME; "$0"'), 1, /Set XDG_CACHE_HOME/);
  assert.deepEqual(namesIn(join(kolk.root, "project")), []);
});

test("leaves nothing when it runs out of room, and works once there is some", async (kolk) => {
  await kolk.build("// filler\n".repeat(10_000));
  assertOneLine(await kolk.run('ulimit -c 0; ulimit -f 8; exec "$0"'), 1, /Free \d+ MB/);
  assert.deepEqual(namesIn(kolk.cache), []);
  await kolk.report();
});

test("leaves nothing when its download was cut short", async (kolk) => {
  const cutShort = `head -c ${Deno.statSync(kolk.binary).size - 200} "$0" >short; chmod +x short; ./short`;
  assertOneLine(await kolk.run(cutShort), 1, /download kolk again/);
  assert.deepEqual(namesIn(kolk.cache), []);
});

test("leaves nothing when it is interrupted while unpacking", async (kolk) => {
  // With the script read from its argument and a pipe as $0, unpacking waits until the pipe has been closed.
  const child = kolk.start(`mkfifo pipe; exec /bin/sh -c "$(LC_ALL=C sed '/--preload/q' "$0")" pipe`);
  while (!existsSync(kolk.cache) || namesIn(kolk.cache).length === 0) await new Promise((go) => setTimeout(go, 5));
  child.kill("SIGTERM");
  await Deno.writeTextFile(join(kolk.root, "project", "pipe"), "");
  assertOneLine(await finished(child), 143, /Run it again/);
  assert.deepEqual(namesIn(kolk.cache), []);
});
