// The pages on a connection that is slow or breaks, and under impatient fingers.
import assert from "node:assert/strict";
import { sleep } from "../../src/util/time.ts";
import { serve, serveProcess, TOKEN } from "../server/support.ts";
import { scenario, type Scratch, until } from "../support/scratch.ts";
import { call, fail, say } from "../support/scripted_model.ts";
import { liveReply } from "../tui/support.ts";
import { Link } from "./link.ts";
import { openBrowser } from "./support.ts";

const COMMIT = { waitUntil: "commit" } as const;

async function phoneInSession(s: Scratch, api: Pick<Awaited<ReturnType<typeof serve>>, "origin" | "code">) {
  const [link, phone] = [await Link.open(s, api.origin), await openBrowser(s)];
  await phone.page.goto(link.origin);
  await phone.pair(await api.code("steer-all"));
  await phone.page.getByRole("button", { name: "New session" }).click();
  await phone.shows("No messages yet");
  return { ...phone, link };
}

scenario("a double tap on Allow runs only the command that was shown, and Allow is in view in landscape", async (s) => {
  s.repository({ "kept.txt": "" });
  s.serve([{
    calls: [
      ...call("bash", { command: "mv made.x made || touch made" }).calls!,
      ...call("bash", { command: "rm kept.txt" }).calls!,
    ],
  }]);
  const phone = await phoneInSession(s, await serve(s));
  await phone.send("Go");
  await phone.doubleTap(await phone.button("Allow"));
  await phone.shows("Allow this? bash rm kept.txt");
  await sleep(1000);
  assert.deepEqual([s.read("made"), s.read("kept.txt")], ["", ""]);

  await phone.page.setViewportSize({ width: 780, height: 360 });
  const frame = (await phone.page.locator("iframe").boundingBox())!;
  for (const part of [await phone.button("Allow"), await phone.find((frame) => frame.locator(".asks pre"))]) {
    const { y, height } = (await part.boundingBox())!;
    assert.ok(y >= frame.y && y + height <= frame.y + frame.height, `${part} is out of view`);
  }
  await phone.screenshot("landscape");
});

scenario(
  "on a slow link, Pair, New session, Send and /undo each happen once, and Back leads to the list",
  async (s) => {
    s.repository({ "a.txt": "" });
    s.serve(["one", "two"].flatMap((name) => [call("write", { path: name, content: name }), say(`Wrote ${name}.`)]));
    const api = await serve(s, { options: { tier: "full-auto" } });
    const [link, { page, ...phone }] = [await Link.open(s, api.origin), await openBrowser(s)];
    link.oneWayMs = 150;
    const doubleTap = (name: string) => phone.doubleTap(page.getByRole("button", { name }), 200);
    await page.goto(link.origin);
    await page.getByLabel("Pairing code").fill(await api.code("steer-all"));
    await doubleTap("Pair");
    await phone.shows("No sessions yet");
    await doubleTap("New session");
    await phone.shows("No messages yet");
    for (
      const [prompt, result] of [["First", "Wrote one."], ["Second", "Wrote two."], ["/undo", /Undid|Undone/i]] as const
    ) {
      await page.getByLabel("Prompt").fill(prompt);
      await doubleTap("Send");
      await until("an empty box", async () => await page.getByLabel("Prompt").inputValue() === "");
      await phone.shows(result);
    }
    assert.deepEqual([s.read("one"), s.read("two"), s.server.requests.length], ["one", null, 4]);
    assert.deepEqual([(await api.json("/sessions")).length, api.service.devices.list().length], [1, 1]);

    await page.goBack(COMMIT);
    await page.getByRole("heading", { name: "Sessions" }).waitFor();
  },
);

