// Decides where in a list a new member is inserted.
import { hasElision } from "./elisions.ts";
import type { Insertion } from "./list_edits.ts";
import { exportOf, isDefinition, type Member, removalName, textOf } from "./members.ts";
import type { ListPair } from "./pair_by_content.ts";
import type { Pairs } from "./pair_by_name.ts";
import { tokensIn } from "./similarity.ts";

const VERSION = /^\[?v?\d+\.\d/;

/** A member goes next to its neighbors from the block if the file has them, and otherwise with others of its kind. */
export function planInsertions({ container, givens }: ListPair, added: readonly Member[], pairs: Pairs): Insertion[] {
  const places = new Map<Member, number>();
  const indexOf = (given: Member | undefined): number | undefined => {
    let old = given && pairs.get(given);
    while (old && old.parent !== container) old = old.parent;
    return old && container.members.indexOf(old);
  };
  for (const member of added) {
    const at = givens.indexOf(member);
    const previous = givens.slice(0, at).findLast((one) => pairs.has(one) || places.has(one));
    const next = givens.slice(at).find((one) => pairs.has(one));
    const touches = (start: number, end: number): boolean => !hasElision(member.source, start, end);
    const after = previous && touches(previous.end, member.start)
      ? indexOf(previous) ?? places.get(previous)
      : undefined;
    const before = next && touches(member.end, next.start) ? indexOf(next) : undefined;
    const follows = previous && (isDefinition(previous) || !isDefinition(member)) && !isOpening(previous) &&
      !(isDefinition(member) && isClosing(previous));
    const precedes = next && (isDefinition(member) || !isDefinition(next) || after === (before ?? 0) - 1);
    const place = (follows ? after : undefined) ?? (precedes && before !== undefined ? before - 1 : undefined);
    // In C, a function has to be declared before its use.
    const isC = /^c(?:pp)?$/.test(member.source.format) && container.kind !== "class" && member.name !== "";
    const user = isC
      ? indexOf(givens.slice(0, at).find((one) => pairs.has(one) && tokensIn(textOf(one)).includes(member.name)))
      : undefined;
    if (user !== undefined) {
      places.set(member, user - 1);
      continue;
    }
    const isFirst = member.kind === "preamble" ||
      (member.source.format === "markdown" && member.kind === "item" && place === undefined);
    places.set(member, Math.max(place !== undefined && !isFirst ? place : defaultIndex(member, container), -1));
  }
  return [...places].map(([member, after]) => ({ member, after }));
}

function isOpening({ kind }: Member): boolean {
  return kind === "import" || kind === "preamble";
}

/** Whether a member belongs at the end of a file, as exports, tests and the entry point do. */
function isClosing(member: Member): boolean {
  const { kind, name, owner, source, decorators } = member;
  if (source.format === "markdown") return /^licen[cs]e/i.test(name);
  if (kind === "module") return decorators.some((span) => textOf(member, span) === "#[cfg(test)]");
  return (kind === "variable" && exportOf(member) !== "" && (owner === "module" || name.startsWith("export "))) ||
    (kind === "function" && name === "main") || /^if __name__\b/.test(textOf(member));
}

/** Returns the index of the last of the comments, clauses and imports that open a list. */
export function endOfOpening({ members }: Member, withImports = true): number {
  const isStart = (member: Member): boolean =>
    member.kind === "comment" || member.kind === "preamble" || (withImports && member.kind === "import") ||
    /^(?:["']use \w+["']|#pragma once|declare ?\(|#!?\[|#define \w+$|set -\w)/.test(textOf(member).slice(0, 80)) &&
      !isDefinition(member);
  const end = members.findIndex((member) => !isStart(member));
  return (end < 0 ? members.length : end) - 1;
}

function defaultIndex(member: Member, container: Member): number {
  const olds = container.members;
  const { kind, name, source } = member;
  const lastOf = (test: (old: Member) => boolean, end = olds.length): number | undefined => {
    const at = olds.slice(0, end).findLastIndex(test);
    return at < 0 ? undefined : at;
  };
  const firstOf = (test: (old: Member) => boolean): number => {
    const at = olds.findIndex(test);
    return at < 0 ? olds.length : at;
  };
  if (kind === "preamble") return textOf(member).startsWith("#!") ? -1 : lastOf((old) => old.kind === "preamble") ?? -1;
  // A new version comes first in a changelog.
  if (source.format === "markdown" && VERSION.test(name)) return firstOf((old) => VERSION.test(old.name)) - 1;
  if (kind === "entry" || kind === "item") {
    const end = member.type.startsWith("[[")
      ? olds.length
      : firstOf((old) => old.kind === "module" || old.type.startsWith("[["));
    return lastOf((old) => old.kind === kind && old.type === member.type && source.format !== "lines", end) ?? end - 1;
  }
  if (isClosing(member) || kind === "rule") return olds.length - 1;
  const words = new Set(tokensIn(textOf(member)));
  // A member must come after the definitions that it uses.
  const needed = kind === "function" ? -1 : lastOf((old) => old.name !== "" && words.has(old.name)) ?? -1;
  if (kind === "variable") {
    const ownKind = lastOf(
      (old) => old.kind === kind && !isClosing(old),
      container.parent && member.needsComma ? undefined : firstOf(isDefinition),
    );
    const lastField = container.kind === "class" ? lastOf((old) => old.kind === kind) : undefined;
    return Math.max(needed, ownKind ?? lastField ?? endOfOpening(container));
  }
  const isHidden = (old: Member): boolean =>
    old.kind === "statement" && /^(?:private|protected)\s*:?$/.test(textOf(old));
  const isPeer = (old: Member): boolean => !isClosing(old) && (kind === "statement" || isDefinition(old));
  const isOwnKind = (old: Member): boolean =>
    isPeer(old) && (old.kind === kind || (kind === "function" && old.kind === "class"));
  const peer = lastOf((old) => kind === "statement" && old.kind === kind && removalName(old) === removalName(member)) ??
    lastOf((old) => old.name === name && name !== "" && old.kind === kind) ??
    lastOf((old) => member.owner !== "" && old.owner === member.owner) ??
    lastOf(isOwnKind, firstOf(isHidden)) ?? lastOf(isOwnKind) ?? lastOf(isPeer);
  const preceding = lastOf(
    (old) => !isClosing(old) && (old.kind !== "statement" || container.kind === "class"),
    container.parent
      ? undefined
      : firstOf((old) =>
        isClosing(old) || (old.kind === "statement" && kind !== "block" && olds.indexOf(old) > endOfOpening(container))
      ),
  );
  return Math.max(needed, peer ?? preceding ?? -1, endOfOpening(container));
}
