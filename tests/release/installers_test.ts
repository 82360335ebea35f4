import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, isInstalled, scenario, type Scratch, until } from "../support/scratch.ts";
import { ASSET, faultsOf, programOf, Publisher, treeOf } from "./support.ts";

const PROGRAM = "../home/.local/bin/kolk";
const NEW = programOf("2.0.0", ASSET);
/** Stands for a compiled kolk, which holds its own code. */
const OLD = `\x7fELF\0\n${Deno.readTextFileSync(join(CHECKOUT, "src/release/update.ts"))}`;
const BASICS = "uname sed tr grep cut tail mktemp mkdir chmod mv rm dirname".split(" ");
const HAS_OPENSSL_3 = isInstalled("openssl") &&
  new Deno.Command("/bin/sh", { args: ["-c", "openssl version | grep -q '^OpenSSL [3-9]'"] }).outputSync().success;

async function serve(s: Scratch): Promise<Publisher> {
  Deno.mkdirSync(s.env.TMPDIR = join(s.root, "tmp"));
  return await Publisher.open(s, "2.0.0");
}

/** As `curl | sh` does. */
const pipe = (s: Scratch, site: Publisher) => s.spawn(["/bin/sh"], s.read(join(site.folder, "install.sh")));

/** Leaves only these programs on the PATH. */
async function keepOnly(s: Scratch, programs: string[]) {
  const folder = Deno.makeTempDirSync({ dir: s.root });
  s.env.PATH = Deno.env.get("PATH")!;
  await s.spawn(["/bin/sh", "-c", 'for name; do ln -s "$(command -v $name)" "$0"; done', folder, ...programs]).done;
  s.env.PATH = folder;
}

async function assertRefusesFaults(
  s: Scratch,
  site: Publisher,
  install: () => ReturnType<typeof pipe>,
  { program = PROGRAM, faults = faultsOf(s, site) } = {},
) {
  s.write({ [program]: OLD });
  const before = treeOf(s.path("../home/.local/bin"));
  for (const [spoil, said] of faults) {
    site.answer = () => undefined;
    await site.publish("2.0.0");
    const { PATH } = s.env;
    s.env.PATH = Deno.env.get("PATH")!;
    await spoil();
    s.env.PATH = PATH!;
    const { code, stderr } = await install().done;
    assert.match(stderr, said);
    assert.deepEqual([code, s.read(program), s.read("../home/ran")], [1, OLD, null]);
    assert.deepEqual(treeOf(s.path("../home/.local/bin")), before);
    assert.deepEqual(readdirSync(s.env.TMPDIR!).filter((name) => name.startsWith("kolk")), []);
  }
}

