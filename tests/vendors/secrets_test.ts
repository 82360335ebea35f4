import assert from "node:assert/strict";
import { maskFor, SECRET } from "../../src/safety/secrets/masks.ts";
import { noise } from "../support/fake_secrets.ts";
import { AUTO, scenario, type Scratch } from "../support/scratch.ts";
import { claudeSays, codexSays, StandIn } from "./support.ts";

type Call = [tool: string, input: Record<string, unknown>];

const PASSWORD = noise(20, 5);
const bash = (command: string): Call => ["Bash", { command }];

function project(s: Scratch) {
  s.repository({
    ".gitignore": ".env*\n*.key\n",
    "app.py": "DB_PASSWORD\n",
    ".npmrc": "engine-strict=true\n",
    "ca.pem": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
  });
  s.write({ ".env": `DB_PASSWORD=${PASSWORD}\n`, ".env.example": "A=b\n", "api/master.key": noise(32, 6) });
  s.write({ "../other/.env": `A=${PASSWORD}\n`, "../vault/vars": `TOKEN=${noise(20, 7)}\n` });
  Deno.symlinkSync(s.path(".env"), s.path("config"));
  Deno.symlinkSync(s.path("../vault/vars"), s.path("api/.env.local"));
}

/** Gives the calls that claude was let make. */
async function admitted(s: Scratch, calls: Call[], ...flags: string[]) {
  const log = s.path("../admitted");
  s.write({ [log]: "", "../home/claude.log": "" });
  const steps = calls.map(([tool, input], index) => ({ tool, input, run: `echo ${index} >> ${log}` }));
  const claude = new StandIn(s, "claude", { turns: [[...steps, ...claudeSays("Done")]] });
  const { code, stderr } = await s.kolk("-m", claude.model, ...flags, "-p", "Go");
  return { code, stderr, ran: s.read(log)!.split("\n").filter(Boolean).map((index) => calls[Number(index)]) };
}

const SHOWING: Call[] = [
  ...[".env", "config", "api/.env.local", "api/../api/master.key"].map((file_path): Call => ["Read", { file_path }]),
  ["Edit", { file_path: ".env", old_string: "DB", new_string: "db" }],
  ["Grep", { pattern: "x", path: ".env" }],
  ["Grep", { pattern: "db_pass", output_mode: "content" }],
  ["Grep", { pattern: "[[:alpha:]]", path: "api", glob: "*.{py,key}" }],
  ["Grep", { pattern: "PASSWORD", glob: "!.env *" }],
  ...["cat .env", "cat .e*", "head < config", "cd api && base64 master.key", "grep -r PASSWORD .", "cp .env x"]
    .map(bash),
  ...["cat ../other/.env", ". ./.env; env", `python3 -c "print(open('.env').read())"`, "find . -type f -exec cat {} +"]
    .map(bash),
];

const HARMLESS: Call[] = [
  ...["app.py", ".env.example", ".npmrc", "ca.pem"].map((file_path): Call => ["Read", { file_path }]),
  ["Glob", { pattern: "**/.env*" }],
  ["Grep", { pattern: "def main" }],
  ["Grep", { pattern: "DB_PASSWORD", glob: "!.env" }],
  ["Grep", { pattern: "DB_PASSWORD", glob: "**/*.py" }],
  ["Grep", { pattern: "DB_PASSWORD", type: "py" }],
  ...["ls -la .env", "git diff", "cp .env.example .env.test", "grep -r --include='*.py' PASSWORD .", "npm test"]
    .map(bash),
];

scenario("claude reads no secret file unasked, by any tool and at any tier, and does all else", async (s) => {
  project(s);
  const all = [...SHOWING, ...HARMLESS];
  const free = await admitted(s, all, ...AUTO);
  assert.deepEqual([free.ran, free.code], [HARMLESS, 0]);
  const asking = await admitted(s, all, "--allow", "bash", "--allow", "read(**)", "--allow", "write(**)");
  assert.deepEqual([asking.ran, asking.code], [HARMLESS, 4]);
});

scenario("a yes, or a rule that spells the file out, lets claude read it and no other", async (s) => {
  project(s);
  const calls: Call[] = [["Read", { file_path: ".env" }], bash("cat .env"), ["Read", { file_path: "api/master.key" }]];
  assert.deepEqual((await admitted(s, calls, ...AUTO, "--allow", "read(.env)")).ran, calls.slice(0, 2));

  s.write({ "../home/claude.log": "" });
  const read = { tool: "Read", input: { file_path: ".env" }, run: "touch ../read" };
  const driver = await new StandIn(s, "claude", { turns: [[read, ...claudeSays("Done")]] }).open({
    attended: true,
    tier: "ask",
  });
  const turn = driver.turn("Go");
  const { id, reason } = await driver.next("permission.requested");
  assert.match(reason, /would show the secrets in \.env to the vendor's model/);
  await driver.session.send({ type: "permission.resolve", data: { id, decision: "allow" } });
  assert.deepEqual([(await turn).status, s.read("../read")], ["ok", ""]);
});

scenario("claude cannot write a mask back in place of a value", async (s) => {
  project(s);
  const mask = maskFor(SECRET);
  const calls: Call[] = [["Write", { file_path: "b.py", content: `x = "${mask}"` }], bash(`echo '${mask}' > b.py`)];
  assert.deepEqual((await admitted(s, calls, ...AUTO)).ran, []);
});

scenario("codex's sandbox is told to deny the secret files, at every tier", async (s) => {
  project(s);
  s.write({ "../home/.ssh/id_ed25519": noise(64, 8), "tests/certs/server.key": noise(64, 9) });
  const codex = new StandIn(s, "codex", { turns: Array(4).fill(codexSays("Hi")) });
  const opened = ["read(.env*)", "read(api/.env*)", "read(api/*.key)"].flatMap((rule) => ["--allow", rule]);
  for (const flags of [[], ["-P", "auto-approve"], AUTO, [...AUTO, ...opened]]) {
    const { stderr } = await s.kolk("-m", codex.model, ...flags, "-p", "Go");
    assert.equal(/codex and its commands cannot read .*\.env/.test(stderr), !flags.includes("--allow"), stderr);
  }
  const denied = codex.runs.map(({ line }) => line.match(/[^/"]+(?="="deny")/g)?.sort());
  const all = [".env", "id_ed25519", "master.key", "vars"];
  assert.deepEqual(denied, [all, all, [".env", "master.key", "vars"], undefined]);
  const sandboxes = codex.runs.map(({ line }) => /-s \S+|:read-only|:workspace/.exec(line)?.[0]);
  assert.deepEqual(sandboxes, [":read-only", ":workspace", ":workspace", "-s danger-full-access"]);
});
