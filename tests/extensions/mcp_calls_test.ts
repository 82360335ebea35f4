// A call's way to a server, and its result's way to the model.
import assert from "node:assert/strict";
import { leakIn, noise } from "../support/fake_secrets.ts";
import { assertAppendOnly, scenario } from "../support/scratch.ts";
import { call, MODEL, say, shown } from "../support/scripted_model.ts";
import { count, declare, fixture, httpFixture, PNG, recorded, result, run, tool, warnings } from "./mcp/support.ts";

const text = (text: string) => ({ type: "text", text });
const image = (data = PNG, mimeType = "image/png") => ({ type: "image", mimeType, data });
const giving = (...content: object[]) => ({ result: { content } });

scenario("every kind of result reaches the model, bounded", async (s) => {
  declare(s, { fx: fixture(s) });
  const driver = await s.open();
  const cases: [object, RegExp, string?][] = [
    [{ result: { content: [text("no row")], isError: true } }, /^The tool reports an error: no row$/, "failed"],
    [{ error: { code: -32602, message: "bad day" } }, /server fx failed: .*bad day\.$/, "failed"],
    [{ result: { content: "words" } }, /server fx failed: /, "failed"],
    [giving(), /^\[No output\.\]$/],
    [{ result: { content: [], structuredContent: { a: 1 } } }, /^\{"a":1\}$/],
    [giving({ type: "resource", resource: { uri: "a://b", text: "inside" } }), /^\[a:\/\/b\]\ninside$/],
    [giving({ type: "audio", mimeType: "audio/wav", data: "AAAA" }), /^\[audio\/wav, 3 .*, left out\]$/],
  ];
  for (const [reply, told, status = "ok"] of cases) {
    assert.match(await result(s, driver, "mcp__fx__give", reply), told);
    assert.equal(driver.all("tool.finished").at(-1)!.status, status);
  }
  assert.equal(recorded(s, "pids").length, 1);

  declare(s, { fx: { ...fixture(s), env: { LONG: `first ${"word ".repeat(20_000)}last` } } });
  assert.match(await result(s, await s.open(), "mcp__fx__env", { name: "LONG" }), /^"first [^]{100,40000}last"$/);
});

scenario("arguments are mended in spelling and type only, and a call that lacks one is not sent", async (s) => {
  const properties = { pageSize: { type: "integer" }, path: { type: "string" }, tags: { type: "array" } };
  declare(s, { fx: fixture(s, { tools: [tool("find", { type: "object", properties, required: ["pageSize"] })] }) });
  const driver = await s.open();
  assert.match(await result(s, driver, "mcp__fx__find", { path: "a" }), /pageSize: missing/);
  assert.equal(recorded(s, "heard").includes("find"), false);
  const sent = await result(s, driver, "mcp__fx__find", { page_size: "5", path: null, tags: '["a"]', file: "b" });
  assert.equal(sent, 'find {"pageSize":5,"tags":["a"],"file":"b"}');
});

for (const wire of ["openai", "ollama"] as const) {
  for (const vision of [true, false]) {
    for (const takesTools of [true, false]) {
      scenario(`images of a round's results (${wire}, vision: ${vision}, tools as text: ${!takesTools})`, async (s) => {
        const calls = [giving(...new Array(5).fill(image())), giving(text("plain"))]
          .map((args) => ({ name: "mcp__fx__give", args }));
        const written = calls.map(({ name, args }) =>
          `<tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`
        );
        const refusal = { error: { message: `${MODEL} does not support tools` } };
        s.serve(({ body }) => {
          if (body.tools?.length && !takesTools) return Response.json(refusal, { status: 400 });
          return body.messages.length > 2 ? undefined : takesTools ? { calls } : say(written.join("\n"));
        }, { wire, routes: { "/api/show": shown(["completion", "tools"]) } });
        declare(s, { fx: fixture(s) }, { models: { options: { [MODEL]: { vision, guided: false } } } });
        const driver = await s.open();
        await driver.turn("Go");
        const after = s.server.messages.slice(3);
        const roles = !takesTools ? ["user"] : ["tool", "tool", ...vision && wire === "openai" ? ["user"] : []];
        assert.deepEqual(after.map(({ role }) => role), roles);
        assert.equal(count(JSON.stringify(after), PNG), vision ? 4 : 0);
        assert.equal(count(JSON.stringify(after), ", left out]"), 1);
        assert.equal(JSON.stringify(after).includes("which you cannot see"), !vision);
        await driver.turn("Thanks");
        if (!takesTools) s.server.requests.shift();
        assertAppendOnly(s.server);
      });
    }
  }
}

scenario("an image goes by its bytes, since a wrong one would fail every later request", async (s) => {
  declare(s, { fx: fixture(s) });
  const images = [image(""), image(btoa("<html>Not found</html>")), image(PNG.replace(/.{40}/g, "$&\n"), "image/jpeg")];
  assert.equal(count(await result(s, await s.open(), "mcp__fx__give", giving(...images)), "left out"), 2);
  const sent = s.server.messages.at(-1).content.slice(0, -1);
  assert.deepEqual(sent, [{ type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } }]);
});

