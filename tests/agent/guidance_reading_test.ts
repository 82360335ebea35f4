import assert from "node:assert/strict";
import { chooseFiles } from "../../src/agent/guidance/relevance.ts";
import { isTestFile } from "../../src/agent/guidance/paths.ts";
import { readRequest } from "../../src/agent/guidance/request.ts";
import { readSteps } from "../../src/agent/guidance/steps.ts";
import { isSmall } from "../../src/providers/connection.ts";

Deno.test("a prompt asks for an answer or for a change", () => {
  const expected = {
    change: [
      "Add a flag",
      "can you fix the parser?",
      "The total is wrong.",
      "Why does it crash? Fix it.",
      "tests fail",
      "Arregla la función suma",
      "修复a.py中的add函数",
    ],
    answer: [
      "How do I add a flag?",
      "Explain main.py",
      "Is this a bug?",
      "Fix nothing, don't change any file",
      "¿Qué hace?",
      "Explica qué hace mul",
    ],
    unclear: ["Napraw funkcję suma", "hello"],
  };
  for (const [wants, prompts] of Object.entries(expected)) {
    for (const prompt of prompts) assert.equal(readRequest(prompt).wants, wants, prompt);
  }
});

Deno.test("tests are told from code by their path", () => {
  for (const path of ["test/a.js", "a.test.ts", "test_a.py", "a_test.go", "src/ATest.java", "test.c"]) {
    assert.ok(isTestFile(path), path);
  }
  for (const path of ["latest.js", "contest/a.py", "inspect.py"]) assert.ok(!isTestFile(path), path);
});

Deno.test("a block's file is read from wherever models put it", () => {
  const replies = [
    "src/a.py\n```\nx = 1\n```",
    "**src/a.py:**\n```python\nx = 1\n```",
    "### File: `src/a.py`\r\n\r\n```python\r\nx = 1\r\n```",
    "```python\n# Content of src/a.py\nx = 1\n```",
    "```python src/a.py\nx = 1\n```",
    "```python\n# src/a.py\nx = 1\n```",
    "```\nsrc/a.py\n```\n\n```\nx = 1\n```",
    "```\nsrc/a.py\n```\nx = 1\n```",
    "1. src/a.py\n   ```\n   x = 1\n   ```",
  ];
  for (const reply of replies) {
    const steps = readSteps(reply, false).map((step) => step.kind === "block" && [step.title, step.code]);
    assert.deepEqual(steps, [["src/a.py", "x = 1"]], reply);
  }
});

Deno.test("a verb counts only at the start of a line, and not inside code", () => {
  assert.deepEqual(readSteps("You could RUN this.\nRun it.\nRUN make\nRUN rm -r bui", true), [{
    kind: "run",
    rest: "make",
  }]);
  for (const code of ["FROM debian\nRUN make", "RUN make"]) {
    assert.deepEqual(readSteps(`Dockerfile\n\`\`\`\n${code}\n\`\`\``, false).map(({ kind }) => kind), ["block"]);
  }
});

Deno.test("the files shown are those that a person would open", () => {
  const files = Object.entries({
    "README.md": "Use parse_date to read the invoice dates.",
    "app/dates.py": "def parse_date(text):\n    return FORMAT\n",
    "app/formats.py": "FORMAT = 'iso'\n",
    "app/mail.py": "def send_invoice(to):\n    pass\n",
    "tests/test_dates.py": "from app.dates import parse_date\n",
  }).map(([path, text]) => ({ path, text }));
  const chosen = (prompt: string) => chooseFiles(readRequest(prompt), "", files, 6000).map(({ path }) => path);
  assert.deepEqual(chosen("Fix parse_date"), ["app/dates.py"]);
  assert.deepEqual(chosen("What does parse_date return?"), ["app/dates.py", "app/formats.py"]);
  assert.deepEqual(chosen("Invoices are sent twice when sending, fix that"), ["app/mail.py"]);
  assert.deepEqual(chosen("Add a line to readme.md"), ["README.md"]);
  assert.deepEqual(chosen("Write bin/send.sh, which should send an invoice"), []);
  assert.deepEqual(chosen("What is a mutex?"), []);
});

Deno.test("a model is small by the server's count, or else by its name", () => {
  const small = (id: string, parameters?: number) => isSmall({ id, parameters });
  assert.deepEqual(["qwen2.5-coder-1.5b", "llama3.2:3b", "smollm2:360m"].map((id) => small(id)), [true, true, true]);
  for (const id of ["qwen3:4b", "qwen3-30b-a3b", "mixtral-8x7b", "gpt-4.1-1m", "x-7b-1m"]) assert.ok(!small(id), id);
  assert.ok(!small("tuned-1b", 8e9));
});
