import assert from "node:assert/strict";
import { resolve } from "node:path";
import { type Tier, TIERS } from "../../src/protocol/choices.ts";
import { hiddenFromSearch, judge } from "../../src/safety/judge.ts";
import type { Access } from "../../src/safety/policy.ts";
import { HOME, policyOf, ROOT, type World } from "./support.ts";

/** Judges a call written as `tool argument`, and returns the outcome, or the part of the floor that refused. */
async function decide(call: string, tier: Tier, world: World = {}): Promise<string> {
  const [tool = "", argument] = call.split(" ");
  const access: Access = argument === undefined
    ? tool.startsWith("mcp__") ? { kind: "mcp", tool } : { kind: "none" }
    : tool === "fetch"
    ? { kind: "network", url: argument }
    : {
      kind: /write|edit/.test(tool) ? "write" : "read",
      path: resolve(world.root ?? ROOT, argument.replace("~", HOME)),
    };
  const { outcome, rule } = await judge(tool, access, policyOf(tier, world));
  return rule.startsWith("floor:") ? rule.slice("floor:".length) : outcome;
}

async function assertCalls(tier: Tier, world: World, expected: Record<string, string>): Promise<void> {
  const found: Record<string, string> = {};
  for (const call of Object.keys(expected)) found[call] = await decide(call, tier, world);
  assert.deepEqual(found, expected);
}

Deno.test("tiers and the jail", async () => {
  const outcomes = {
    "todo": "allow allow allow",
    "read .env": "allow allow allow",
    "read .git/config": "allow allow allow",
    "write .npmrc": "ask allow allow",
    "write .github/.gitignore": "ask allow allow",
    "write .git/hooks/pre-commit": "ask ask allow",
    "edit deep/.Claude/settings.json": "ask ask allow",
    "write .kolk/settings.json": "ask ask allow",
    "write sub/.MCP.json": "ask ask allow",
    "write ../app-two/a": "ask ask allow",
    "write /var/tmp/a": "ask ask allow",
    "write /dev/null": "ask ask allow",
    "read /usr/include/stdio.h": "ask ask allow",
    "read ~/.ssh/id_rsa.pub": "ask ask allow",
    "read ~/.kolk/settings.json": "ask ask allow",
    "fetch https://example.com": "ask ask allow",
    "fetch http://localhost:3000": "ask ask allow",
  };
  for (const [call, expected] of Object.entries(outcomes)) {
    assert.equal((await Promise.all(TIERS.map((tier) => decide(call, tier)))).join(" "), expected, call);
  }
});

Deno.test("no tier and no rule lifts the floor", async () => {
  const world = { rules: ["allow read(/**)", "allow write(/**)", "allow fetch"], ownFiles: [`${ROOT}/data/kolk.db`] };
  for (const tier of TIERS) {
    await assertCalls(tier, world, {
      "read ~/.ssh/id_ed25519": "credentials",
      "write ~/.ssh/config": "credentials",
      "grep ~/.aws": "credentials",
      "read ~/.config/gh/hosts.yml": "credentials",
      "read ~/library/keychains/login.keychain-db": "credentials",
      "read ~/.kolk/credentials.json": "credentials",
      "read /root/.netrc": "credentials",
      "read /etc/shadow": "credentials",
      "read /proc/7/task/8/environ": "credentials",
      "fetch http://169.254.169.254/": "credentials",
      "fetch http://2852039166/": "credentials",
      "fetch http://[::ffff:169.254.169.254]/": "credentials",
      "fetch http://Metadata.Google.Internal./": "credentials",
      "write /etc/hosts": "system",
      "write /usr/local/bin/x": "system",
      "edit ~/.kolk/settings.json": "settings",
      "write data/kolk.db": "settings",
      "write data/kolk.db-wal": "settings",
    });
  }
});

Deno.test("where the project lies", async () => {
  for (const root of ["/usr/src/app", "/opt/app", "/var/www", `${HOME}/.kolk/worktrees/x`]) {
    await assertCalls("auto-approve", { root }, { "write a": "allow", "write /usr/src/b": "system" });
  }
  await assertCalls("full-auto", { root: "/" }, {
    "write etc/x": "system",
    "write usr/x": "system",
    "write app/x": "allow",
  });
  await assertCalls("full-auto", { root: "/etc" }, { "write hosts": "system" });
  await assertCalls("full-auto", { root: `${HOME}/.kolk` }, { "write settings.json": "settings" });
  await assertCalls("full-auto", { kolkHome: `${HOME}/code` }, { "write a": "allow", "write ../a": "settings" });
  await assertCalls("full-auto", { root: HOME }, { "read .npmrc": "credentials", "write .kolk/x": "settings" });
});

