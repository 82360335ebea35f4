// The floor and the rules over Windows paths. kolk's modules read the system once, so they are loaded after the change.
import assert from "node:assert/strict";
import "node:path";

Object.defineProperty(Deno, "build", { value: { ...Deno.build, os: "windows" } });
const { absolutePath, normalize } = await import("../../src/platform/paths.ts");
const { judge } = await import("../../src/safety/judge.ts");
const { parseRule } = await import("../../src/safety/rules.ts");

const raw = String.raw;
const [home, root] = ["C:/Users/me", "C:/Users/me/app"];
const env = { HOME: home, USERPROFILE: raw`C:\Users\me` };
const places = { home, root, cwd: root, kolkHome: `${home}/.kolk`, ownFiles: [], env, realPath: normalize };

async function verdict(tool: string, subject: string, tier = "full-auto", rules: string[] = []) {
  const access = tool === "bash"
    ? { kind: "command", command: subject }
    : { kind: tool, path: normalize(absolutePath(subject, places)) };
  const { outcome, rule } = await judge(tool, access, {
    tier,
    places,
    rules: rules.map((text) => parseRule(text, "user")),
  });
  return outcome === "deny" && rule.startsWith("floor") ? "floor" : outcome;
}

Deno.test("on Windows the floor knows a place by each of its spellings", async () => {
  const refused = {
    read: [raw`c:\users\ME\.ssh\id_rsa`, "/c/Users/me/.aws/credentials", raw`~\_netrc`, "/Users/other/.ssh/id_rsa"],
    write: [raw`C:\Windows\System32\drivers\etc\hosts`, "C:/Program Files/a.txt", raw`..\.kolk\settings.json`],
    bash: [
      ...["~", "/c", "/d/", "C:/", "/", "/c/Users/*", raw`'C:\Users\me'`, '"$USERPROFILE"', "..", ".GIT"]
        .map((place) => `rm -rf ${place}`),
      "cd /c/Users && rm -rf me",
      raw`cat "C:\Users\me\AppData\Roaming\GitHub CLI\hosts.yml"`,
    ],
  };
  for (const [tool, subjects] of Object.entries(refused)) {
    for (const subject of subjects) assert.equal(await verdict(tool, subject), "floor", subject);
  }
  for (const command of ["rm -rf build /tmp/x", "ls >/dev/null", "rm -rf /c/Users/me/app/dist", "rm -rf D:/old"]) {
    assert.equal(await verdict("bash", command), "allow", command);
  }
});

Deno.test("on Windows the jail and the rules take either slash and any letter case", async () => {
  assert.equal(await verdict("write", raw`c:\users\me\APP\a.ts`, "auto-approve"), "allow");
  assert.equal(await verdict("write", raw`.git\hooks\pre-commit`, "auto-approve"), "ask");
  assert.equal(await verdict("write", "D:/Users/me/app/a.ts", "auto-approve"), "ask");
  assert.equal(await verdict("read", "Secrets/a", "ask", [raw`deny read(secrets\**)`]), "deny");
  assert.equal(await verdict("read", "D:/docs/a.md", "ask", [raw`allow read(d:\Docs\*.md)`]), "allow");
  assert.equal(await verdict("read", "C:/docs/a.md", "ask", [raw`allow read(d:\Docs\*.md)`]), "ask");
});
