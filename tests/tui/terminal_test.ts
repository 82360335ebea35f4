import assert from "node:assert/strict";
import { join } from "node:path";
import {
  AUTO,
  CHECKOUT,
  DENO_RUN,
  freePort,
  isRunning,
  KOLK,
  scenarioWithPython as scenario,
  until,
} from "../support/scratch.ts";
import { fail, MODEL, type Reply, say } from "../support/scripted_model.ts";
import { bash } from "../undo/support.ts";
import { ctrl, open, pause, Ui } from "./support.ts";

/** A shell around kolk, which tells its process id first, and afterwards its exit code and the terminal's mode. */
const watched = (...command: string[]) => [
  ...["sh", "-c", `sh -c 'echo $$ > pid; exec "$@"' sh "$@"; echo "exit=$?"; stty -a | grep -o -e '-*icanon'`, "sh"],
  ...command,
];

const ENDINGS: Record<string, [code: number, end: (ui: Ui, pid: number) => unknown]> = {
  "Ctrl+D": [0, (ui) => ui.type(ctrl("d"))],
  "Ctrl+C twice": [0, (ui) => ui.type(`a draft${ctrl("c")}${ctrl("c")}`)],
  "/exit": [0, (ui) => ui.type("/exit\r")],
  "SIGQUIT": [131, (_, pid) => Deno.kill(pid, "SIGQUIT")],
  "SIGTERM": [143, (_, pid) => Deno.kill(pid, "SIGTERM")],
};
for (const [name, [code, end]] of Object.entries(ENDINGS)) {
  scenario(`the terminal is given back after ${name}`, async (s) => {
    const ui = new Ui(s, watched(...KOLK, ...s.flags));
    await ui.shows("context");
    await end(ui, Number(s.read("pid")));
    await ui.shows(`exit=${code}\nicanon`);
    ui.assertGivenBack();
  });
}

scenario("after a crash the terminal is given back, and the cause can be read", async (s) => {
  const main = JSON.stringify(join(CHECKOUT, "main.ts"));
  s.write({
    "../crash.ts":
      `Deno.addSignalListener("SIGUSR2", () => void Promise.reject(new Error("boom"))); await import(${main});`,
  });
  const ui = new Ui(s, watched(...DENO_RUN, s.path("../crash.ts"), ...s.flags));
  await ui.shows("context");
  Deno.kill(Number(s.read("pid")), "SIGUSR2");
  await ui.shows(/boom[^]*exit=1\nicanon/);
  ui.assertGivenBack();
});

