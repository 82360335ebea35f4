import type { LanguageName } from "../language.ts";
import { c } from "./c.ts";
import { csharp } from "./csharp.ts";
import { css } from "./css.ts";
import { go } from "./go.ts";
import { java } from "./java.ts";
import { javascript } from "./javascript.ts";
import { php } from "./php.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust.ts";
import { shell } from "./shell.ts";
import type { Syntax } from "./syntax.ts";

/** A data file has a syntax tree, but defines nothing that code refers to. */
const data: Syntax = { definitions: {}, imports: {}, wrappers: [], decorators: [], identifiers: [] };

export const SYNTAXES: Record<LanguageName, Syntax> = {
  c,
  cpp: c,
  csharp,
  css,
  go,
  java,
  javascript,
  php,
  python,
  ruby,
  rust,
  shell,
  toml: data,
  tsx: javascript,
  typescript: javascript,
  yaml: data,
};
