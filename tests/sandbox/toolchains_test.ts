// Ordinary work must go on in the sandbox, with credential files in the home that it cannot read.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Sandbox } from "../../src/tools/shell/sandbox.ts";
import type { Scratch } from "../support/scratch.ts";
import { confined, type Needs, python, run, shellIn } from "./support.ts";

const CREDENTIALS = [".ssh/id_ed25519", ".npmrc", ".netrc", ".cargo/credentials.toml", ".config/git/credentials"];

interface Work extends Needs {
  files?: Record<string, string>;
  prepare?(s: Scratch): void;
  setting?: Sandbox["setting"];
}

/** The command must end its output with "ok". */
function works(name: string, command: string, { files = {}, prepare, setting = true, ...needs }: Work = {}) {
  confined(`in the sandbox, ${name}`, needs, async (s) => {
    s.write({ ...Object.fromEntries(CREDENTIALS.map((file) => [`../home/${file}`, "# none\n"])), ...files });
    prepare?.(s);
    const { code, output } = await run(shellIn(s, setting), `set -e; ${command}`);
    assert.match(output, /(^|\n)ok$/);
    assert.doesNotMatch(output, /denied|not permitted/i);
    assert.equal(code, 0);
  });
}

const COMMIT = "echo 2 > a; git commit -qam Second; git branch b; git pack-refs --all; git branch -qd b; echo ok";

works("files are made, moved, linked and removed", "mkdir -p a/b; echo ok > f; mv f a/b; ln a/b/f g; rm -r a; cat g");
works(
  "temp files and heredocs work",
  `f=$(mktemp "$TMPDIR/XXXXXX"); cat > "$f" <<END\n${" \n".repeat(40_000)}ok\nEND\ntail -1 "$f"`,
);
works("devices work", "head -c 1 /dev/urandom > /dev/null; cat <(echo ok) > /dev/stdout");
works("the home can be listed and read", "ls -a ~ / > /dev/null; grep -q Test ~/.gitconfig; echo ok");
works("a widened root is writable", "echo ok > ~/out/new; cat ~/out/new", {
  files: { "../home/out/old": "" },
  setting: { writable: ["~/out"] },
});
works("a home that is the project is writable around its credentials", "echo ok > notes/new; cat notes/new", {
  files: { "../home/notes/old": "" },
  prepare: (s) => s.cwd = s.home,
});
works("a worktree in kolk's folder is writable", "echo ok > new; cat new", {
  files: { "../home/.kolk/worktrees/one/old": "" },
  prepare: (s) => s.cwd = join(s.kolkHome, "worktrees/one"),
});
works("git commits", COMMIT, { prepare: (s) => s.repository({ a: "1" }) });
works("git commits in a linked worktree", COMMIT, {
  prepare(s) {
    s.repository({ a: "1" });
    s.git("worktree", "add", "-q", s.cwd = s.path("../linked"));
  },
});
works("git commits in a submodule", COMMIT, {
  prepare(s) {
    s.repository({ a: "1" });
    s.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", s.project, "part");
    s.cwd = s.path("part");
  },
});
works(
  "python has terminals and shared memory",
  python(
    'import os, multiprocessing; multiprocessing.Lock(); m, s = os.openpty(); os.write(s, b"ok"); print(os.read(m, 2).decode())',
  ),
  { programs: ["python3"] },
);
works(
  "a server can listen and be reached",
  python('from socket import *; s = create_server(("127.0.0.1", 0)); create_connection(s.getsockname()); print("ok")'),
  { programs: ["python3"] },
);
works("cc builds", "cc main.c; ./a.out", {
  programs: ["cc"],
  files: { "main.c": '#include <stdio.h>\nint main() { puts("ok"); }' },
});
works(
  "npm packs, installs and runs with no network",
  "cd dep; npm pack -s; cd ..; npm i -s --offline ./dep/*.tgz; npm -s test",
  {
    programs: ["npm"],
    setting: { network: "deny" },
    files: {
      "package.json": JSON.stringify({ scripts: { test: "node -p 'require(\"dep\")'" } }),
      "dep/package.json": JSON.stringify({ name: "dep", version: "1.0.0" }),
      "dep/index.js": 'module.exports = "ok"',
    },
  },
);
works("go builds into its cache", 'go build; test -n "$(ls "$(go env GOCACHE)")"; echo ok', {
  programs: ["go"],
  files: { "go.mod": "module example\n", "example.go": "package example\nfunc One() int { return 1 }" },
});
works("cargo builds", "cargo run -q --offline", {
  programs: ["cargo"],
  files: {
    "Cargo.toml": '[package]\nname = "example"\nversion = "0.1.0"\nedition = "2021"',
    "src/main.rs": 'fn main() { println!("ok"); }',
  },
  // rustup's stand-ins look for the compiler in the home. It is only read.
  prepare: (s) => s.env.RUSTUP_HOME = Deno.env.get("RUSTUP_HOME") ?? join(Deno.env.get("HOME")!, ".rustup"),
});
