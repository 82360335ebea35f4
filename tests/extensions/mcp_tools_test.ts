// How a server's tools are listed, named and offered to the model.
import assert from "node:assert/strict";
import { assertAppendOnly, scenario, type Scratch, until } from "../support/scratch.ts";
import { fail } from "../support/scripted_model.ts";
import {
  declare,
  fixture,
  loaded,
  loadedNames,
  notices,
  recorded,
  result,
  run,
  tool,
  warnings,
} from "./mcp/support.ts";

const STRING = { type: "string" };
const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
const many = (length: number) =>
  Array.from({ length }, (_, n) => tool(`t${n}`, object({ n: { type: "integer" } }), `Does job${n}x. `.repeat(20)));

/** What the model is sent for a tool with this schema. */
async function sentFor(s: Scratch, schema: object) {
  s.serve([], { window: 1_000_000 });
  declare(s, { fx: fixture(s, { tools: [tool("one", schema)] }) });
  await s.turn();
  return loaded(s)[0]!.parameters;
}

for (const endless of [undefined, "same", "new"] as const) {
  scenario(`a paged list is read, past entries that are no tools (endless: ${endless})`, async (s) => {
    const tools = [tool("a"), { name: "b", description: null }, 7, { name: "" }, tool("a"), tool("c")];
    declare(s, { fx: fixture(s, { tools, pageSize: 2, endless }) });
    await s.turn();
    assert.deepEqual(loadedNames(s), ["mcp__fx__a", "mcp__fx__b", ...endless === "same" ? [] : ["mcp__fx__c"]]);
  });
}

scenario("references are resolved, and patterns and bounds become words", async (s) => {
  const $defs = {
    Root: { allOf: [ref("Base"), object({ owner: ref("Base"), list: ref("Page%3Ca~1b%3E") }, { required: ["list"] })] },
    Base: object({ id: { type: "string", pattern: "^\\d+$", maxLength: 9999 } }, { required: ["id"] }),
    "Page<a/b>": { type: "array", items: ref("Gone") },
  };
  const id = { type: "string", description: '(maxLength 9999, pattern "^\\\\d+$")' };
  const sent = await sentFor(s, { ...ref("Root"), $defs });
  assert.deepEqual(sent.required.sort(), ["id", "list"]);
  assert.deepEqual(sent.properties, {
    id,
    owner: object({ id }, { required: ["id"] }),
    list: { type: "array", items: {} },
  });
});

scenario("a schema that holds itself is cut, and every list keeps its items", async (s) => {
  const schema = object({ name: STRING, children: { type: "array", items: { $ref: "#" } }, loop: ref("Loop") });
  const sent = await sentFor(s, { ...schema, $defs: { Loop: ref("Loop") } });
  assert.deepEqual(sent.properties.children.items.properties, {
    name: STRING,
    children: { type: "array", items: {} },
    loop: {},
  });
});

scenario("references that multiply lose their depth, and not the arguments after them", async (s) => {
  const level = (n: number) => object(Object.fromEntries([..."abcdefghij"].map((key) => [key, ref(`L${n + 1}`)])));
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`L${n}`, level(n)]));
  const path = { type: "string", description: "Where" };
  const sent = await sentFor(s, object({ tree: ref("L0"), path }, { $defs }));
  assert.deepEqual([sent.properties.path, sent.properties.tree.properties.j.type], [path, "object"]);
  assert.ok(JSON.stringify(sent).length < 20_000);
});

scenario("alternatives at the top become one object that allows each", async (s) => {
  const oneOf = ["get", "put"].map((verb) => object({ verb: { const: verb }, id: STRING, [verb]: STRING }));
  assert.deepEqual(
    await sentFor(s, { oneOf }),
    object({ verb: { anyOf: [{ enum: ["get"] }, { enum: ["put"] }] }, id: STRING, get: STRING, put: STRING }),
  );
});

scenario("odd names of tools become distinct ones that a model's server takes", async (s) => {
  const odd = ["a.b", "a_b", "a b", "A_B", "café", "搜索", "查找", "x__y", `${"l".repeat(70)}1`, `${"l".repeat(70)}2`];
  declare(s, { "my server.v2": fixture(s, { tools: odd.map((name) => tool(name)) }) });
  const driver = await s.open();
  await driver.turn("Go");
  const names = loadedNames(s);
  assert.equal(new Set(names.map((name) => name.toLowerCase())).size, odd.length);
  for (const [index, name] of names.entries()) {
    assert.match(name, /^(?=mcp__my_server_v2__)[\w-]{1,64}$/);
    assert.equal(await result(s, driver, name), `${odd[index]} {}`);
  }
});

scenario("servers whose names look alike each keep their tools", async (s) => {
  const odd = ["a.b", "a_b", "a__b", "文件", "s".repeat(80)];
  declare(s, Object.fromEntries(odd.map((name, n) => [name, fixture(s, { tools: [tool(`t${n}`)] })])));
  await s.turn();
  const names = loadedNames(s);
  assert.equal(new Set(names.map((name) => name.split("__")[1])).size, odd.length);
  assert.ok(names.includes("mcp__a_b__t1"));
  for (const name of names) assert.match(name, /^(?=.{1,64}$)mcp__[\w-]+__t\d$/);
});

