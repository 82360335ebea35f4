// `npm install -g` with the real npm. Its registry is on loopback, and has a Deno package that starts this Deno.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import project from "../../deno.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { quoteWord } from "../../src/util/text.ts";
import { AUTO, CHECKOUT, isInstalled, scenario, type Scratch } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";

async function run(s: Scratch, ...command: string[]): Promise<string> {
  const { code, stdout, stderr } = await s.spawn(command).done;
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

async function serveRegistry(s: Scratch) {
  const [name, version] = Object.entries(manifest.optionalDependencies)[0]!;
  s.write({
    "../package/package.json": JSON.stringify({ name, version }),
    "../package/deno": `#!/bin/sh\nexec ${quoteWord(Deno.execPath())} "$@"\n`,
  });
  Deno.chmodSync(s.path("../package/deno"), 0o755);
  await run(s, "tar", "-czf", "../deno.tgz", "-C", "..", "package");
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const { origin, pathname } = new URL(url);
    if (pathname === "/deno.tgz") return new Response(Deno.readFileSync(s.path("../deno.tgz")));
    const versions = { [version]: { name, version, dist: { tarball: `${origin}/deno.tgz` } } };
    return Response.json({ name, versions }, { status: decodeURIComponent(pathname) === `/${name}` ? 200 : 404 });
  });
  s.after(() => server.shutdown());
  return [`--registry=http://127.0.0.1:${server.addr.port}`, "--no-audit", "--no-update-notifier"];
}

/** A copy of the checkout as it is now, so that changes count before they are committed. */
function copyCheckout(s: Scratch): string {
  const copy = s.path("../checkout");
  for (const name of ["package.json", "package-lock.json", ".npmrc", "LICENSE", ...manifest.files]) {
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  }
  return copy;
}

const SOURCES = {
  "a packed tarball": async (s: Scratch, checkout: string, flags: string[]) =>
    s.path(`../${await run(s, "npm", "pack", checkout, "--pack-destination=..", ...flags)}`),
  "a git URL": (s: Scratch, checkout: string) => {
    for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "All"]]) s.git("-C", checkout, ...args);
    return `git+file://${checkout}`;
  },
};

for (const [name, sourceOf] of Object.entries(SOURCES)) {
  scenario(`npm installs kolk from ${name}, and it does a task with the checkout gone`, async (s) => {
    const [flags, checkout] = [await serveRegistry(s), copyCheckout(s)];
    const prefix = s.path("../a prefix");
    await run(s, "npm", "install", "-g", "--prefix", prefix, await sourceOf(s, checkout, flags), ...flags);
    Deno.removeSync(checkout, { recursive: true });

    // What the project says to Deno and npm is not meant for kolk.
    s.repository({ "deno.json": "{ broken", "package.json": "{ broken" });
    s.serve([call("write", { path: "a.txt", content: "one\n" }), call("bash", { command: "cp a.txt b.txt" })]);
    const kolk = join(prefix, "bin/kolk");
    assert.equal(await run(s, kolk, ...s.flags, ...AUTO, "-p", "Make two files"), "Done.");
    assert.equal(s.read("b.txt"), "one\n");
    assert.match(await run(s, kolk, "-r", "-p", "/skills"), /coder/);
    assert.equal((await s.spawn([kolk, "--nope"]).done).code, 2);
  }, !isInstalled("npm"));
}

Deno.test("package.json has the version of deno.json", () => {
  assert.equal(manifest.version, project.version);
});
