// Every reader of text that kolk has of its own. Each gets three texts, and uses as many as it needs.
import { failingPart, failureNames, isMissingRunner } from "../../src/agent/check/failures.ts";
import { taskInstruction } from "../../src/agent/guided/instructions.ts";
import { readSteps } from "../../src/agent/guided/reply_parser.ts";
import { announcesAction, repeatedPassage, repeatsPhrase } from "../../src/agent/stalls.ts";
import { parseArguments } from "../../src/cli/arguments.ts";
import { readNewEntry } from "../../src/session/commands/mcp.ts";
import { parseJsonc } from "../../src/config/jsonc.ts";
import { splitToolList, translateRule } from "../../src/extensions/claude_rules.ts";
import { parseHookOutput } from "../../src/extensions/hooks/output.ts";
import { readDocument } from "../../src/extensions/prompts/prompt_file.ts";
import { injectionIn } from "../../src/extensions/prompts/injection_check.ts";
import { commandsIn, numbered } from "../../src/extensions/prompts/template.ts";
import { readSaga } from "../../src/orchestration/saga/saga_format.ts";
import { normalize } from "../../src/platform/paths.ts";
import { parseSlash, withoutSagaWord } from "../../src/protocol/slash.ts";
import { printable, splitWords, stripEscapes } from "../../src/util/text.ts";
import { redactKeys } from "../../src/protocol/key_redaction.ts";
import { ReasoningSplitter } from "../../src/providers/reasoning_splitter.ts";
import { cluesIn } from "../../src/context/locate/clues.ts";
import { mentionsIn, readDefinitionMention } from "../../src/context/mentions/parse.ts";
import { codeIdentifiersIn, hasKeyword, keywordsIn } from "../../src/context/tokenizer.ts";
import { expandBraces, hasWildcard, matchesName, matchesStars } from "../../src/safety/glob.ts";
import { judge } from "../../src/safety/judge.ts";
import type { PolicyPaths } from "../../src/safety/policy.ts";
import { parseRule } from "../../src/safety/rules.ts";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { titleFrom } from "../../src/session/state.ts";
import { decodeArguments } from "../../src/tools/calls/arguments.ts";
import { CallTextBuffer } from "../../src/tools/calls/call_text_buffer.ts";
import { readLiteral } from "../../src/tools/calls/loose_json.ts";
import { findTextCalls } from "../../src/tools/calls/text_calls.ts";
import { editText } from "../../src/tools/edits/edit_text.ts";
import { hunksIn } from "../../src/merge/hunks.ts";
import { mergeBlock, type MergeContext } from "../../src/merge/merge.ts";
import { parseQuery } from "../../src/tools/symbols/symbol.ts";
import { InputDecoder } from "../../src/tui/terminal/input_decoder.ts";
import { MarkdownStream } from "../../src/tui/text/markdown_stream.ts";
import { CALLS, CODE, FAILURES, KEYS, MARKDOWN, PROMPTS, RULES, SECRETS, SHELL } from "./pieces.ts";

export interface Parser {
  pieces: readonly string[];
  read(text: string, second: string, third: string): unknown;
}

const PLACES: PolicyPaths = {
  home: "/home/me",
  kolkHome: "/home/me/.kolk",
  ownFiles: [],
  root: "/home/me/app",
  cwd: "/home/me/app",
  env: { HOME: "/home/me" },
  realPath: normalize,
};

const each = (pieces: readonly string[], ...readers: Parser["read"][]): Parser => ({
  pieces,
  read: (...texts) => readers.map((read) => read(...texts)),
});

/** As a stream would bring it. */
const inParts = (text: string): string[] => text.match(/[^]{1,50}/g) ?? [];

const UNANSWERED: MergeContext = {
  mentions: (name) => name === "f",
  removes: () => Promise.resolve(false),
  replaces: () => Promise.resolve(undefined),
};

const merging = (path: string, pieces = CODE): Parser =>
  each(
    pieces,
    (text, other) => mergeBlock(path, text, other, UNANSWERED),
    (text, other) => mergeBlock(path, other, text, UNANSWERED),
  );

