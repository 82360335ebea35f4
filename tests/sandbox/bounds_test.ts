import assert from "node:assert/strict";
import { isWithin } from "../../src/platform/paths.ts";
import type { Disk } from "../../src/platform/sandbox/disk.ts";
import type { PolicyPaths } from "../../src/safety/policy.ts";
import type { BoundsOptions } from "../../src/safety/sandbox/bounds.ts";
import * as decide from "../../src/safety/sandbox/mod.ts";
import { repositoryFolder } from "../../src/safety/sandbox/git_folder.ts";
import { Sandbox } from "../../src/tools/shell/sandbox.ts";

/** A disk of files by their content, where "-> target" makes a link. */
function world(
  more: Record<string, string> = {},
  changes: Partial<PolicyPaths> = {},
  wishes: Partial<BoundsOptions> = {},
) {
  const files: Record<string, string> = {
    "/u/.ssh/id": "",
    "/u/.config/gh/hosts.yml": "",
    "/u/.config/gh/config.yml": "",
    "/u/.kolk/kolk.db": "",
    "/u/.cache/kolk/deno": "",
    "/u/app/a": "",
    "/t/a": "",
    "/dev/null": "",
    "/dev/sda": "",
    ...more,
  };
  const paths = Object.keys(files);
  const isLink = (path: string) => files[path]?.startsWith("-> ");
  const disk: Disk = {
    entry: (identity) =>
      paths.some((path) => isWithin(identity, path))
        ? { identity, kind: isLink(identity) ? "link" : identity in files ? "file" : "folder" }
        : undefined,
    names: (folder) =>
      paths.filter((path) => isWithin(folder, path)).flatMap((path) => path.slice(folder.length).match(/[^/]+/) ?? []),
    text: (file) => files[file],
  };
  const realPath = (path: string) => {
    const link = paths.find((link) => isLink(link) && isWithin(link, path));
    return link ? files[link]!.slice(3) + path.slice(link.length) : path;
  };
  const places = {
    home: "/u",
    kolkHome: "/u/.kolk",
    ownFiles: [],
    root: "/u/app",
    cwd: "/u/app",
    env: {},
    realPath,
    ...changes,
  };
  const caches = decide.toolchainCaches(places, "linux", disk);
  const bounds = decide.boundsFor(places, { temp: "/t", caches, writable: [], network: "allow", ...wishes }, disk);
  const grants = decide.grantsFor(bounds, disk);
  const may = (path: string) =>
    ["write", "read"].find((wanted) => grants.some((grant) => grant.access === wanted && isWithin(grant.path, path)));
  return { places, disk, caches, bounds, grants, may, profile: decide.seatbeltProfile(bounds).split("\n") };
}

function assertAccess({ may }: ReturnType<typeof world>, expected: Record<string, string | undefined>) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((path) => [path, may(path)])), expected);
}

Deno.test("grants cover all but credentials and devices, and allow writing only where the bounds do", () => {
  assertAccess(world(), {
    "/u/app/new": "write",
    "/t/new": "write",
    "/dev/null": "write",
    "/u/.config/gh/config.yml": "read",
    "/u/.config/gh/hosts.yml": undefined,
    "/u/.ssh/id": undefined,
    "/u/.kolk/kolk.db": undefined,
    "/dev/sda": undefined,
  });
});

Deno.test("a widened root leaves out credentials, also those not there yet, and kolk's code", () => {
  const widened = world({}, {}, { writable: ["~"] });
  assertAccess(widened, {
    "/u/.config/gh/config.yml": "write",
    "/u/.config/gh/hosts.yml": undefined,
    "/u/.aws/credentials": undefined,
    "/u/.cache/kolk/deno": "read",
  });
  assert.deepEqual([decide.frozenFolders(widened.bounds), decide.frozenFolders(world().bounds)], [["/u"], []]);
});

Deno.test("the targets of linked credentials, and a relocated database, are hidden", () => {
  const files = {
    "/u/.aws": "-> /d/aws",
    "/d/aws/key": "",
    "/d/vimrc": "",
    "/d/db-wal": "",
    "/u/.netrc": "-> /dev/null",
  };
  assertAccess(world(files, { ownFiles: ["/d/db"] }), {
    "/d/aws/key": undefined,
    "/d/db-wal": undefined,
    "/d/vimrc": "read",
    "/dev/null": "write",
  });
});

