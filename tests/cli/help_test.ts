import assert from "node:assert/strict";
import { completionScript } from "../../src/cli/completions.ts";
import { FLAG_LIST, SHELLS, VERB_NAMES } from "../../src/cli/flags.ts";
import { helpText } from "../../src/cli/help.ts";
import { rejectMistypedCommand, slashCommandHint } from "../../src/cli/did_you_mean.ts";
import { BUILD, describeBuild } from "../../src/platform/build_info.ts";
import { BUILTIN_COMMANDS } from "../../src/session/commands/registry.ts";
import { isInstalled, scenario } from "../support/scratch.ts";
import { PseudoTerminal } from "./pseudo_terminal.ts";

Deno.test("the help has the build, the licence, and every verb, flag and slash command", () => {
  const text = helpText("all");
  const wanted = [
    describeBuild(BUILD),
    "MIT",
    ...VERB_NAMES.map((verb) => `  kolk ${verb} `),
    ...FLAG_LIST.flatMap(({ name, choices = [] }) => [`--${name} `, ...choices]),
    ...BUILTIN_COMMANDS.map(({ name }) => `\n  /${name} `),
  ];
  assert.deepEqual(wanted.filter((part) => !text.includes(part)), []);
  assert.deepEqual((helpText(undefined, 80) + helpText("all", 80)).split("\n").filter((line) => line.length > 80), []);
});

scenario("help on one command shows that alone", async (s) => {
  const [serve, byFlag, undo, unknown] = await Promise.all(
    ["help serve", "serve --help", "help /Undo", "help me"].map((line) => s.kolk(...line.split(" "))),
  );
  assert.match(serve.stdout, /--port/);
  assert.doesNotMatch(serve.stdout, /--keep-data|\/undo/);
  assert.equal(byFlag.stdout, serve.stdout);
  assert.match(undo.stdout, /^.*\n {2}\/undo /);
  assert.deepEqual([unknown.code, unknown.stdout], [2, ""]);
});

Deno.test("words that are meant for kolk get their right form, and a request does not", () => {
  const forms = {
    "version": "--version",
    "session": "sessions",
    "Hlep": "help",
    "gateway": "serve",
    "models": "-p /model",
    "full-auto": "-p /full-auto",
    "memory backfill": '-p "/memory backfill"',
    "config set theme nord": '-p "/config set …"',
    "model qwen3:8b": '-p "/model …"',
    "key openrouter": "-p /key",
    ...Object.fromEntries(
      BUILTIN_COMMANDS.filter(({ name }) => !["help", "sessions", "resume"].includes(name))
        .map(({ name }) => [name, `-p /${name}`]),
    ),
  };
  for (const [line, form] of Object.entries(forms)) {
    assert.throws(
      () => rejectMistypedCommand(line.split(" ")),
      ({ kind, message }) => kind === "usage" && message.includes(`'kolk ${form}'`),
      line,
    );
  }
  for (const line of ["hello", "commit my work", "update readme", "plan a cache", "model this as a graph"]) {
    rejectMistypedCommand(line.split(" "));
  }
});

scenario("a flag after a retired verb is not lost from the advice", async (s) => {
  assert.match((await s.kolk("update", "--check")).stderr, /'kolk -p "\/update check"'/);
  assert.match(slashCommandHint(["model", "x"], "--save")!, /"\/model … --save"/);
  assert.match(slashCommandHint(["undo"], "--dry-run")!, /"\/undo …"/);
});

Deno.test("help on a flag's name shows the flag, and the slash command of that name too", () => {
  assert.match(helpText("sandbox"), /^Options:\n {2}--sandbox [^]*\n {2}\/sandbox /);
  assert.match(helpText("port"), /^Options for 'kolk serve':\n {2}--port .*\n$/);
});

scenario("a retired verb reaches no model, and a key after it is not shown", async (s) => {
  const key = `sk-or-v1-${"a1".repeat(16)}`;
  const runs = await Promise.all(
    [["key"], ["key", "openrouter", key], ["key", "--why"]].map((words) => s.kolk(...words)),
  );
  for (const { code, stderr } of runs) {
    assert.deepEqual([code, stderr.includes("/key"), stderr.includes(key)], [2, true, false], stderr);
  }
  assert.deepEqual(s.server.lookups, []);
  await Promise.all([s.kolk(...s.flags, "hello"), s.prompt("key")]);
  assert.equal(s.server.requests.length, 2);
});

const STARTS = {
  bash: ["bash", "--norc", "-i"],
  zsh: ["zsh", "-f", "-i"],
  fish: ["fish", "--no-config", "-i"],
};

for (const shell of SHELLS) {
  scenario(`Tab completes verbs, flags, their values and slash commands in ${shell}`, async (s) => {
    const prelude = shell === "zsh" ? "autoload -U compinit; compinit -u\n" : "";
    s.write({ "setup": prelude + completionScript(shell), "bin/kolk": '#!/bin/sh\necho "ran:$*."\n' });
    Deno.chmodSync(s.path("bin/kolk"), 0o755);
    s.env.PATH = `${s.path("bin")}:${s.env.PATH}`;
    const terminal = new PseudoTerminal(s, STARTS[shell]);
    await terminal.type("source ./setup; kolk ready\r");
    await terminal.on("ran:ready.");
    const lines = {
      "unin\t--kee\t": "uninstall --keep-data",
      "--sand\t-P fu\t--mode=ch\t": "--sandbox -P full-auto --mode=chat",
      "serve --pair wa\t": "serve --pair watch",
      "-r -p /rew\t": "-r -p /rewind",
      "/doct\t": "/doctor",
      "help rew\t": "help rewind",
      '-p "/red\t': "-p /redo",
      "--kee\t": "--kee",
    };
    for (const [typed, completed] of Object.entries(lines)) {
      await terminal.type(`kolk ${typed}\r`);
      await terminal.on(`ran:${completed}.`);
    }
  }, !isInstalled(shell) || !isInstalled("python3"));
}

scenario("-v and -V name --version", async (s) => {
  for (const flag of ["-v", "-V"]) assert.match((await s.kolk(flag)).stderr, /Did you mean --version\?/);
});