scenario("Ctrl+Z gives the terminal to the shell, and fg takes it back with the draft", async (s) => {
  const ui = new Ui(s, ["bash", "--norc", "-i"]);
  await ui.shows(/[#$]/);
  await ui.type(`${[...KOLK, ...s.flags].join(" ")}\r`);
  await ui.shows("context");
  await ui.type("half a thought");
  await ui.shows("half a thought");
  await ui.type(ctrl("z"));
  await ui.shows("Stopped");
  assert.deepEqual([ui.terminal.buffer.active.type, ui.terminal.modes.mouseTrackingMode], ["normal", "none"]);
  await ui.type("fg\r");
  await ui.shows("❯ half a thought");
  await ui.type(" more");
  await ui.shows("❯ half a thought more");
});

scenario("closing the terminal ends kolk and its command", async (s) => {
  s.serve([bash("echo $$ > pid; sleep 60")]);
  const ui = await open(s, [...AUTO, "Go"]);
  const pid = await until("the command", () => s.read("pid"));
  await ui.close();
  await until("its end", () => !isRunning(pid));
});

scenario("at 40 columns and after a resize, all is there and nothing overflows", async (s) => {
  const words = "日本語のテキストはスペースなしで折り返されます 🎉🎉 and then some plain words to the very end.";
  s.serve([say(words)]);
  const ui = await open(s, ["Go"]);
  await ui.shows("tokens in");
  for (const [columns, rows] of [[40, 20], [12, 5], [100, 30], [41, 24]] as const) {
    await ui.resize(columns, rows);
    if (columns < 40) await pause(100);
    else {await ui.shows(() =>
        ui.lines.includes("─".repeat(columns)) && ui.text.replace(/\s/g, "").includes(words.replace(/\s/g, ""))
      );}
  }
  for (const part of ["code", MODEL, "medium", "ask", "no sandbox", "context", "$0.00"]) {
    assert.ok(ui.text.includes(part), part);
  }
});

scenario("an idle screen writes nothing, and a key repaints only its row", async (s) => {
  const ui = await open(s, ["Go"]);
  await ui.shows("tokens in");
  await ui.type("a");
  await ui.shows("❯ a\n");
  await pause(300);
  const before = ui.output.length;
  await pause(1200);
  assert.equal(ui.output.length, before);
  await ui.type("b");
  await ui.shows("❯ ab");
  assert.ok(ui.output.length - before < 80, JSON.stringify(ui.output.slice(before)));
});

scenario("a theme changes colours alone, 16 colours stay 16, and NO_COLOR wins", async (s) => {
  const colours = (ui: Ui) => new Set(ui.output.match(/(?<=\[(?:\d;)*)(?:38;5;\d+|[39][0-7])(?=m)/g));
  const ui = await open(s);
  assert.ok(colours(ui).has("38;5;134"));
  await ui.send("/theme nord");
  await ui.shows("Theme: nord");
  assert.deepEqual([colours(ui).has("38;5;67"), s.read("../home/.kolk/settings.json")], [true, null]);
  await ui.send("/config set theme");
  await ui.shows("Set theme");
  assert.ok(!colours(await open(s)).has("38;5;134"));
  s.env.TERM = "xterm";
  assert.deepEqual([...colours(await open(s))].sort(), ["36", "90"]);
  s.env.NO_COLOR = "1";
  assert.equal(colours(await open(s)).size, 0);
});

scenario("with no model, one screen says what to do, and goes once there is one", async (s) => {
  const port = freePort();
  s.env.OLLAMA_HOST = `127.0.0.1:${port}`;
  const ui = new Ui(s, KOLK);
  await ui.shows(
    new RegExp(`Cannot connect to http://127.0.0.1:${port}[^]*ollama pull[^]*/key[^]*subscription`),
  );
  const { origin } = s.serve([], { wire: "ollama" });
  const relay = Deno.serve(
    { hostname: "127.0.0.1", port, onListen() {} },
    (request) => fetch(origin + new URL(request.url).pathname, request),
  );
  s.after(() => void relay.shutdown());
  await ui.shows(MODEL);
  await ui.gone("No model yet");
});

scenario("a local model is warmed while the user types, kept loaded, and its loading is shown", async (s) => {
  const running: { name: string }[] = [];
  const { promise, resolve } = Promise.withResolvers<Reply>();
  const server = s.serve((_, index) => index ? promise : say("."), {
    wire: "ollama",
    routes: { "/api/ps": () => ({ models: running }) },
  });
  s.settings({ models: { keepLoadedMinutes: 45 } });
  const ui = await open(s);
  assert.equal(server.requests.length, 0);
  await ui.type("Hel");
  await until("the warm-up", () => server.requests.length);
  await ui.send("lo");
  await ui.shows(`loading ${MODEL}`);
  running.push({ name: MODEL });
  await ui.shows(/reading the prompt \d+ s/);
  resolve(say("Hi."));
  await ui.shows("tokens in");
  await ui.type("More");
  await pause(300);
  const [warm, real, ...others] = server.requests.map(({ body }) => body);
  const start = (
    { messages, tools, options, keep_alive }: typeof warm,
  ) => [messages[0], tools, options.num_ctx, keep_alive];
  assert.deepEqual([start(warm), warm.options.num_predict, real.keep_alive, others], [start(real), 1, "45m", []]);
});

scenario("a server that is busy, or may charge, is not warmed", async (s) => {
  const servers = [
    () => s.serve([], { routes: { "/slots": [{ is_processing: true }] } }),
    () => s.serve([]),
    () => s.serve([], { wire: "ollama", routes: { "/api/ps": { models: [{ name: "other:70b" }] } } }),
  ];
  for (const serve of servers) {
    const server = serve();
    const ui = await open(s);
    const looks = server.lookups.length;
    await ui.type("Hello");
    await until("a look at the server", () => server.lookups.length > looks);
    await pause(200);
    assert.equal(server.requests.length, 0);
  }
});

scenario("a limit shows its cooldown, and a project's settings are confirmed before the screen opens", async (s) => {
  s.settings({ check: "true" }, s.path(".kolk/settings.json"));
  s.serve([fail(429, "You exceeded your current quota", { "retry-after": "7200" })]);
  const ui = new Ui(s, [...KOLK, ...s.flags]);
  await ui.answer("[y/N]", "y\r");
  await ui.shows("context");
  await ui.send("Go");
  // Late in the evening that is tomorrow, and has a date.
  await ui.shows(/cooling down until (\w{3} \d\d )?\d\d:\d\d/);
});