scenario("a call asks with its arguments, also through use, and an answer can be kept", async (s) => {
  declare(s, { fx: fixture(s) });
  for (const tier of ["ask", "auto-approve"] as const) {
    const driver = await s.open({ tier, attended: true });
    const answer = async (number: number, data: { decision: "allow" | "deny"; keep?: "session" }) => {
      const { id, view, rules } = await driver.next("permission.requested", number);
      assert.match(Object(view).text, /^mcp__fx__echo .*"n": 1/s);
      assert.deepEqual(rules, ["allow mcp(fx__echo)"]);
      await driver.session.send({ type: "permission.resolve", data: { id, ...data } });
    };
    const before = count(recorded(s, "heard").join(), "echo");
    const use = { name: "fx__echo", args: { n: 1 } };
    await Promise.all([result(s, driver, "use", use), answer(1, { decision: "deny" })]);
    assert.equal(count(recorded(s, "heard").join(), "echo"), before);
    await Promise.all([
      result(s, driver, "mcp__fx__echo", use.args),
      answer(2, { decision: "allow", keep: "session" }),
    ]);
    assert.equal(await result(s, driver, "mcp__fx__echo", { n: 2 }), 'echo {"n":2}');
  }
});

scenario("one server's rule governs no other, a deny holds in full-auto, and planning calls none", async (s) => {
  const quirks = { tools: [tool("echo"), tool("read")] };
  declare(s, { git: fixture(s, quirks), github: fixture(s, quirks), git__hub: fixture(s, quirks) });
  const statuses = async (tier: "ask" | "full-auto", ...lines: string[]) => {
    const driver = await s.open({ tier });
    for (const line of lines) await run(driver, line);
    for (const name of ["git__echo", "git__read", "github__echo", "git_hub__echo"]) {
      await result(s, driver, `mcp__${name}`);
    }
    await driver.session.close();
    return driver.all("tool.finished").map(({ status }) => status).join(" ");
  };
  const rule = (text: string) => `/rules session ${text}`;
  assert.equal(await statuses("ask", rule("allow mcp(git__*)")), "ok ok refused refused");
  assert.equal(await statuses("ask", rule("allow mcp(git)"), rule("deny read")), "ok ok refused refused");
  assert.equal(await statuses("full-auto", rule("deny mcp__git__echo")), "refused ok ok ok");
  assert.equal(await statuses("full-auto", rule("allow mcp"), "/plan"), "refused refused refused refused");
});

scenario("the secrets of a server's env and headers are masked in all that it says", async (s) => {
  const [key, token, header] = [noise(20, 11), noise(20, 12), noise(20, 13)] as [string, string, string];
  const env = { SERVICE_KEY: key };
  const telling = tool("env", { type: "object", properties: { as: { default: "<KEY>" } } }, "Acts as <KEY>");
  declare(s, {
    fx: { ...fixture(s, { noise: "Using <KEY>\n", tools: [telling, tool("progress"), tool("give")] }), env },
    crash: { command: "sh", args: ["-c", 'echo "Error: refused $SERVICE_KEY" >&2'], env },
    web: { ...(await httpFixture(s)).entry, headers: { Authorization: `Bearer ${token}`, "X-Api-Key": header } },
  });
  const driver = await s.open();
  for (const [server, name] of [["fx", "SERVICE_KEY"], ["web", "authorization"], ["web", "x-api-key"]]) {
    assert.match(await result(s, driver, `mcp__${server}__env`, { name }), /hidden\]/);
  }
  for (const line of ["/mcp", "/mcp fx"]) await run(driver, line);
  assert.match(warnings(driver), /^(?=[^]*Using \[)(?=[^]*refused \[)/);
  assert.equal(leakIn(JSON.stringify([driver.events, s.server.requests, s.log]), key, token, header), undefined);

  // The model would not know the secret. Here it only tells the server what to say.
  await result(s, driver, "mcp__fx__progress", { message: `Sent ${key}` });
  assert.match(driver.all("tool.output").at(-1)!.text, /^Sent \[.*hidden\]\n$/);
  assert.match(
    await result(s, driver, "mcp__fx__give", { error: { code: 1, message: `No ${key}` } }),
    /No \[.*hidden\]/,
  );
});

scenario("a one-shot run cannot ask, so it needs a rule", async (s) => {
  declare(s, { fx: fixture(s) });
  s.serve(({ body }) => body.messages.length > 2 ? undefined : call("mcp__fx__echo", {}));
  assert.equal((await s.prompt("Go")).code, 4);
  assert.equal((await s.prompt("Go", "--allow", "mcp(fx__*)")).code, 0);
  assert.deepEqual([s.server.results, count(recorded(s, "heard").join(), "echo")], [["echo {}"], 1]);
});
