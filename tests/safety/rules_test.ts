import assert from "node:assert/strict";
import { KolkError } from "../../src/protocol/errors.ts";
import { parseRule, type RuleSource } from "../../src/safety/rules.ts";
import { judgeLine, policyOf } from "./support.ts";

Deno.test("rules are read as people type them", () => {
  const spellings = {
    "allow bash(git *)": "allow bash(git *)",
    "  ALLOW  Exec ( git Log * ) ": "allow bash(git Log *)",
    "allow Bash(npm test:*)": "allow bash(npm test *)",
    "deny fetch": "deny fetch",
    "deny bash(*)": "deny bash(*)",
    "allow bash(echo $(date))": "allow bash(echo $(date))",
    "allow mcp(github__*)": "allow mcp(github__*)",
    "deny mcp__github__*": "deny mcp(github__*)",
  };
  for (const [typed, text] of Object.entries(spellings)) {
    assert.equal(parseRule(typed, "user").text, text);
    assert.deepEqual(parseRule(text, "user"), parseRule(typed, "user"));
  }
  assert.equal(parseRule("bash(git *)", "flag").text, "allow bash(git *)");
  assert.equal(parseRule("deny bash", "flag").effect, "deny");
});

Deno.test("a broken rule is a usage error with the cause and an example", () => {
  const causes = {
    "bash(git *)": "allow or deny",
    "allow": "no tool",
    "deny bsh(rm *)": "unknown tool",
    "allow bash(git *": "parentheses",
    "allow bash git *": "parentheses",
    "allow bash()": "empty",
    "deny memory(save)": "does not take one",
    [`deny read(${"{a,b}".repeat(20)})`]: "too many",
  };
  for (const [text, cause] of Object.entries(causes)) {
    assert.throws(
      () => parseRule(text, "user"),
      (error) =>
        error instanceof KolkError && error.kind === "usage" && RegExp(`${cause}.*like "allow`).test(error.message),
      text,
    );
  }
});

Deno.test("no project rule overrides a user's deny", async () => {
  const cases: [string, string][] = [
    ["deny:user allow:project", "deny"],
    ["deny:session allow:project", "deny"],
    ["deny:user deny:project allow:project", "deny"],
    ["allow:user deny:project", "deny"],
    ["deny:project allow:project", "allow"],
    ["deny:user allow:project allow:flag", "allow"],
    ["deny:user allow:user allow:project", "allow"],
  ];
  for (const [order, expected] of cases) {
    const rules = order.split(" ").map((entry) => entry.split(":"))
      .map(([effect, source]) => parseRule(`${effect} bash(ls *)`, source as RuleSource));
    assert.equal((await judgeLine("ls", { ...policyOf("ask"), rules })).outcome, expected, order);
  }
});

Deno.test("a command's rule with no-break spaces is the rule with plain ones", () => {
  assert.deepEqual(
    parseRule("deny\u00a0bash(git\u00a0push\u00a0*)", "user"),
    parseRule("deny bash(git push *)", "user"),
  );
});
