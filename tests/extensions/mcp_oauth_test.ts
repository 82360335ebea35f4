// Signing in to a remote MCP server. The test plays the browser.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { noise } from "../support/fake_secrets.ts";
import { type Driver, scenario, type Scratch } from "../support/scratch.ts";
import { declare, result, run, warnings } from "./mcp/support.ts";

/** An MCP server that is its own authorization server. Its one tool returns the token that it was sent. */
function protectedServer(s: Scratch) {
  const state = { access: "", refresh: "", issued: 0, challenge: "" };
  const issue = () => {
    Object.assign(state, { access: noise(30, ++state.issued), refresh: noise(30, 100 + state.issued) });
    return Response.json({ access_token: state.access, refresh_token: state.refresh, token_type: "Bearer" });
  };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { origin, pathname, searchParams } = new URL(request.url);
    const body = await request.text();
    switch (pathname) {
      case "/about":
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case "/.well-known/oauth-authorization-server": {
        const endpoints = Object.fromEntries(
          ["authorization", "token", "registration"].map((name) => [`${name}_endpoint`, `${origin}/${name}`]),
        );
        return Response.json({
          issuer: origin,
          ...endpoints,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
        });
      }
      case "/registration":
        return Response.json({ ...JSON.parse(body), client_id: "registered" }, { status: 201 });
      case "/authorization":
        state.challenge = searchParams.get("code_challenge")!;
        return Response.redirect(
          `${searchParams.get("redirect_uri")!.replace("localhost", "127.0.0.1")}?code=granted&state=${
            searchParams.get("state")
          }`,
        );
      case "/token": {
        const form = new URLSearchParams(body);
        const isProven =
          createHash("sha256").update(form.get("code_verifier") ?? "").digest("base64url") === state.challenge;
        return isProven || form.get("refresh_token") === state.refresh
          ? issue()
          : Response.json({ error: "invalid_grant" }, { status: 400 });
      }
    }
    if (request.headers.get("authorization") !== `Bearer ${state.access}`) {
      return new Response(null, {
        status: 401,
        headers: { "www-authenticate": `Bearer resource_metadata="${origin}/about"` },
      });
    }
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const { id, method } = JSON.parse(body);
    const results: Record<string, object> = {
      "initialize": {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "s", version: "1" },
      },
      "tools/list": { tools: [{ name: "who", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `you sent ${state.access}` }] },
    };
    return id === undefined
      ? new Response(null, { status: 202 })
      : Response.json({ jsonrpc: "2.0", id, result: results[method] });
  });
  s.after(() => server.shutdown());
  declare(s, { docs: { url: `http://127.0.0.1:${server.addr.port}/mcp` } });
  return state;
}

async function signIn(driver: Driver) {
  const count = driver.all("notice").length;
  const done = run(driver, "/mcp login docs");
  const address = new URL((await driver.next("notice", count + 1)).message.split("\n")[1]!);
  const callback = address.searchParams.get("redirect_uri")!.replace("localhost", "127.0.0.1");
  assert.equal(await (await fetch(`${callback}?code=forged&state=guess`)).text(), "Not found.");
  assert.match(await (await fetch(address)).text(), /go back to kolk/);
  assert.equal(await done, "Signed in to docs.");
}

scenario("a sign-in lasts across sessions, is renewed, is masked, and can be removed", async (s) => {
  const state = protectedServer(s);
  const first = await s.open();
  await first.turn("Go");
  assert.match(String(warnings(first)), /sign in with \/mcp login docs/);
  await signIn(first);
  assert.match(await result(s, first, "mcp__docs__who"), /^you sent \[/);

  state.access = "expired";
  const second = await s.open();
  assert.match(await result(s, second, "mcp__docs__who"), /^you sent \[/);
  assert.deepEqual([state.issued, Deno.statSync(`${s.kolkHome}/credentials.json`).mode! & 0o777], [2, 0o600]);

  Object.assign(state, { access: "expired", refresh: "revoked" });
  assert.match(await result(s, second, "mcp__docs__who"), /\/mcp login docs/);
  await signIn(second);
  await run(second, "/mcp logout docs");
  assert.ok(!s.read("../home/.kolk/credentials.json")!.includes(state.refresh));
});