export const PARSERS: Readonly<Record<string, Parser>> = {
  "calls in text": each(CALLS, (text) => findTextCalls(text, (name) => name === "read" || name === "write")),
  "literals": each(CALLS, (text) => readLiteral(text, 0), decodeArguments),
  "streamed replies": each(CALLS, (text) => {
    const [held, reply] = [new CallTextBuffer(), new ReasoningSplitter(() => {})];
    for (const part of inParts(text)) reply.addContent(part), held.add(part);
    return reply.finish();
  }),
  "shell commands": {
    pieces: SHELL,
    read: (command) => judge("bash", { kind: "command", command }, { tier: "ask", rules: [], places: PLACES }),
  },
  "rules": {
    pieces: RULES,
    read(text, subject) {
      const rules = ["read", "bash", "fetch"].map((tool) => parseRule(`deny ${tool}(${text})`, "user"));
      const policy = { tier: "ask", rules, places: PLACES } as const;
      return Promise.all([
        judge("read", { kind: "read", path: normalize(`${PLACES.root}/${subject}`) }, policy),
        judge("bash", { kind: "command", command: subject }, policy),
        judge("fetch", { kind: "network", url: `https://example.com/${subject}` }, policy),
      ]);
    },
  },
  "whole rules": each(
    RULES,
    (text) => splitToolList(text).map((rule) => translateRule("allow", rule)),
    (text) => parseRule(text, "user"),
  ),
  "globs": each(RULES, hasWildcard, expandBraces, matchesName, matchesStars),
  "terminal input": each(KEYS, (text) => {
    const decoder = new InputDecoder();
    return [inParts(text).map((part, now) => decoder.decode(part, now)), decoder.flush()];
  }),
  "terminal output": each(KEYS, stripEscapes, printable),
  "mentions": each(PROMPTS, mentionsIn, (text) => readDefinitionMention(text.slice(0, 500)), parseQuery),
  "typed lines": each(
    PROMPTS,
    (text) => parseSlash(text),
    redactKeys,
    withoutSagaWord,
    splitWords,
    (text) => titleFrom([text]),
  ),
  "questions": each(PROMPTS, hasKeyword, keywordsIn, codeIdentifiersIn, (text) => cluesIn({ text })),
  "requests": each(PROMPTS, (text) => taskInstruction(text, [], () => false)),
  "flags": each(PROMPTS, (...argv) => parseArguments(["-p", ...argv])),
  "/mcp add": each(PROMPTS, (text) => readNewEntry(`name ${text}`)),
  "front matter": { pieces: MARKDOWN, read: (text, body) => readDocument(`---\n${text}\n---\n${body}`) },
  "command files": each(MARKDOWN, commandsIn, numbered, injectionIn),
  "saga files": each(MARKDOWN, (text) => readSaga(`# Saga\n\n## Goal\n\n${text}`)),
  "guided replies": each(MARKDOWN, (text) => readSteps(text, false)),
  "stalls": each(MARKDOWN, (text) => announcesAction(text, false), repeatedPassage, repeatsPhrase),
  "markdown": each(
    MARKDOWN,
    (text) =>
      new MarkdownStream({ width: 80, highlighter: { spans: (code) => [{ text: code }] } })
        .add(printable(text)),
  ),
  "failure output": each(FAILURES, (text) => failingPart(text, 2000), failureNames, isMissingRunner),
  "hook answers": each(
    CALLS,
    (stdout, stderr) => parseHookOutput({ event: "PreToolUse", timeoutMs: 1 }, { code: 0, stdout, stderr }),
  ),
  "edits in a text": each(CODE, (text, old, replacement) => editText(text, { old, new: replacement }, "a.ts")),
  "edits of a text": each(CODE, (old, text, replacement) => editText(text, { old, new: replacement }, "a.ts")),
  "edits to a text": each(CODE, (replacement, old) => editText(`a\n  ${old}\n`, { old, new: replacement }, "a.ts")),
  "hunks": each(CODE, (text) => hunksIn(text, "diff"), (text) => hunksIn(text, "")),
  "merging code": merging("a.ts"),
  "merging Python": merging("a.py"),
  "merging JSON": merging("a.json"),
  "merging prose": merging("a.md", MARKDOWN),
  "merging YAML": merging("a.yml"),
  "merging TOML": merging("a.toml"),
  "merging lists": merging("requirements.txt"),
  "merging plain text": merging("a.kt"),
  "settings": each(CODE, (text) => parseJsonc(text, "settings.json")),
  "secrets": each(SECRETS, (text) => scrubberFor({})(text)),
  "secret files": each(
    SECRETS,
    (text) => [".env", "secrets.yml", ".pgpass"].map((file) => scrubberFor({})(text, file)),
  ),
};
