import assert from "node:assert/strict";
import { PseudoTerminal } from "../cli/pseudo_terminal.ts";
import { KOLK, scenarioWithPython as scenario } from "../support/scratch.ts";
import { open, prompts, UP } from "../tui/support.ts";
import { assertNoLeak, keyOf, stored } from "./support.ts";

const [GROQ, XAI] = [keyOf("groq"), keyOf("xai")];
const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

scenario("the full screen takes a key unseen, and keeps one on a line out of transcript and history", async (s) => {
  const ui = await open(s, ["--debug"]);
  await ui.send("First words");
  await ui.shows("Done.");
  await ui.idle();
  await ui.send("/key");
  await ui.shows("Paste an API key");
  await ui.type(pasted(`${GROQ}\n`));
  await ui.shows("••••");
  await ui.type("\r");
  await ui.shows("for groq");
  assertNoLeak(s, GROQ, ui.output);

  await ui.send(`/key ${XAI}`);
  await ui.shows(/\/key \[hidden\][^]*for xai/);
  await ui.send(XAI);
  await ui.shows("appears to contain an API key");
  assertNoLeak(s, XAI, ui.text);
  await ui.type(UP + UP);
  await ui.shows(() => ui.draft === "First words");
  assert.deepEqual([stored(s).groq.key, stored(s).xai.key, prompts(s)], [GROQ, XAI, ["First words"]]);
});

scenario("the plain session does the same", async (s) => {
  const kolk = new PseudoTerminal(s, [...KOLK, ...s.flags, "--plain"]);
  await kolk.on("> ", "/key groq\r");
  await kolk.on("(hidden)", `${GROQ}x\x7f\r`);
  await kolk.on("Stored gsk_");
  await kolk.on("> ", `/key ${XAI}\r`);
  await kolk.on("> /key [hidden]");
  await kolk.on("Stored xai-");
  await kolk.on("> ", UP);
  await kolk.on("/key groq", "\r");
  await kolk.on("(hidden)", "\x04");
  await kolk.on("nothing has changed");
  assertNoLeak(s, GROQ, kolk.output);
  assertNoLeak(s, XAI, kolk.output.split("/key [hidden]")[1]);
  assert.deepEqual([stored(s).groq.key, stored(s).xai.key], [GROQ, XAI]);
});