Deno.test("credentials stay protected behind links", async () => {
  const links = {
    [`${HOME}/.ssh`]: `${ROOT}/private_ssh`,
    [`${HOME}/.aws/credentials`]: `${ROOT}/cloud/credentials`,
    [`${HOME}/.gnupg`]: "/mnt/vault",
  };
  await assertCalls("full-auto", { links }, {
    "read private_ssh/work": "credentials",
    "read cloud/credentials": "credentials",
    "read /mnt/vault/key": "credentials",
    "read src/ssh/client.ts": "allow",
  });
});

Deno.test("path rules", async () => {
  const rules = [
    ...["deny read(secrets/**)", "allow read(secrets/README)", "deny read(**/*.{pem,key})", "deny grep(logs)"],
    ...["allow read(~/notes/**)", "allow edit(src/*.ts)", "allow write(app/[id]/**)", "allow write(.claude/**)"],
    ...["allow write(docs/)", "allow write(out/**)", "deny read(vault/**)"],
  ];
  const links = { [`${ROOT}/out`]: "/data/out", [`${ROOT}/vault`]: "/data/vault" };
  await assertCalls("ask", { rules, links }, {
    "read secrets/.a/b": "deny",
    "list Secrets": "deny",
    "read secrets/README": "allow",
    "read a/b/.c.key": "deny",
    "read /data/vault/a": "deny",
    "grep logs/a": "deny",
    "read logs/a": "allow",
    "glob ~/notes": "allow",
    "write src/a.ts": "allow",
    "write src/deep/a.ts": "ask",
    "write app/[id]/page.tsx": "allow",
    "edit docs/a/b.md": "allow",
    "edit docs/.git/config": "ask",
    "write .claude/settings.json": "allow",
    "write /data/out/a": "ask",
  });
  await assertCalls("ask", { rules: ["allow write"] }, { "edit a": "allow", "edit ../a": "ask", "edit .git/x": "ask" });
  await assertCalls("full-auto", { rules: ["deny edit"] }, { "write a": "deny", "write /tmp/a": "deny" });
});

Deno.test("rules for fetch and for other tools", async () => {
  const rules = ["allow fetch(*.example.com)", "allow fetch(https://a.test/docs/*)", "deny memory", "deny mcp(gh__*)"];
  await assertCalls("ask", { rules }, {
    "fetch https://WWW.example.com:8443/a": "allow",
    "fetch https://b.test/.example.com": "ask",
    "fetch https://www.example.com@b.test/": "ask",
    "fetch https://a.test/docs/a?b": "allow",
    "fetch https://a.test/docs/../admin": "ask",
    "fetch http://a.test/docs/a": "ask",
    "memory": "deny",
    "mcp__gh__merge": "deny",
    "ask": "allow",
  });
});

Deno.test("a search leaves out credentials and what may not be read", () => {
  const policy = policyOf("full-auto", { rules: ["deny read(secrets/**)", "deny grep(logs)", "deny write(src/**)"] });
  const hidden = [`${HOME}/.ssh/work`, `${HOME}/.docker/config.json`, "/etc/shadow", `${ROOT}/secrets/a`];
  const shown = [`${ROOT}/.env`, `${ROOT}/src/a.ts`, `${ROOT}/logs/a`, `${HOME}/.ssh/id_rsa.pub`];
  assert.deepEqual([...hidden, ...shown].filter(hiddenFromSearch(policy, () => [])), hidden);
  assert.ok(hiddenFromSearch(policy, () => [], "grep")(`${ROOT}/logs/a`));
});

Deno.test("an ordinary read in the project asks nothing of the file system", async () => {
  const policy = policyOf("ask", { realPath: (path) => assert.fail(`resolved ${path}`) });
  assert.equal((await judge("read", { kind: "read", path: `${ROOT}/src/a.ts` }, policy)).outcome, "allow");
  assert.equal(hiddenFromSearch(policy, () => [])(`${ROOT}/src/a.ts`), false);
});
