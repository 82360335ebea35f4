import { applyEdits, modify, parse, type ParseError } from "jsonc-parser";
import { probe } from "../../platform/probe.ts";
import { isRecord } from "../../protocol/validate.ts";
import type { Aim } from "./aim.ts";

type Change = [path: string[], value: unknown];

/** Sets the values that `code` gives, and keeps the file's other keys, comments and layout. */
export function mergeJson(text: string, code: string, aim: Aim): string | undefined {
  const [old, given] = [read(text), read(code) ?? read(`{${code}}`)];
  if (given === undefined) return undefined;
  if (!isRecord(old) || !isRecord(given)) return isRecord(old) ? undefined : `${code}\n`;
  const sharing = objectsSharingKeys(old, given, []);
  const [home, rival] = sharing.length ? sharing : objectsNamed(old, aim);
  if (rival) return undefined;
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return changesFrom(home?.object ?? old, given, home?.path ?? [], aim).reduce(
    (edited, [path, value]) => applyEdits(edited, modify(edited, path, value, { formattingOptions })),
    text,
  );
}

function read(text: string): unknown {
  const errors: ParseError[] = [];
  // The parser recurses, and overflows the stack on absurd nesting.
  const value: unknown = probe(() => parse(text, errors, { allowTrailingComma: true }));
  return errors.length ? undefined : value;
}

/** A part of the file may come without the objects around it. */
function objectsSharingKeys(
  object: Record<string, unknown>,
  given: Record<string, unknown>,
  path: string[],
): { object: Record<string, unknown>; path: string[] }[] {
  if (Object.keys(given).some((key) => Object.hasOwn(object, key))) return [{ object, path }];
  return Object.entries(object).flatMap(([key, inner]) =>
    isRecord(inner) ? objectsSharingKeys(inner, given, [...path, key]) : []
  );
}

/** "Add a lint script" is about `scripts`. */
function objectsNamed(
  object: Record<string, unknown>,
  aim: Aim,
): { object: Record<string, unknown>; path: string[] }[] {
  return Object.entries(object).flatMap(([key, inner]) => {
    const spellings = [key, key.replace(/ies$/, "y").replace(/s$/, "")];
    return isRecord(inner) && spellings.some(aim.mentions) ? { object: inner, path: [key] } : [];
  });
}

function changesFrom(old: unknown, given: unknown, path: string[], aim: Aim): Change[] {
  if (aim.adds && Array.isArray(old) && Array.isArray(given)) {
    const [had, has] = [old, given].map((items) => new Set(items.map((item) => JSON.stringify(item))));
    const fresh = given.filter((item) => !had?.has(JSON.stringify(item)));
    // Of a list that is sent with as many items, one has been changed.
    const isPart = has?.size !== had?.size || !fresh.every(isRecord);
    if (isPart) return fresh.length ? [[path, [...old, ...fresh]]] : [];
  }
  if (!isRecord(old) || !isRecord(given)) return JSON.stringify(old) === JSON.stringify(given) ? [] : [[path, given]];
  const removed = Object.keys(old).filter((key) => !Object.hasOwn(given, key) && aim.mayRemove(key));
  return [
    ...Object.entries(given).flatMap(([key, value]) => changesFrom(old[key], value, [...path, key], aim)),
    ...removed.map((key): Change => [[...path, key], undefined]),
  ];
}
