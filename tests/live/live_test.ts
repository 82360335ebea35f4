// kolk against real servers and a real model. KOLK_LIVE_MODEL=best takes the best model in place of the smallest.
import assert from "node:assert/strict";
import { setUp, startLlamaServer, startOllama } from "../../scripts/model/mod.ts";
import type { SessionEvent, TurnOutcome } from "../../src/protocol/events.ts";
import { History } from "../../src/agent/history.ts";
import { Store } from "../../src/store/store.ts";
import { AUTO, KOLK, Scratch } from "../support/scratch.ts";

const WINDOW = 4096;
const size = Deno.env.get("KOLK_LIVE_MODEL") === "best" ? "best" : "smallest";
const log = console.error;

const WIRES = {
  async "Ollama"(s: Scratch) {
    const server = await startOllama({ log });
    s.after(() => server.stop());
    s.env.OLLAMA_HOST = server.origin;
    return [];
  },
  async "llama-server"(s: Scratch, model: string) {
    const server = await startLlamaServer({ model, contextSize: WINDOW, log });
    s.after(() => server.stop());
    return ["--base-url", server.baseUrl];
  },
};

for (const [name, start] of Object.entries(WIRES)) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async (t) => {
    const s = new Scratch();
    try {
      const model = await setUp({ size, log });
      // Only Ollama is told its window; llama-server's must be found out.
      s.settings({ models: { options: { [model]: { temperature: 0, num_ctx: name === "Ollama" ? WINDOW : null } } } });
      await steps(t, s, [...await start(s, model), "-m", model]);
    } finally {
      await s.dispose();
    }
  });
}

/** The smallest model may ramble up to the length limit. */
function answered({ status, result, reason }: TurnOutcome): boolean {
  return result !== "" && (status === "ok" || /length limit/.test(reason!));
}

async function steps(t: Deno.TestContext, s: Scratch, flags: string[]) {
  const run = async (prompt: string, ...args: string[]) => {
    const argv = [...KOLK, ...flags, ...args, "--timeout", "300", "--output-format", "stream-json", "-p", "-"];
    const { code, stdout, stderr } = await s.spawn(argv, prompt).done;
    const events: SessionEvent[] = stdout.trim().split("\n").map((line) => JSON.parse(line));
    const usage = events.flatMap(({ type, data }) => type === "usage.reported" ? data : []);
    const deltas = events.flatMap(({ type, data }) => type === "message.delta" ? data.text : []);
    const [outcome] = events.flatMap(({ type, data }) => type === "turn.finished" ? data : []);
    return { code, stderr, usage, deltas, outcome: outcome!, session: events[0]!.session };
  };

  await t.step("streams an answer, and resumes its session", async () => {
    const first = await run("My favourite fruit is the mango. Describe it in two sentences.", "--mode", "chat");
    assert.ok(answered(first.outcome), first.stderr);
    assert.ok(first.deltas.length > 1, "the answer came in one piece");
    assert.equal(first.deltas.join(""), first.outcome.result);
    assert.equal(first.usage[0]!.window, WINDOW);

    const second = await run("Which fruit did I name?", "-r", "--mode", "chat");
    assert.ok(answered(second.outcome) && second.session === first.session, second.stderr);
    // The server's own count shows that it read the first turn again. Only the best model also recalls it.
    assert.ok(second.usage[0]!.input_tokens > first.usage[0]!.input_tokens + first.usage[0]!.output_tokens);
    if (size === "best") assert.match(second.outcome.result, /mango/i);
  });

  await t.step("takes our tools and a tool result", async () => {
    // The smallest model cannot make a call, so the call is put into the history for it.
    const store = await Store.open(`${s.kolkHome}/kolk.db`);
    const choices = { mode: "code", effort: "low" } as const;
    store.sessions.create({ id: "seeded", project: s.project, cwd: s.project, title: "Seeded", choices });
    const history = new History(store, "seeded", null);
    history.appendPrompt("t", "Read fruit.txt.");
    history.append("t", {
      role: "assistant",
      text: "",
      calls: [{ id: "call00001", name: "read", args: { path: "fruit.txt" } }],
    });
    history.append("t", {
      role: "tool",
      callId: "call00001",
      name: "read",
      text: `1\t${"papaya, ".repeat(200)}`,
      ok: true,
      changed: [],
    });
    history.append("t", { role: "assistant", text: "I have read it.", calls: [] });
    store.db.close();

    s.env.KOLK_WITHOUT = "guidance";
    const { usage, stderr } = await run("Which fruit is in the file?", "-s", "seeded");
    delete s.env.KOLK_WITHOUT;
    // The tools alone are some 600 tokens and the result some 600: a server that dropped either counts fewer.
    assert.ok(usage[0] && usage[0].input_tokens > 1100, `${usage[0]?.input_tokens} tokens; ${stderr}`);
  });

  for (
    const [who, prompt] of [["at a glance", "many words ".repeat(WINDOW)], [
      "only by the server's count",
      "zqxjkvwp ".repeat(WINDOW / 3),
    ]]
  ) {
    await t.step(`reports a prompt that is too long ${who}, and does not cut it`, async () => {
      const { code, deltas, stderr } = await run(prompt!, "--mode", "chat");
      assert.deepEqual([code, deltas], [1, []], stderr);
      assert.match(stderr, who === "at a glance" ? /too long for the model's context window/ : /too long.* says: /);
    });
  }

  await t.step({
    name: "changes a file",
    ignore: size !== "best",
    async fn() {
      const { outcome, stderr } = await run(
        "Create a file hello.txt containing the text: Hello, world",
        ...AUTO,
        "-e",
        "low",
      );
      assert.deepEqual(outcome.files_changed, ["hello.txt"], stderr);
      assert.match(s.read("hello.txt")!, /Hello, world/);
    },
  });
}
