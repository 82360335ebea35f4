// The code index and the memories with a real embedding model. Only the chat model is scripted.
import assert from "node:assert/strict";
import { setUpEmbedder, startOllama } from "../../scripts/model/mod.ts";
import { wordsIn } from "../../src/context/tokenizer.ts";
import { scenario } from "../support/scratch.ts";

const PROJECT: Record<string, string> = {
  "src/a.js": "export function checkPassword(user, password) {\n  return verifyHash(user.credentials, password);\n}\n",
  "src/b.js": "export function resizeImage(image, width, height) {\n  return scalePixels(image, width, height);\n}\n",
  "src/c.js": "export function invoiceTotal(invoice) {\n  return invoice.price + invoice.tax - invoice.discount;\n}\n",
  "src/d.js": "export function retryRequest(socket, timeout) {\n  return reconnect(socket, backoff(timeout));\n}\n",
  "src/e.js": "export function sortRows(table, column) {\n  return table.rows.toSorted(compareBy(column));\n}\n",
};
const QUESTIONS = { "Where are photos made smaller?": "src/b.js", "How is login authentication done?": "src/a.js" };
const FACTS = ["Has a dog named Rex", "Deploys on Fridays", "Prefers tabs over spaces"];

scenario("Ollama's embeddings find code and memories by their meaning", async (s) => {
  const embeddingModel = await setUpEmbedder({ log: console.error });
  const ollama = await startOllama({ log: console.error });
  s.after(() => ollama.stop());
  s.env.OLLAMA_HOST = ollama.origin;
  s.settings({ memory: { semantic: { enabled: true, embeddingModel, maxMemories: 1 } } });
  s.repository(PROJECT);
  const run = async (prompt: string) => {
    const { code, stdout, stderr } = await s.prompt(prompt);
    assert.equal(code, 0, stderr);
    return stdout;
  };

  assert.match(await run("/index"), /5 chunks embedded/);
  for (const [question, path] of Object.entries(QUESTIONS)) {
    assert.deepEqual(wordsIn(question).filter((word) => wordsIn(PROJECT[path]!).includes(word)), []);
    await run(question);
    assert.equal(/^src\/.*/m.exec(s.server.messages[1].content)?.[0], path, question);
  }

  for (const chat of ["thanks, now commit it", "good morning, my friend"]) {
    await run(chat);
    assert.doesNotMatch(s.server.messages[1].content, /^src\//m, chat);
  }

  for (const fact of FACTS) await run(`/memory save ${fact}`);
  await run("What is my pet called?");
  assert.deepEqual(FACTS.filter((fact) => s.server.messages[1].content.includes(fact)), [FACTS[0]]);
});
