import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { marked, type Token } from "marked";
import { FLAG_LIST, spellingsOf, VERB_NAMES } from "../src/cli/flags.ts";
import { COMMAND_ALIASES } from "../src/session/commands/groups.ts";
import { BUILTIN_COMMANDS } from "../src/session/commands/registry.ts";
import { CHECKOUT } from "./support/scratch.ts";

const README = join(CHECKOUT, "README.md");
const PAGES = readdirSync(join(CHECKOUT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md")).map((name) => join(CHECKOUT, "docs", name));
const ALL_PAGES = [README, join(CHECKOUT, "CHANGELOG.md"), ...PAGES];

function tokensOf(page: string): Token[] {
  const all: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => void all.push(token));
  return all;
}

/** As GitHub names them. */
const anchorsOf = (page: string): string[] =>
  tokensOf(page).flatMap((token) =>
    token.type === "heading" ? token.text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-") : []
  );

const linksOf = (page: string) =>
  tokensOf(page).flatMap((token) => token.type === "link" || token.type === "image" ? token.href as string : [])
    .filter((href) => !URL.canParse(href))
    .map((href) => href.split("#"))
    .map(([file, anchor]) => ({ target: file ? join(dirname(page), file) : page, anchor }));

Deno.test("every link in the manual leads to a file, and to a heading that is there", () => {
  const broken = ALL_PAGES.flatMap((page) =>
    linksOf(page).filter(({ target, anchor }) => !existsSync(target) || anchor && !anchorsOf(target).includes(anchor))
      .map(({ target, anchor }) => `${relative(CHECKOUT, page)}: ${relative(CHECKOUT, target)}#${anchor ?? ""}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the README names every page of the manual", () => {
  const named = linksOf(README).map(({ target }) => target);
  // The protocol's reference page links to its generated files and their changelog.
  const unnamed = PAGES.filter((page) => !named.includes(page) && dirname(page) !== join(CHECKOUT, "docs/protocol"));
  assert.deepEqual(unnamed, []);
});

/** Every code span, and every line of a code block. */
const snippetsOf = (page: string): string[] =>
  tokensOf(page).flatMap((token) => token.type === "codespan" || token.type === "code" ? token.text.split("\n") : []);

const matches = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, match]) => match);

/** Asserts that the docs use at least one such name, and that all of them exist. */
function assertAllExist(namesIn: (snippet: string) => string[], exists: (name: string) => boolean) {
  const uses = ALL_PAGES.flatMap((page) =>
    snippetsOf(page).flatMap((snippet) => namesIn(snippet).map((name) => ({ page, name })))
  );
  assert.notEqual(uses.length, 0);
  const missing = uses.filter(({ name }) => !exists(name));
  assert.deepEqual(missing.map(({ page, name }) => `${relative(CHECKOUT, page)}: ${name}`), []);
}

function sourceIn(folder: string): string {
  return readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts")).map((name) => readFileSync(join(CHECKOUT, folder, name), "utf8")).join("");
}

Deno.test("every slash command that the docs name exists", () => {
  const commands = [...BUILTIN_COMMANDS.map(({ name }) => name), ...COMMAND_ALIASES.keys()].map((name) => `/${name}`);
  const routes = Object.keys(JSON.parse(readFileSync(join(CHECKOUT, "docs/protocol/openapi.json"), "utf8")).paths);
  // These are system folders, paths in a server's address, and examples of the user's own commands.
  const others = ["/etc", "/tmp", "/usr", "/v1", "/responses", "/messages", "/test", "/mcp__server__prompt"];
  assertAllExist(
    (snippet) => matches(snippet, /(?:^|-p ["']?)(\/[a-z][\w-]*)(?=$|[\s"'])/g),
    (name) => [...commands, ...routes, ...others].includes(name),
  );
});

Deno.test("every verb and task that the docs name exists", () => {
  const { tasks } = JSON.parse(readFileSync(join(CHECKOUT, "deno.json"), "utf8"));
  const { scripts } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  assertAllExist(
    (snippet) => matches(snippet, /(?:^|\| |\$\()kolk ([a-z]+)/g),
    (name) => VERB_NAMES.some((verb) => verb === name),
  );
  assertAllExist((snippet) => matches(snippet, /\bdeno task ([\w:-]+)/g), (name) => name in tasks);
  assertAllExist((snippet) => matches(snippet, /^npm run ([\w:-]+)/g), (name) => name in scripts);
});

Deno.test("every flag that the docs name exists", () => {
  const kolkFlags = FLAG_LIST.flatMap(spellingsOf);
  // Slash commands and scripts parse their own flags, so there is no table of those.
  const [commands, scripts] = [sourceIn("src/session/commands"), sourceIn("scripts")];
  const isIn = (source: string, flag: string) => new RegExp(`(?<![\\w-])${flag}(?![\\w-])`).test(source);
  const flagsIn = (text = "") => matches(text.replace(/"[^"]*"|'[^']*'/g, ""), /(?:^|\s)(--?[a-zA-Z][\w-]*)/g);

  assertAllExist(
    (snippet) => flagsIn(/(?:(?:^|\| |\$\(|while |\) )kolk|^npm start --) ([^|#;]*)/.exec(snippet)?.[1]),
    (flag) => kolkFlags.includes(flag),
  );
  // After /mcp add, the flags belong to the server's own command.
  assertAllExist((snippet) => flagsIn(/^\/(?!mcp add).*/.exec(snippet)?.[0]), (flag) => isIn(commands, flag));
  assertAllExist(
    (snippet) => flagsIn(/^(?:deno task|npm run) [^#]*/.exec(snippet)?.[0]),
    (flag) => isIn(scripts, flag),
  );
  assertAllExist(
    (snippet) => /^\s*--?\w/.test(snippet) ? flagsIn(snippet) : [],
    (flag) => kolkFlags.includes(flag) || isIn(commands, flag) || isIn(scripts, flag),
  );
});

Deno.test("every path that the developer pages name exists", () => {
  const isThere = (path: string) => [CHECKOUT, join(CHECKOUT, "src")].some((root) => existsSync(join(root, path)));
  const paths = PAGES.filter((page) => dirname(page).endsWith("dev")).flatMap(snippetsOf)
    .flatMap((snippet) => matches(snippet, /^([a-z]+\/(?:[\w/]+(?:\.ts)?)?)$/g));
  assert.ok(paths.includes("agent/loop.ts"));
  assert.deepEqual(paths.filter((path) => path !== "zod/mini" && !isThere(path)), []);
});
