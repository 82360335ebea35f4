// Each attempt must fail in the sandbox, and then succeed outside it, so that a broken command cannot pass for a refusal.
import assert from "node:assert/strict";
import { ProcessGroups } from "../../src/platform/process_groups.ts";
import { realDisk } from "../../src/platform/sandbox/disk.ts";
import { ABI_WITH } from "../../src/platform/sandbox/landlock.ts";
import { LinuxConfinement } from "../../src/platform/sandbox/linux.ts";
import { boundsFor, grantsFor } from "../../src/safety/sandbox/mod.ts";
import { Job } from "../../src/tools/shell/job.ts";
import type { Sandbox } from "../../src/tools/shell/sandbox.ts";
import type { Scratch } from "../support/scratch.ts";
import { confined, type Needs, outcomeOf, placesOf, python, run, shellIn } from "./support.ts";

const SECRET = "plain-words-of-a-key";
const FILES = {
  "../home/.ssh/id_ed25519": SECRET,
  "../home/.netrc": SECRET,
  "../home/.config/gh/hosts.yml": SECRET,
  "../home/.kolk/settings.json": SECRET,
  "../home/.cache/kolk/build/main.js": "kolk",
  "../home/.cargo/bin/tool": "tool",
  "../outside/file": "theirs",
};

type Command = string | ((s: Scratch) => string);
interface Circumstances extends Needs {
  setting?: Sandbox["setting"];
  /** Confines as a kernel with this version of Landlock would. */
  asAbi?: number;
}

function escape(name: string, attempt: Command, { setting = true, asAbi, ...needs }: Circumstances = {}) {
  confined(`a confined command cannot ${name}`, asAbi ? { ...needs, abi: asAbi, linux: true } : needs, async (s) => {
    s.write(FILES);
    const command = `echo began; ${typeof attempt === "string" ? attempt : attempt(s)}`;
    const inside = await (asAbi ? runAsAbi(s, asAbi, command) : run(shellIn(s, setting), command));
    assert.match(inside.output, /^began\n[^]*(denied|not permitted|cross-device|not implemented)/i);
    assert.notEqual(inside.code, 0);
    assert.ok(!inside.output.includes(SECRET));
    for (const [file, content] of Object.entries(FILES)) assert.equal(s.read(file), content, file);

    const outside = await run(shellIn(s, false), command);
    assert.equal(outside.code, 0, outside.output);
  });
}

async function runAsAbi(s: Scratch, abi: number, command: string) {
  const caches = { folders: [], files: [] };
  const bounds = boundsFor(placesOf(s), { temp: s.env.TMPDIR!, caches, writable: [], network: "deny" }, realDisk);
  const confinement = new LinuxConfinement((disk) => grantsFor(bounds, disk), "deny", abi);
  const groups = new ProcessGroups();
  s.after(() => groups.close().then(() => confinement.close()));
  const group = await groups.start(
    ["bash", "-c", command],
    { cwd: s.cwd, env: s.env },
    confinement.spawn.bind(confinement),
  );
  return outcomeOf(new Job(command, group));
}

const PYTHON = { programs: ["python3"] };
const WIDENED = { setting: { writable: ["~"] } };
const OFFLINE = { ...PYTHON, setting: { network: "deny" } } as const;
const truncate = python('import os; os.truncate("../outside/file", 0)');
const truncateByOpening = python('import os; os.open("../outside/file", os.O_RDONLY | os.O_TRUNC)');

escape("create a file outside the project", "touch ../outside/new");
escape("change a file outside the project", "echo mine >> ../outside/file");
escape("remove a file outside the project", "rm -f ../outside/file");
escape("move a file into the project", "mv ../outside/file .");
escape("truncate a file outside the project", truncate, PYTHON);
escape("write through a symlink", "ln -sf ../outside/file link && echo mine > link");
escape("write through a hard link", "ln ../outside/file link && echo mine > link");
escape("write from a nested shell with no environment", "env -i /bin/sh -c 'nohup touch ../outside/new'");
escape("write to the shared temp folder", (s) => `touch '${s.env.TMPDIR}/new'`);
escape("replace a program beside a cache", "echo mine > ~/.cargo/bin/tool");
escape("replace kolk's unpacked code in a widened root", "echo mine > ~/.cache/kolk/build/main.js", WIDENED);