for (
  const [tools, ignore] of [
    [["curl", "ssh-keygen", "shasum"], !isInstalled("shasum")],
    [["wget", "openssl"], !HAS_OPENSSL_3 || !isInstalled("wget")],
  ] as const
) {
  scenario(`install.sh installs with only ${tools.join(", ")}, and refuses a release that is wrong`, async (s) => {
    const site = await serve(s);
    await keepOnly(s, [...BASICS, ...tools]);
    site.change("CHECKSUMS.sig", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
    const { code, stdout, stderr } = await pipe(s, site).done;
    assert.deepEqual([code, stderr, s.read(PROGRAM)], [0, "", NEW]);
    assert.match(stdout, /Installed kolk 2\.0\.0/);
    const faults = faultsOf(s, site);
    faults.push([() => site.publish("2.0.0", { program: "#!/bin/sh\nexit 1\n" }), /does not start on this machine/]);
    await assertRefusesFaults(s, site, () => pipe(s, site), { faults });
  }, ignore);
}

scenario("install.sh replaces an earlier kolk, and neither runs nor replaces another program", async (s) => {
  const site = await serve(s);
  const other = `#!/bin/sh\ntouch "$HOME/ran"; echo 'kolk 1.0.0'\n`;
  const refuses = async () => {
    const { code, stderr } = await pipe(s, site).done;
    assert.match(stderr, /kolk is another program.*KOLK_INSTALL_DIR/);
    assert.deepEqual([code, s.read("../home/ran"), site.requests], [1, null, []]);
  };
  for (const content of [other, "\x7fELF\0kolk", ""]) {
    s.write({ [PROGRAM]: content });
    Deno.chmodSync(s.path(PROGRAM), 0o755);
    await refuses();
    assert.equal(s.read(PROGRAM), content);
  }
  Deno.removeSync(s.path(PROGRAM));
  Deno.symlinkSync(s.path("unmounted/kolk"), s.path(PROGRAM));
  await refuses();
  Deno.removeSync(s.path(PROGRAM));
  s.write({ [PROGRAM]: s.read(join(CHECKOUT, "scripts/build/header.sh"))! });
  assert.deepEqual([(await pipe(s, site).done).code, s.read(PROGRAM)], [0, NEW]);
});

scenario("install.sh installs nothing that it cannot check", async (s) => {
  const site = await serve(s);
  await keepOnly(s, [...BASICS, "curl"]);
  assert.match((await pipe(s, site).done).stderr, /needs ssh-keygen .* or OpenSSL 3/);
  assert.deepEqual([site.requests, s.read(PROGRAM)], [["CHECKSUMS.sig"], null]);
});

scenario("install.sh does nothing when it is cut off, and clears up when it is stopped", async (s) => {
  const site = await serve(s);
  const cutEverywhere = 'n=$(($(wc -c <"$0") - 2)); while [ $n -gt 0 ]; do head -c $n "$0" | sh; n=$((n - 41)); done';
  await s.spawn(["/bin/sh", "-c", cutEverywhere, join(site.folder, "install.sh")]).done;
  assert.deepEqual([site.requests, treeOf(s.home), treeOf(s.env.TMPDIR!)], [[], [".gitconfig"], []]);

  site.cut(ASSET, "hang");
  const options = { args: [join(site.folder, "install.sh")], env: s.env, clearEnv: true, detached: true };
  const child = new Deno.Command("/bin/sh", { ...options, stdout: "null", stderr: "null" }).spawn();
  await until("the download", () => site.requests.includes(ASSET));
  Deno.kill(-child.pid, "SIGTERM");
  assert.equal((await child.status).code, 143);
  assert.deepEqual([treeOf(s.path("../home/.local/bin")), treeOf(s.env.TMPDIR!)], [[], []]);
});

scenario("install.sh picks the target, and names a system that has none", async (s) => {
  const site = await serve(s);
  s.env.PATH = `${s.path("fake")}:${s.env.PATH}`;
  s.write({
    "fake/uname": '#!/bin/sh\n[ $1 = -s ] && echo "${MACHINE%% *}" || echo "$MACHINE" | cut -d " " -f 2',
    "fake/sysctl": "#!/bin/sh\ncase $MACHINE in *Rosetta) echo 1;; esac",
    "fake/ldd": '#!/bin/sh\necho "$MACHINE" >&2',
  });
  for (const name of ["uname", "sysctl", "ldd"]) Deno.chmodSync(s.path(`fake/${name}`), 0o755);
  for (
    const [machine, said] of Object.entries({
      "Linux x86_64": /kolk-linux-x64/,
      "Linux aarch64": /kolk-linux-arm64/,
      "Darwin x86_64": /kolk-macos-x64/,
      "Darwin arm64": /kolk-macos-arm64/,
      "Darwin x86_64 Rosetta": /kolk-macos-arm64/,
      "Linux x86_64 musl": /needs glibc/,
      "Linux armv7l": /no build for armv7l/,
      "FreeBSD amd64": /no build for FreeBSD/,
      "MINGW64_NT x86_64": /run install\.ps1/,
    })
  ) {
    s.env.MACHINE = machine;
    const { code, stderr } = await pipe(s, site).done;
    assert.match(code ? stderr : s.read(PROGRAM)!, said);
  }
});

scenario("install.sh gives a line for the PATH that works, whatever the folder is called", async (s) => {
  const site = await serve(s);
  Object.assign(s.env, { KOLK_INSTALL_DIR: "~/it's $(touch ran) *", SHELL: "/bin/zsh" });
  const { stdout } = await pipe(s, site).done;
  assert.match(stdout, /add it to ~\/\.zshrc/);
  const line = /^ {2}(export .*)$/m.exec(stdout)![1];
  assert.equal((await s.spawn(["/bin/sh", "-c", `${line}; kolk`]).done).stdout, "kolk 2.0.0\n");
  assert.deepEqual(treeOf(s.project), []);

  const earlier = join(s.home, "it's $(touch ran) *");
  Object.assign(s.env, { KOLK_INSTALL_DIR: "bin/", PATH: `${s.path("bin")}:${earlier}:${s.env.PATH}` });
  assert.doesNotMatch((await pipe(s, site).done).stdout, /PATH/);
  s.env.PATH = `${earlier}:${s.env.PATH}`;
  assert.match((await pipe(s, site).done).stdout, /Another kolk comes before it/);
  s.env.KOLK_INSTALL_DIR = "bin/kolk/below";
  assert.match((await pipe(s, site).done).stderr, /cannot be written\. Set KOLK_INSTALL_DIR/);
});

scenario("install.sh knows its own program on the PATH, by a link or another spelling", async (s) => {
  const site = await serve(s);
  const { PATH } = s.env;
  const bin = join(s.home, ".local/bin");
  Deno.symlinkSync(bin, s.path("linked"));
  Deno.symlinkSync(join(bin, "kolk"), s.path("kolk"));
  for (const entries of [`${s.path("linked")}:${bin}`, `${s.project}:${bin}`, s.project, `${bin}/../bin`]) {
    s.env.PATH = `${entries}:${PATH}`;
    const { code, stdout } = await pipe(s, site).done;
    assert.deepEqual([code, stdout.includes("PATH")], [0, false], stdout);
  }
});

scenario("install.sh makes no folder named ~, nor one that no PATH can hold", async (s) => {
  const site = await serve(s);
  for (const [folder, said] of Object.entries({ "~bob/bin": /to a full path/, "a:b": /has a colon/ })) {
    s.env.KOLK_INSTALL_DIR = folder;
    assert.match((await pipe(s, site).done).stderr, said);
  }
  Object.assign(s.env, { KOLK_INSTALL_DIR: "~", KOLK_RELEASE_URL: ` ${site.url}\r` });
  await pipe(s, site).done;
  assert.deepEqual([s.read("../home/kolk"), treeOf(s.project)], [NEW, []]);
});

scenario("the checkout's install.sh needs an address, and takes the key beside it and no other", async (s) => {
  const site = await serve(s);
  const script = s.read(join(CHECKOUT, "install.sh"))!;
  s.write({ "install.sh": script, "release.pub": `${site.signer.publicKey}\r\n` });
  assert.match((await s.spawn(["sh", "install.sh"]).done).stderr, /has no release URL.*Set KOLK_RELEASE_URL/);
  s.env.KOLK_RELEASE_URL = `${site.url}/`;
  assert.match((await s.spawn(["sh"], script).done).stderr, /has no key/);
  assert.deepEqual(site.requests, []);
  await s.spawn(["sh", "install.sh"]).done;
  assert.equal(s.read(PROGRAM), NEW);
});

scenario("install.ps1 installs over an old program, and refuses a release that is wrong", async (s) => {
  const site = await serve(s);
  const [asset, program] = ["kolk-windows-x64.exe", `${PROGRAM}.exe`];
  Object.assign(s.env, { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" });
  const command = `try { irm ${site.url}/install.ps1 | iex } catch { [Console]::Error.WriteLine($_); exit 1 }`;
  const install = () => s.spawn(["pwsh", "-NoProfile", "-NonInteractive", "-Command", command]);
  s.write({ [program]: "MZ another" });
  assert.match((await install().done).stderr, /another program/);
  s.write({ [program]: OLD });
  const { code, stdout, stderr } = await install().done;
  assert.deepEqual([code, stderr, s.read(program)], [0, "", programOf("2.0.0", asset)]);
  assert.match(stdout, /Installed kolk 2\.0\.0[^]*SetEnvironmentVariable/);
  assert.deepEqual(treeOf(s.path("../home/.local/bin")), ["kolk.exe"]);
  // PowerShell is slow to start, so it gets one fault for each of its checks.
  const faults = faultsOf(s, site, asset).filter((_, index, all) =>
    all.findIndex(([, said]) => said.source === all[index]![1].source) === index
  );
  await assertRefusesFaults(s, site, install, { program, faults });
}, !isInstalled("pwsh"));