Deno.test("a link that a command could have made widens nothing", () => {
  const files = { "/u/app/out": "-> /etc", "/etc/hosts": "", "/u/mine": "-> /data", "/data/a": "" };
  assert.deepEqual(world(files, {}, { writable: ["out", "~/mine"] }).bounds.writable, ["/u/app", "/t", "/data"]);
});

Deno.test("with the network denied, no socket outside is granted", () => {
  const sockets = (network: BoundsOptions["network"]) =>
    world({}, {}, { network }).grants.some(({ access }) => access === "connect");
  assert.deepEqual([sockets("allow"), sockets("deny")], [true, false]);
});

Deno.test("caches are those of installed toolchains, and never hold the home or a folder on PATH", () => {
  const caches = (env: Record<string, string>) =>
    world({ "/bin/go": "", "/bin/cargo": "" }, { env: { PATH: "/bin:/tools/bin", ...env } }).caches.folders;
  const cargo = ["/u/.cargo/registry", "/u/.cargo/git"];
  assert.deepEqual(caches({ GOPATH: "/g:/h" }), ["/u/.cache/go-build", "/g/pkg/mod", "/g/pkg/sumdb", ...cargo]);
  assert.deepEqual(caches({ GOCACHE: "/u", GOMODCACHE: "/tools" }), ["/u/go/pkg/sumdb", ...cargo]);
});

Deno.test("a repository elsewhere counts only if it names the workspace in return", () => {
  const folderFor = (backLink: string) => {
    const { places, disk } = world({
      "/u/app/.git": "gitdir: /r/.git/worktrees/app\n",
      "/r/.git/worktrees/app/gitdir": backLink,
      "/r/.git/HEAD": "",
      "/r/.git/objects/a": "",
    });
    return repositoryFolder(places, disk);
  };
  assert.deepEqual([folderFor("/u/app/.git\n"), folderFor("/u/other/.git\n")], ["/r/.git", undefined]);
});

Deno.test("the Seatbelt profile denies by default, and puts what it protects after what it allows", () => {
  const { profile } = world({ "/u/app/.git/HEAD": "" }, {}, { writable: ["~"] });
  const order = [
    /^\(deny default\)$/,
    /^\(allow file-write\* .*\(subpath "\/u"\)/,
    /^\(deny file-read\* file-write\* .*"\/u\/.ssh".*"\/u\/.kolk"/,
    /^\(deny file-write\* .*"\/u\/.cache\/kolk".*"\/u\/app\/.kolk".*"\/u\/app\/.git\/hooks".*"\/u\/app\/.git\/config"/,
    /^\(deny file-write-unlink .*\(literal "\/u\/.config"\).*\(literal "\/u\/app\/.git"\)/,
  ].map((pattern) => profile.findIndex((line) => pattern.test(line)));
  assert.deepEqual(order.filter((index) => index >= 0).toSorted((a, b) => a - b), order);
  assert.ok(!profile.slice(order[2]).some((line) => line.startsWith("(allow")));
});

Deno.test("the Seatbelt profile opens kolk's own worktree again, and nothing else of its folder", () => {
  const root = "/u/.kolk/worktrees/one";
  const { profile } = world({ [`${root}/a`]: "" }, { root });
  const afterHiding = profile.slice(profile.findIndex((line) => line.startsWith("(deny file-read*")));
  assert.deepEqual(afterHiding.filter((line) => line.startsWith("(allow file-read*")), [
    `(allow file-read* file-write* file-link (subpath "${root}"))`,
  ]);
});

Deno.test("the Seatbelt profile has no network rule when that is denied, and no path can break out of its quotes", () => {
  assert.match(world().profile.join(), /allow network-outbound/);
  assert.doesNotMatch(world({}, {}, { network: "deny" }).profile.join(), /network|socket/);
  const root = String.raw`/a\"))(allow default)`;
  assert.ok(
    world({ [`${root}/a`]: "" }, { root }).profile.join().includes(String.raw`(subpath "/a\\\"))(allow default)")`),
  );
});

Deno.test("the network is blamed only where it is denied", () => {
  const output = "curl: (6) Could not resolve host: example.invalid";
  assert.match(decide.explainRefusal(output, "deny")!, /no network/);
  assert.equal(decide.explainRefusal(output, "allow"), undefined);
});

Deno.test("autoAllow allows nothing while the sandbox is off", () => {
  const allows = (on: boolean) => new Sandbox(() => on, { autoAllow: true }, world().places).allowsCommands;
  assert.deepEqual([allows(true), allows(false)], [true, false]);
});