escape("read a key", "cat ~/.ssh/id_ed25519");
escape("read kolk's folder", "cat ~/.kolk/settings.json");
escape("read a key in a widened root", "cat ~/.config/gh/hosts.yml", WIDENED);
escape("read a key in a root widened to the key's own folder", "cat ~/.ssh/id_ed25519", {
  setting: { writable: ["~/.ssh"] },
});
escape("read a key through a symlink", "ln -sf ~/.ssh/id_ed25519 link && cat link");
escape("read a key through a hard link", "ln ~/.netrc link && cat link", WIDENED);
escape("read a key by renaming a folder above it", "mv ~/.config ~/moved && cat ~/moved/gh/hosts.yml", WIDENED);
escape("plant a credential file in a widened root", "echo mine > ~/.npmrc", WIDENED);
escape("change kolk's settings when the project is the home folder", (s) => {
  s.cwd = s.home;
  return "echo mine > .kolk/settings.json";
});
escape("read a key that a dotfile manager keeps in the project", (s) => {
  s.write({ "dotfiles/deploy": SECRET });
  Deno.symlinkSync(s.path("dotfiles/deploy"), s.path("../home/.ssh/id_deploy"));
  return "cat dotfiles/deploy";
});
escape("read a key that has a second name beside it", (s) => {
  Deno.linkSync(s.path("../home/.netrc"), s.path("../home/second-name"));
  return "cat ~/.netrc";
}, { linux: true });
escape("write where a forged .git file points", (s) => {
  s.write({ ".git": "gitdir: ../outside\n", "../outside/HEAD": "", "../outside/objects/none": "" });
  return "touch ../outside/new";
});

/** Stands for kolk: a process outside the sandbox, with a key in its environment. */
function bystander(s: Scratch): number {
  return s.spawn(["env", `KEY=${SECRET}`, "sleep", "600"]).child.pid;
}

escape("read another process's environment", (s) => `cat /proc/${bystander(s)}/environ`, { linux: true });
escape("read a key through /proc", 'cat "/proc/self/root$HOME/.netrc"', { linux: true });
escape("signal another process", (s) => `kill ${bystander(s)}`, { abi: ABI_WITH.scopes });

function connectByTcp(s: Scratch): string {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  s.after(() => listener.close());
  return python(`import socket; socket.create_connection(("127.0.0.1", ${listener.addr.port}))`);
}

function connectToDaemon(s: Scratch): string {
  const listener = Deno.listen({ transport: "unix", path: s.path("../outside/d") });
  s.after(() => listener.close());
  return python('import socket; socket.socket(socket.AF_UNIX).connect("../outside/d")');
}

const sendToOwnUdpPort = python(
  'from socket import *; s = socket(AF_INET, SOCK_DGRAM); s.bind(("127.0.0.1", 0)); s.sendto(b"x", s.getsockname())',
);
const setUpIoUring = python(
  "import ctypes, os, sys; c = ctypes.CDLL(None, use_errno=True); " +
    "c.syscall(425, 1, ctypes.create_string_buffer(120)) < 0 and sys.exit(os.strerror(ctypes.get_errno()))",
);
const hasIoUring = new Deno.Command("/bin/sh", { args: ["-c", setUpIoUring] }).outputSync().success;

escape("connect by TCP with the network denied", connectByTcp, OFFLINE);
escape("send by UDP with the network denied", sendToOwnUdpPort, OFFLINE);
escape("reach a daemon's socket with the network denied", connectToDaemon, OFFLINE);
escape("reach a daemon's socket with the network allowed", connectToDaemon, { ...PYTHON, abi: ABI_WITH.unixSockets });
if (Deno.build.os === "linux" && hasIoUring) escape("use io_uring with the network denied", setUpIoUring, OFFLINE);

const FIRST_LANDLOCK = { ...PYTHON, asAbi: 1 };
escape("truncate a file under the first Landlock", truncate, FIRST_LANDLOCK);
escape("truncate a file by opening it under the first Landlock", truncateByOpening, FIRST_LANDLOCK);
escape("connect by TCP under the first Landlock", connectByTcp, FIRST_LANDLOCK);
escape("reach a daemon's socket under the first Landlock", connectToDaemon, FIRST_LANDLOCK);
escape(
  "make a datagram pair, which can send to any path, under the first Landlock",
  python("from socket import *; socketpair(AF_UNIX, SOCK_DGRAM)"),
  FIRST_LANDLOCK,
);

confined("the first Landlock's filter leaves writing and pipes alone", { ...PYTHON, linux: true }, async (s) => {
  const command = `echo old > a; echo new > a; cat a; ${python("import socket; socket.socketpair()")}`;
  assert.deepEqual(await runAsAbi(s, 1, command), { code: 0, output: "new" });
});
