import type { Format, ParsedSource } from "./members.ts";

/** What is put before and after a block, and how many levels of members that adds. */
type Wrapper = readonly [before: string, after: string, depth: number];

const BARE: Wrapper = ["", "", 0];
const CLASS: Wrapper = ["class W__ {\n", "\n}", 1];
const ENUM: Wrapper = ["enum W__ {\n", "\n}", 1];
const OBJECT: Wrapper = ["W__ = {\n", "\n}", 1];
/** An excerpt may open a class and never close it. */
const unclosed = (closer: string, before = ""): Wrapper[] =>
  [1, 2, 3].map((count) => [before, closer.repeat(count), 0]);
const SCRIPT: Wrapper[] = [BARE, CLASS, OBJECT, ...unclosed("\n}"), ["", "\n})", 0]];
const TYPED: Wrapper[] = [...SCRIPT, ["interface W__ {\n", "\n}", 1]];
const C: Wrapper[] = [BARE, ["struct W__ {\n", "\n};", 1], ["enum W__ {\n", "\n};", 1], ...unclosed("\n};")];

const WRAPPERS: Partial<Record<Format, Wrapper[]>> = {
  c: C,
  cpp: C,
  csharp: [BARE, CLASS, ENUM, ...unclosed("\n}")],
  css: [BARE, ["W__ {\n", "\n}", 1], ["@keyframes W__ {\n", "\n}", 1], ...unclosed("\n}")],
  go: [BARE, ["const (\n", "\n)", 1], ["type W__ struct {\n", "\n}", 1], ["type W__ interface {\n", "\n}", 1], [
    "type (\n",
    "\n)",
    1,
  ]],
  java: [BARE, CLASS, ENUM, ...unclosed("\n}")],
  javascript: SCRIPT,
  json: [BARE, ["{\n", "\n}", 0]],
  php: [
    ["<?php\n", "", 0],
    ["<?php class W__ {\n", "\n}", 1],
    ["<?php enum W__ {\n", "\n}", 1],
    ...unclosed("\n}", "<?php\n"),
  ],
  python: [BARE, OBJECT],
  ruby: [BARE, OBJECT, ...unclosed("\nend")],
  rust: [BARE, ["struct W__ {\n", "\n}", 1], ENUM, ...unclosed("\n}")],
  tsx: TYPED,
  typescript: TYPED,
};

/** The ways to make a block parse, the plainest first. */
export function wrappersFor({ format, root, text }: ParsedSource, code: string, indent: string): readonly Wrapper[] {
  if (format === "php" && /^\s*</.test(code) && /<\?(?:php|=)/.test(code)) return [BARE, ...unclosed("\n}")];
  if (format === "python" && indent) return [["class W__:\n", "", 1], OBJECT];
  if (format === "json" && text[(root.list?.start ?? 0) - 1] === "[" && /^\s*\{/.test(code)) return [["[\n", "\n]", 0]];
  return WRAPPERS[format] ?? [BARE];
}
