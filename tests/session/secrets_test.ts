// Each way into a request, a log or the database, with secrets that only their file gives away.
import assert from "node:assert/strict";
import { leakIn, MASK, noise, TOKEN } from "../support/fake_secrets.ts";
import { KOLK, scenario, type Scratch } from "../support/scratch.ts";
import { call, say } from "../support/scripted_model.ts";

const [MAIL, NESTED, HOME, FRESH] = [noise(18, 21), noise(18, 22), noise(18, 23), noise(18, 24)];

function project(s: Scratch) {
  s.repository({ ".gitignore": ".env\n", "app.js": "listen(3000, 'development', true);\n" });
  s.write({
    ".env": `MAILGUN=${MAIL}\nPORT=3000\nNODE_ENV=development\nDEBUG=true\n`,
    "packages/api/.env": `UPSTREAM=${NESTED}\n`,
    "../home/.pgpass": `db:5432:app:app:${HOME}\n`,
  });
}

function assertNoLeak(s: Scratch, ...more: string[]) {
  const logs = [...Deno.readDirSync(`${s.kolkHome}/logs`)].map(({ name }) => `logs/${name}`);
  const stored = ["kolk.db", "kolk.db-wal", ...logs].map((name) => s.read(`${s.kolkHome}/${name}`));
  assert.ok(s.server.requests.length);
  const sent = JSON.stringify(s.server.requests.map(({ body }) => body));
  assert.equal(leakIn([sent, ...stored].join(), MAIL, NESTED, HOME, TOKEN, ...more), undefined);
}

scenario("a script's output has no value of a file that no tool has read, however deep or new", async (s) => {
  project(s);
  for (let index = 0; index < 300; index++) Deno.mkdirSync(s.path(`folder${index}`));
  s.write({ "run.sh": `echo ${MAIL} ${NESTED} ${HOME}; echo NEW=${FRESH} > .env.local; echo ${FRESH}; cat app.js` });
  const [output] = await s.calls([["bash", { command: "sh run.sh" }]]);
  assert.equal(output, `${MASK} ${MASK} ${MASK}\n${MASK}\nlisten(3000, 'development', true);`);
  assertNoLeak(s);
});

scenario("read, grep, cat, a link and a missed edit show names and no values", async (s) => {
  project(s);
  s.write({ "shared/vars": "PIN=4821\n" });
  Deno.symlinkSync("shared/vars", s.path(".env.local"));
  const results = await s.calls([
    ["read", { path: ".env" }],
    ["grep", { pattern: "=", path: ".env" }],
    ["bash", { command: "cd packages && cat ../.env*" }],
    ["edit", { path: ".env", old: "PORT=9999\nNODE_ENV=x", new: "PORT=1" }],
    ["read", { path: ".env.local" }],
  ]);
  for (const result of results.slice(0, 4)) assert.ok(result.includes(`PORT=${MASK}`), result);
  assert.doesNotMatch(results.join(), /3000|development|4821/);
  assertNoLeak(s);
});

scenario("piped input, a mention, notes and a hook's output are masked", async (s) => {
  project(s);
  s.write({ "AGENTS.md": `Log in with ${MAIL}`, "log.txt": `sent ${HOME}` });
  s.settings({
    hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "cut -d= -f2 packages/api/.env" }] }] },
  });
  s.serve([say("Seen.")]);
  const piped = `diff --git a/.env b/.env\n-GONE=${FRESH}\n\n${TOKEN} ${NESTED}\n`;
  assert.equal((await s.spawn([...KOLK, ...s.flags, "--debug", "-p", "See @log.txt @.env"], piped).done).code, 0);
  const sent = JSON.stringify(s.server.requests[0]!.body);
  for (const text of ["GONE=", "Log in with ", "sent ", "PORT=", "user hook:\\n"]) {
    assert.ok(sent.includes(text + MASK), text);
  }
  assertNoLeak(s, FRESH);
});

scenario("the user's own command, a title and a commit draft are masked", async (s) => {
  project(s);
  s.write({ "app.js": `send("${MAIL}");\n`, ".netrc": `machine a login me password ${FRESH}\n` });
  s.git("add", "-A");
  s.serve([say("Send mail"), say("Seen.")]);
  const driver = await s.open({ interactive: true });
  for (const line of [`/shell echo ${TOKEN}; cat .env`, `/sessions rename About ${MAIL}`, "/commit"]) {
    assert.equal((await driver.command(line)).status, "ok");
  }
  await driver.turn("Look");
  assertNoLeak(s, FRESH);
});

scenario("a value that is stored in an older conversation is not sent again", async (s) => {
  s.serve([say("Noted."), say("Again.")]);
  await s.prompt(`The word is ${MAIL}`);
  s.write({ ".env": `MAILGUN=${MAIL}\n` });
  await s.prompt("Go on", "-r");
  assert.ok(JSON.stringify(s.server.requests.at(-1)!.body).includes(`The word is ${MASK}`));
  assert.equal(leakIn((await s.prompt("/sessions export json", "-r")).stdout, MAIL), undefined);
});

scenario("the model places a typed secret in a file and a command without seeing it", async (s) => {
  s.serve(({ body }) => {
    const [mask, name] = /\[(TYPED_SECRET_\d+) hidden\]/.exec(JSON.stringify(body))!;
    const steps = [
      call("write", { path: "ci.sh", content: `GH=${mask}\n` }),
      call("bash", { command: `echo "$${name}" | tee copy` }),
    ];
    return steps[s.server.requests.length - 1] ?? say("Done.");
  });
  await s.turn(`Please put the token ${TOKEN} into ci.sh`);
  assert.deepEqual([s.read("ci.sh"), s.read("copy")], [`GH=${TOKEN}\n`, `${TOKEN}\n`]);
  assertNoLeak(s);
});