scenario("schemas take 5% of the window, small servers first; the rest are named and reached by use", async (s) => {
  s.serve([], { window: 16384 });
  declare(s, { big: fixture(s, { tools: many(40) }), small: fixture(s, { tools: many(2) }) });
  const driver = await s.open();
  await driver.turn("Go");
  const [names, rest] = [loadedNames(s), 42 - loaded(s).length];
  assert.deepEqual(names.slice(0, 3), ["mcp__small__t0", "mcp__small__t1", "mcp__big__t0"]);
  const rows = `${await run(driver, "/mcp big")}\n${await run(driver, "/mcp small")}`;
  const cost = (how: string) =>
    [...rows.matchAll(new RegExp(`(\\d+) \\| ${how}`, "g"))].reduce((sum, [, tokens]) => sum + Number(tokens), 0);
  assert.ok(cost("loaded") > 0.04 * 16384 && cost("loaded") <= 0.05 * 16384 + names.length / 2, rows);
  const [, named, tokens] = /mcp__big__<name> \((\d+) tools, (\d+) tokens\): t\d+, .*t39/.exec(
    s.server.messages[0].content,
  )!;
  assert.deepEqual([Number(named), Math.abs(Number(tokens) - cost("through use")) < rest], [rest, true]);
  assert.match(notices(driver), new RegExp(`^MCP big: ${40 - rest} of 40 tools are included .* ${tokens} tokens.$`));
  assert.match(await run(driver, "/mcp"), new RegExp(`${rest} reached through use \\(${tokens} tokens\\)`));

  assert.match(await result(s, driver, "use", { query: "job39x" }), /^mcp__big__t39\{n\?\}: Does job39x[^\n]*$/);
  assert.match(await result(s, driver, "use", { name: "mcp__big__t39" }), /args: .*"n":\{"type":"integer"\}/);
  assert.equal(await result(s, driver, "use", { name: "mcp__big__t39", args: { n: "1" } }), 't39 {"n":1}');
  for (const name of ["mcp__big__t38", "big__t38", "t38"]) assert.equal(await result(s, driver, name), "t38 {}");
  assert.match(await result(s, driver, "t1"), /There is no tool t1/);
  assertAppendOnly(s.server);
});

scenario("a thousand tools do not fill a small window with their names", async (s) => {
  s.serve([], { window: 8192 });
  declare(s, { fx: fixture(s, { tools: Array.from({ length: 1000 }, (_, n) => tool(`tool_number_${n}`)) }) });
  const driver = await s.open();
  assert.match(await result(s, driver, "use", { query: "999" }), /^mcp__fx__tool_number_999\{\}/);
  assert.match(s.server.messages[0].content, /tokens\): .{1,1500}, and \d+ more, which a query finds/);
});

scenario("a changed list is followed, though the request's tools stay", async (s) => {
  declare(s, { fx: fixture(s) });
  const driver = await s.open();
  await result(s, driver, "mcp__fx__grow");
  await until("the new list", async () => (await run(driver, "/mcp fx")).includes("grown"));
  assert.equal(await result(s, driver, "mcp__fx__grown"), "grown {}");
  assert.match(await result(s, driver, "mcp__fx__echo"), /There is no tool/);
  assertAppendOnly(s.server);
});

for (const wire of ["openai", "ollama"] as const) {
  scenario(`requests only grow, over a new server and a resume with other tools (${wire})`, async (s) => {
    s.serve([], { wire });
    declare(s, { fx: fixture(s) });
    const first = await s.open();
    assert.equal(await result(s, first, "mcp__fx__echo"), "echo {}");
    await first.session.close();
    declare(s, { more: fixture(s, { tools: [tool("extra")] }), fx: fixture(s, { tools: [tool("b"), tool("echo")] }) });
    for (const n of [1, 2]) {
      const driver = await s.open({ resume: "latest" });
      assert.equal(await result(s, driver, "more__extra", { n }), `extra {"n":${n}}`);
      await driver.session.close();
    }
    assert.equal(JSON.stringify(s.server.messages).split("mcp__more__<name> (1 tool").length, 2);
    assertAppendOnly(s.server);
  });
}

for (const isNamed of [true, false]) {
  scenario(`schemas that the model's server refuses are left to use (it names them: ${isNamed})`, async (s) => {
    s.serve(({ body }) => {
      const bad = JSON.stringify(body.tools).match(/mcp__fx__bad\d/)?.[0];
      return bad
        ? fail(400, { message: isNamed ? `Invalid schema for '${bad}'` : "Failed to parse grammar" })
        : undefined;
    });
    declare(s, { fx: fixture(s, { tools: ["bad1", "good", "bad2"].map((name) => tool(name)) }) });
    const driver = await s.open();
    assert.equal((await driver.turn("Go")).status, "ok");
    assert.deepEqual(loadedNames(s), isNamed ? ["mcp__fx__good"] : []);
    for (const told of [warnings(driver) + notices(driver), s.server.messages[0].content]) {
      assert.match(told, /use.*mcp__fx__bad1.*mcp__fx__bad2/);
    }
    s.server.requests.length = 0;
    assert.equal(await result(s, driver, "use", { name: "mcp__fx__bad1", args: {} }), "bad1 {}");
    assertAppendOnly(s.server);
    assert.equal(recorded(s, "pids").length, 1);
  });
}

scenario("the one schema that a server refuses without naming it is found, and the others stay", async (s) => {
  s.serve(({ body }) =>
    /mcp__fx__bad/.test(JSON.stringify(body.tools)) ? fail(400, "Failed to parse grammar") : undefined
  );
  declare(s, { fx: fixture(s, { tools: ["a", "bad", "c"].map((name) => tool(name)) }) });
  const driver = await s.open();
  assert.equal((await driver.turn("Go")).status, "ok");
  assert.deepEqual(loadedNames(s), ["mcp__fx__a", "mcp__fx__c"]);
  assert.match(warnings(driver) + notices(driver), /'use': mcp__fx__bad\./);
});
