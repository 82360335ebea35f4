import assert from "node:assert/strict";
import { serve } from "../server/support.ts";
import { scenario, until } from "../support/scratch.ts";
import { call } from "../support/scripted_model.ts";
import { liveReply, open } from "../tui/support.ts";
import { openBrowser } from "./support.ts";

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>"';
const CONFIG = 'export const config = {\n  host: "localhost",\n  port: 3000,\n  retries: 3,\n};\n';
const EDIT = call("edit", { path: "config.js", old: "port: 3000", new: "port: 8080" });

scenario("a phone pairs with a full-screen session, steers it, approves a diff, and is revoked", async (s) => {
  s.repository({ "config.js": CONFIG });
  const reply = liveReply();
  s.serve([{ ...call("read", { path: "config.js" }), reasoning: "The port is in the config." }, EDIT, reply.response]);
  const ui = await open(s, [], { columns: 120 });
  await ui.send("/pair steer 127.0.0.1:0");
  await ui.shows(/Pairing code: \d{6}/);
  const [address, code] = [/http:\S+/.exec(ui.text)![0], /code: (\d{6})/.exec(ui.text)![1]];

  const { page, addresses, ...phone } = await openBrowser(s);
  await page.goto(address);
  await phone.inspect("pair");
  await phone.pair(code === "000000" ? "000001" : "000000");
  await page.getByText("Wrong code").waitFor();
  await phone.inspect("pair-wrong");
  await phone.pair(code);
  await phone.shows("No messages yet");
  await ui.shows("Paired: Chrome on Linux");
  await phone.inspect("empty");

  await phone.send("Move the server to port 8080");
  await phone.find((frame) => frame.locator(".asks .added").getByText("port: 8080"));
  await ui.shows("Allow this?");
  await phone.inspect("approval");
  assert.equal(s.read("config.js"), CONFIG);
  await page.getByLabel("Prompt").fill("Half a thought");
  await phone.press("Allow");
  await ui.gone("Allow this?");
  await phone.gone("Allow this?");
  reply.say("It listens on **8080** now, ");
  await phone.find((frame) => frame.locator("strong").getByText("8080"));
  await phone.inspect("streaming");
  reply.say("as `config.js` says.\n\n- Restart it with:\n\n```sh\nnpm start\n```\n");
  reply.end();
  await phone.shows("Changed config.js");
  assert.equal((await phone.text()).match(/It listens on 8080 now/g)!.length, 1);
  await phone.inspect("done");
  assert.match(s.read("config.js")!, /8080/);
  assert.equal(await page.getByLabel("Prompt").inputValue(), "Half a thought");

  await phone.send("/undo");
  await phone.gone("Changed config.js");
  await phone.shows("/undo");
  await until("the undo", () => s.read("config.js") === CONFIG);
  await ui.shows("Remote command: /undo");
  await ui.gone("It listens on");
  assert.doesNotMatch(ui.output, /Deno\.serve/);

  const [cookie] = await page.context().cookies();
  assert.deepEqual([cookie.httpOnly, cookie.sameSite], [true, "Lax"]);
  assert.deepEqual(addresses.filter((url) => url.includes(cookie.value) || !url.startsWith(address)), []);
  await ui.send("/devices revoke all");
  await phone.shows("no longer paired");
  await page.reload({ waitUntil: "commit" });
  await page.getByLabel("Pairing code").waitFor();
});

scenario("a watching browser sees every session and a turn as it goes, is told so, and can be installed", async (s) => {
  s.repository({ "config.js": CONFIG });
  const links = "[a](javascript:alert(1)) ![b](http://127.0.0.1:1/b.png)";
  s.serve([
    { text: `Fine, ${MARKUP} ${links}\n\n${MARKUP}`, cost: 0.042 },
    call("write", { path: "<b>.txt", content: MARKUP }),
  ]);
  const api = await serve(s);
  await api.session("Tidy the changelog");
  const session = await api.session(MARKUP);
  await api.json("/chat", { session, message: MARKUP });
  const { page, ...browser } = await openBrowser(s);
  await page.goto(`${api.origin}/dash`);
  await browser.pair(await api.code("watch"));
  await page.getByRole("heading", { name: "Usage" }).waitFor();
  await browser.inspect("dash");

  await page.goto(`${api.origin}/sessions/${session}/view`, { waitUntil: "commit" });
  await browser.shows(`Fine, ${MARKUP} ${links}`);
  await page.getByText("paired to watch").waitFor();
  await api.command(session, "turn.start", { prompt: "Write it down" });
  await browser.shows("This device can only watch");
  await browser.inspect("watching");
  assert.deepEqual(
    [await page.getByRole("button").count(), await browser.live()!.locator("button, .answer a").count()],
    [
      0,
      0,
    ],
  );

  await page.goto(api.origin, { waitUntil: "commit" });
  await browser.shows("write <b>.txt");
  await browser.shows("Shares its checkout");
  const devtools = await page.context().newCDPSession(page);
  assert.deepEqual(await devtools.send("Page.getInstallabilityErrors"), { installabilityErrors: [] });
  await browser.inspect("sessions");
  await page.goto(`${page.url()}sessions/gone/view`);
  await page.getByText("not found").waitFor();
  await browser.inspect("problem");
});

scenario(
  "a browser starts a session, denies with a reason, answers, stops, and another site can do none of it",
  async (s) => {
    s.serve([
      call("bash", { command: "make deploy" }),
      call("ask", { question: "Which target, then?", options: ["Staging", "None"] }),
      { text: `Well, ${"this goes on.\n".repeat(80)}And here it is`, stop: "hang" },
    ]);
    const api = await serve(s);
    const { page, ...browser } = await openBrowser(s);
    await page.goto(api.origin);
    await browser.pair(await api.code("steer-all"));
    await browser.shows("No sessions yet");
    await page.getByRole("button", { name: "New session" }).click();
    await page.getByLabel("Prompt").fill(`See https://example.com/${"path".repeat(60)}`);
    await browser.inspect("typing");
    await browser.send("Deploy it");
    const reason = await browser.find((frame) => frame.getByLabel("Reason"));
    await reason.fill("Not on a Friday");
    await browser.inspect("command");
    await reason.press("Enter", { noWaitAfter: true });
    await browser.shows("Which target, then?");
    await browser.press("Staging");
    await browser.shows("And here it is");
    assert.match(s.server.results.join("\n"), /Not on a Friday[^]*\nStaging$/);
    const stop = await (await browser.button("Stop")).boundingBox();
    assert.ok(stop!.y + stop!.height < page.viewportSize()!.height, "the transcript has not kept to its end");
    await browser.press("Stop");
    await browser.shows("Interrupted.");

    const form = `<form method="post" action="${page.url()}"><button name="prompt" value="Hi">Win</button></form>`;
    const cookiesSeen: (string | null)[] = [];
    const elsewhere = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      ({ headers }) => {
        cookiesSeen.push(headers.get("cookie"));
        return new Response(form, { headers: { "content-type": "text/html" } });
      },
    );
    s.after(() => void elsewhere.shutdown());
    await page.goto(`http://127.0.0.1:${elsewhere.addr.port}`);
    assert.deepEqual(cookiesSeen.filter(Boolean), []);
    await page.getByRole("button").click();
    await page.getByText("Cross-origin request refused").waitFor();
    assert.equal(s.server.requests.length, 3);
  },
);