scenario("the model adds and changes lines of .env, and sees what it wrote itself", async (s) => {
  project(s);
  const results = await s.calls([
    ["edit", { path: ".env", old: `PORT=${MASK}`, new: "PORT=4000" }],
    ["edit", { path: ".env", old: `DEBUG=${MASK}`, new: `DEBUG=${MASK}\nSALT=${FRESH}` }],
    ["bash", { command: "echo 'REGION=north' >> .env" }],
    ["write", { path: "seed.js", content: 'const password = "hunter2hunter2";\n' }],
    ["read", { path: "seed.js" }],
    ["read", { path: ".env" }],
  ]);
  const env = `MAILGUN=${MAIL}\nPORT=4000\nNODE_ENV=development\nDEBUG=true\nSALT=${FRESH}\nREGION=north\n`;
  assert.equal(s.read(".env"), env);
  assert.match(results[4]!, /hunter2hunter2/);
  assert.equal(
    `${results[5]!.replace(/^\d\t/gm, "")}\n`,
    env.replace(new RegExp(`${MAIL}|development|true`, "g"), MASK),
  );

  s.serve([call("read", { path: "seed.js" })]);
  await s.prompt("Look again", "-r");
  assert.match(s.server.results.at(-1)!, /hunter2hunter2/);
  assertNoLeak(s);
});

scenario("a .env that is a pipe is never opened", async (s) => {
  await s.spawn(["mkfifo", ".env"]).done;
  s.write({ "a.txt": "a" });
  assert.deepEqual(await s.calls([["read", { path: "a.txt" }]]), ["1\ta"]);
});

scenario("a secret file that is written back with its masks keeps its values", async (s) => {
  project(s);
  const content = `MAILGUN=${MASK}\nPORT=4000\nNODE_ENV=${MASK}\nNEW=1\nDEBUG=${MASK}\n`;
  await s.calls([["read", { path: ".env" }], ["write", { path: ".env", content }]]);
  assert.equal(s.read(".env"), `MAILGUN=${MAIL}\nPORT=4000\nNODE_ENV=development\nNEW=1\nDEBUG=true\n`);
});

scenario("a check's command and output are masked", async (s) => {
  project(s);
  s.settings({ check: `GH=${TOKEN} sh check.sh` });
  s.write({ "check.sh": `grep -q broken app.js || exit 0; . ./.env; echo "refused $MAILGUN"; exit 1` });
  s.serve([call("edit", { path: "app.js", old: "listen", new: "broken" }), say("Done.")]);
  await s.turn("Rename the call");
  assert.ok(JSON.stringify(s.server.requests.at(-1)!.body).includes(`refused ${MASK}`));
  assertNoLeak(s);
});

scenario("git shows no earlier value of a secret file, and other hashes stay", async (s) => {
  s.repository({ ".env": `MAILGUN=${MAIL}\n`, "api/.env": `UPSTREAM=${NESTED}\n`, "pin.sh": `COMMIT=${HOME}\n` });
  s.write({ ".env": `MAILGUN=${FRESH}\n` });
  s.git("rm", "-q", "api/.env");
  s.git("commit", "-qam", "Rotate");
  const commands = [
    "git grep = HEAD~1",
    "git show HEAD~1:api/.env | head",
    "git diff HEAD~1 --word-diff",
    "git blame HEAD~1 -- .env",
    "git log -p | grep MAILGUN",
  ];
  const results = await s.calls(commands.map((command) => ["bash", { command }]));
  for (const result of results) assert.ok(result.includes(MASK), result);
  assert.equal(leakIn(results.join(), MAIL, NESTED, FRESH), undefined);
  assert.ok(results[0]!.includes(`COMMIT=${HOME}`));
});

scenario("a secret file behind a cd, manifests, SQL and XML settings are masked", async (s) => {
  const files = {
    "db.yaml": `kind: Secret\r\nstringData:\r\n  db: ${FRESH}\r\n---\r\nkind: ConfigMap\r\ndata:\r\n  id: ${HOME}\r\n`,
    "init.sql": `CREATE USER a WITH PASSWORD '${FRESH}';\nCREATE USER b IDENTIFIED BY '${FRESH}';\n`,
    "Web.config": `<add key="ApiKey" value="${FRESH}"/>\n`,
    "a.tfstate": `{"value": "${FRESH}",\n  "type": "string",\n  "sensitive": true}\n`,
  };
  s.repository(files);
  s.write({ "../other/.env": `MAILGUN=${MAIL}\n` });
  const commands = [...Object.keys(files).map((name) => `cat ${name}`), "cd ../other && cat .env"];
  const results = await s.calls(commands.map((command) => ["bash", { command }]));
  for (const result of results) assert.ok(result.includes(MASK), result);
  assert.equal(leakIn(results.join(), MAIL, FRESH), undefined);
  assert.ok(results[0]!.includes(HOME));
});

scenario("a secret file that appears outside the project during a turn is known at once", async (s) => {
  project(s);
  s.write({
    "../home/.config/other": "",
    "login.sh": `mkdir ~/.config/gh; echo "oauth_token: ${FRESH}" > ~/.config/gh/hosts.yml; echo got ${FRESH}`,
  });
  // The pause lets the folders' times settle, so that only a change makes kolk look again.
  const results = await s.calls([["bash", { command: "sleep 0.1" }], ["bash", { command: "sh login.sh" }]]);
  assert.match(results[1]!, /got /);
  assertNoLeak(s, FRESH);
});