scenario("a page says when its connection is lost, and recovers by itself with the half-typed prompt", async (s) => {
  const reply = liveReply();
  s.serve([reply.response]);
  const { page, link, ...phone } = await phoneInSession(s, await serve(s));
  await phone.send("Go");
  reply.say("Before the cut. ");
  await phone.shows("Before the cut.");
  await page.getByLabel("Prompt").fill("Half a thought");
  const entries = await page.evaluate("history.length");

  link.cut();
  await page.frameLocator("iframe").getByText("No connection to kolk").waitFor();
  await phone.screenshot("offline");
  reply.say("During the cut. ");
  await sleep(2500);
  link.state = "up";
  await phone.shows("Before the cut. During the cut.");
  assert.ok(!(await phone.text()).includes("out of date"));

  link.state = "silent";
  await phone.shows("may be out of date");
  await phone.screenshot("stale");
  reply.end();
  link.cut();
  link.state = "up";
  await phone.shows("done");
  assert.deepEqual([await page.getByLabel("Prompt").inputValue(), await page.evaluate("history.length")], [
    "Half a thought",
    entries,
  ]);
});

scenario("a session goes on after the server restarts, with the same transcript", async (s) => {
  s.repository({ "a.txt": "one\n" });
  s.env.KOLK_TOKEN = TOKEN;
  s.serve([
    call("edit", { path: "a.txt", old: "one", new: "two" }),
    say("Edited."),
    { text: "Well, never", stop: "hang" },
    fail(400, "no such model"),
    say("Still here."),
  ]);
  const first = await serveProcess(s, "-P", "auto-approve");
  const { page, link, ...phone } = await phoneInSession(s, first.api);
  await phone.send("Edit");
  await phone.shows("Changed a.txt");
  await phone.send("Ramble");
  await phone.shows("Well, never");
  await phone.press("Stop");
  await phone.shows("Interrupted.");
  await phone.send("Fail");
  await phone.shows("no such model");
  const before = await phone.text();
  assert.match(before, /Edit[^]*Changed a\.txt[^]*Ramble[^]*Well, never[^]*Interrupted[^]*Fail[^]*no such model/);
  assert.equal(before.match(/no such model/g)!.length, 1);

  await first.end("SIGTERM");
  link.target = (await serveProcess(s)).api.origin;
  await page.reload(COMMIT);
  await phone.shows("no such model");
  assert.equal(await phone.text(), before);
  assert.equal(await phone.live()!.locator(".diff .added").first().textContent(), "+two\n");
  await phone.send("Are you there?");
  await phone.shows("Still here.");
});

scenario("eight tabs all show their sessions, and any of them can send", async (s) => {
  s.serve(({ body }) => say(`Heard ${body.messages.at(-1).content.match(/prompt \d+/)}`));
  const api = await serve(s);
  const first = await phoneInSession(s, api);
  const home = new URL("../..", first.page.url());
  const tabs = [];
  for (let number = 0; number < 8; number++) {
    const [tab, session] = [await first.newTab(), await api.session()];
    await tab.page.goto(`${home}sessions/${session}/view`, COMMIT);
    await tab.shows("No messages yet");
    tabs.push({ ...tab, session });
  }
  await api.json("/chat", { session: tabs[1].session, message: "prompt 1" });
  await tabs[1].shows(/Heard prompt 1[^]*updates every few seconds/);
  await tabs[1].screenshot("polling");
  await tabs[0].send("prompt 0");
  await tabs[0].shows("Heard prompt 0");
  assert.ok(!(await tabs[0].text()).includes("updates every few seconds"));
});

scenario("an error after long output is in view, a typed answer is the answer, and a picker can be used", async (s) => {
  s.serve([
    call("bash", { command: "seq -f 'a long line of the build, number %g' 300; echo 'error: the last word'; exit 1" }),
    call("ask", { question: "Which target?", options: ["Staging", "Production"] }),
    say("Noted."),
  ]);
  const phone = await phoneInSession(s, await serve(s, { options: { tier: "full-auto" } }));
  await phone.send("Build");
  await phone.shows(/error: the last word[^]*Which target\?/);
  assert.equal(
    await phone.live()!.evaluate(
      `(({ bottom }) => Math.round(bottom - document.querySelector(".output pre").getBoundingClientRect().bottom))(document.querySelector(".output").getBoundingClientRect())`,
    ),
    0,
  );
  await phone.inspect("question");
  await phone.send("My laptop");
  await phone.shows("Noted.");
  assert.equal(s.server.results.at(-1), "My laptop");

  await phone.send("/effort");
  const low = await phone.find((frame) => frame.getByRole("button", { name: /^low/ }));
  await phone.inspect("picker");
  await low.click({ noWaitAfter: true });
  await phone.shows("Remote command: /effort low");
});
