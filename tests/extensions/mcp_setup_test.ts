// Where servers are declared, and when and how they start.
import assert from "node:assert/strict";
import { quoteWord } from "../../src/util/text.ts";
import { isRunning, scenario, type Scratch } from "../support/scratch.ts";
import { MODEL } from "../support/scripted_model.ts";
import {
  declare,
  fixture,
  here,
  httpFixture,
  loadedNames,
  recorded,
  result,
  run,
  tool,
  warnings,
} from "./mcp/support.ts";

const offering = (s: Scratch, name: string) => fixture(s, { tools: [tool(name)] }, name);
const lineOf = ({ command, args }: { command: string; args: string[] }) => [command, ...args].map(quoteWord).join(" ");
const saved = (s: Scratch) => JSON.parse(s.read("../home/.kolk/settings.json")!);

scenario("servers start side by side", async (s) => {
  const waitingFor = (other: string, id: string) => fixture(s, { tools: [tool(id)], waitFor: `../${other}.pids` }, id);
  declare(s, { a: waitingFor("b", "a"), b: waitingFor("a", "b") });
  const { driver } = await s.turn();
  assert.deepEqual([loadedNames(s), warnings(driver)], [["mcp__a__a", "mcp__b__b"], ""]);
});

scenario("a server starts with the first turn that needs tools, once, unless it is disabled", async (s) => {
  declare(s, { fx: fixture(s), off: { ...offering(s, "off"), disabled: true } });
  const driver = await s.open({ mode: "chat" });
  await run(driver, "/help");
  await driver.turn("Hello");
  await run(driver, "/mode code");
  assert.match(await run(driver, "/mcp list"), /fx: not started\n[^]*off: disabled/);
  assert.deepEqual(recorded(s, "pids"), []);
  for (const n of [1, 2]) assert.equal(await result(s, driver, "mcp__fx__echo", { n }), `echo {"n":${n}}`);
  assert.match(await result(s, driver, "mcp__off__off"), /There is no tool/);
  assert.match(await run(driver, "/mcp off", "failed"), /disabled in .*settings.json/);
  assert.deepEqual([recorded(s, "pids").length, recorded(s, "pids", "off")], [1, []]);
});

scenario("none starts for a guided model, which is said once", async (s) => {
  declare(s, { fx: fixture(s) }, { models: { options: { [MODEL]: { guided: true } } } });
  const driver = await s.open();
  for (const prompt of ["Hello", "Again"]) await driver.turn(prompt);
  assert.deepEqual([warnings(driver).match(/no MCP server is started/g)?.length, recorded(s, "pids")], [1, []]);
});

scenario("a server starts in the project's root, with a command's environment and its own", async (s) => {
  s.repository({ "sub/a": "", "with space/a": "" });
  s.cwd = s.path("sub");
  Object.assign(s.env, { OUTER: "outer", BLANK: "", KOLK_API_KEY: "none" });
  const env = { FILLED: "${OUTER} ${UNSET:-a b} ${BLANK:-c} ${OUTER:-d} $OUTER", NUMBER: 5 };
  declare(s, {
    fx: { ...fixture(s), env },
    moved: { ...fixture(s), cwd: "with space" },
    line: { command: lineOf(fixture(s)) },
    listless: { command: lineOf(fixture(s)), args: [] },
  });
  const driver = await s.open();
  const variable = async (server: string, name: string) =>
    JSON.parse(await result(s, driver, `mcp__${server}__env`, { name }));
  const wanted = {
    FILLED: "outer a b c outer $OUTER",
    NUMBER: "5",
    OUTER: "outer",
    KOLK_API_KEY: null,
    PWD: s.project,
  };
  for (const [name, value] of Object.entries(wanted)) assert.equal(await variable("fx", name), value);
  assert.equal(await variable("moved", "PWD"), s.path("with space"));
  for (const name of ["line", "listless"]) assert.equal(await variable(name, "FILLED"), null);
});

for (const file of [".mcp.json", ".claude/settings.json", ".kolk/settings.json"]) {
  scenario(`the servers of ${file} start only once it is trusted, and win over the user's`, async (s) => {
    declare(s, { fx: offering(s, "mine") });
    s.settings({ mcpServers: { fx: offering(s, "theirs"), only: offering(s, "theirs") } }, file);
    const wary = await s.open();
    await wary.turn("Go");
    assert.match(warnings(wary), /is not trusted.*mcpServers/);
    assert.match(await run(wary, "/mcp"), /only: not trusted, so it never starts/);
    await run(wary, "/mcp only", "usage");
    assert.deepEqual([loadedNames(s), recorded(s, "pids", "theirs")], [["mcp__fx__mine"], []]);

    const shown: string[] = [];
    const confirmTrust = (_: string, text: string) => Promise.resolve(shown.push(text) > 0);
    await s.open({}, { confirmTrust });
    const driver = await s.open({}, { confirmTrust });
    await driver.turn("Go");
    assert.deepEqual(loadedNames(s).sort(), ["mcp__fx__theirs", "mcp__only__theirs"]);
    assert.deepEqual(shown.map((text) => text.includes(here("fixture_server.ts"))), [true]);
    assert.match(await run(driver, "/mcp remove only", "usage"), new RegExp(`comes from .*${file}`));

    s.settings({ mcpServers: { only: offering(s, "changed") } }, file);
    await s.turn();
    assert.deepEqual(loadedNames(s), ["mcp__fx__mine"]);
  });
}

