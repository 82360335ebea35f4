import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { marked, type Token } from "marked";
import { CHECKOUT } from "./support/scratch.ts";

const README = join(CHECKOUT, "README.md");
const PAGES = readdirSync(join(CHECKOUT, "docs")).filter((name) => name.endsWith(".md"))
  .map((name) => join(CHECKOUT, "docs", name));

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
  const broken = [README, ...PAGES].flatMap((page) =>
    linksOf(page).filter(({ target, anchor }) => !existsSync(target) || anchor && !anchorsOf(target).includes(anchor))
      .map(({ target, anchor }) => `${relative(CHECKOUT, page)}: ${relative(CHECKOUT, target)}#${anchor ?? ""}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("the README names every page of the manual", () => {
  const named = linksOf(README).map(({ target }) => target);
  assert.deepEqual(PAGES.filter((page) => !named.includes(page)), []);
});