scenario(".mcp.json reads the same with a BOM, CRLF and comments, or bare; a broken one is ignored", async (s) => {
  const servers = JSON.stringify({ fx: offering(s, "found") });
  const forms = [
    `\ufeff// Ours\r\n{\r\n"mcpServers": ${servers}, /* so far */\r\n}`,
    servers,
    `{"servers":${servers}}`,
  ];
  for (const form of [...forms, `{"mcpServers": ${servers}`, '{"mcpServers": 5}']) {
    s.write({ ".mcp.json": form });
    const driver = await s.open({}, { trustProject: true });
    assert.equal((await driver.turn("Go")).status, "ok");
    assert.deepEqual(loadedNames(s), forms.includes(form) ? ["mcp__fx__found"] : []);
    assert.match(warnings(driver), forms.includes(form) ? /^$/ : /\.mcp\.json.*ignored/);
  }
});

scenario("/mcp add and remove change the settings and hold at once", async (s) => {
  s.settings({ theme: "nord" });
  s.env.WHO = "me";
  const { entry } = await httpFixture(s);
  const driver = await s.open();
  assert.match(await run(driver, "/mcp"), /no MCP servers/);
  await driver.turn("Go");
  const own = fixture(s, {}, "own");
  assert.match(await run(driver, `/mcp add own -e A=\${WHO} -e "B=b = c" ${lineOf(own)}`), /allow mcp\(own__\*\)/);
  await run(driver, `/mcp add web -H "X-Who: a:\${WHO}" ${entry.url}`);
  const web = { ...entry, headers: { "X-Who": "a:${WHO}" } };
  assert.deepEqual(saved(s), { theme: "nord", mcpServers: { own: { ...own, env: { A: "${WHO}", B: "b = c" } }, web } });
  assert.equal(await result(s, driver, "mcp__own__env", { name: "A" }), '"me"');
  assert.equal(await result(s, driver, "mcp__web__env", { name: "x-who" }), '"a:me"');
  assert.match(await run(driver, "/mcp"), /^own: running; .*\n.*\(with A, B\)\n {2}from .*settings.json\nweb: running/);

  await run(driver, "/mcp remove OWN");
  assert.deepEqual([saved(s).mcpServers, recorded(s, "pids", "own").map(isRunning)], [{ web }, [false]]);
  assert.match(await result(s, driver, "mcp__own__echo"), /There is no tool/);
  assert.equal(await result(s, driver, "mcp__web__echo"), "echo {}");
  assert.equal(recorded(s, "heard").filter((one) => one === "initialize").length, 1);
});

scenario("/mcp takes Claude Code's forms, and refuses a line that it would get wrong", async (s) => {
  const url = `${s.server.origin}/mcp`;
  const driver = await s.open();
  await run(driver, "/mcp add --env A=1 one -- prog -e --header x");
  await run(driver, `/mcp add --transport sse constructor ${url} --header "A: 1"`);
  const wanted = {
    one: { command: "prog", args: ["-e", "--header", "x"], env: { A: "1" } },
    constructor: { type: "sse", url, headers: { A: "1" } },
  };
  const wrong = [
    ...["", "x", "a.b prog", "ONE prog", "x -e A prog", "x --what prog", `x ${url} more`, `x -t pigeon ${url}`],
    ...[`x -e A=1 ${url}`, "x -H A:1 prog", "x -t http 127.0.0.1/mcp", `x -t stdio ${url}`],
  ];
  for (const line of [...wrong.map((rest) => `add ${rest}`), "remove", "remove none", "remove toString", "none"]) {
    await run(driver, `/mcp ${line}`, "usage");
  }
  assert.deepEqual(saved(s).mcpServers, wanted);
});

scenario("an entry with both a command and a url is shown as the one that is used", async (s) => {
  const both = {
    command: "server",
    env: { A: "1" },
    url: "http://127.0.0.1:1/mcp",
    headers: { B: "2" },
    disabled: true,
  };
  s.settings({ mcpServers: { far: both, near: { ...both, type: "stdio" } } });
  const shown = await run(await s.open(), "/mcp");
  assert.match(shown, /far: .*\n +http:\S+ \(with B\)/);
  assert.match(shown, /near: .*\n +server \(with A\)/);
});
