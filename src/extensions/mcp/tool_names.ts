/** What model servers take as a tool's name. */
const MAX_NAME_LENGTH = 64;
const MAX_SERVER_LENGTH = 30;

/** It holds no `__` and is none of the other servers', or a rule for one server could cover another. */
export function prefixOf(server: string, all: readonly string[]): string {
  const plainOf = (name: string): string => sanitize(name).replace(/_+/g, "_").replace(/^_|_$/g, "");
  const plain = plainOf(server);
  const isClear = plain === server ||
    !all.some((other) => other !== server && plainOf(other).toLowerCase() === plain.toLowerCase());
  return `mcp__${
    plain && isClear && plain.length <= MAX_SERVER_LENGTH ? plain : withHash(plain, server, MAX_SERVER_LENGTH)
  }__`;
}

/** For each of a server's tools a name of its own, which stays the same from run to run. */
export function exposedNames(prefix: string, tools: readonly string[]): string[] {
  const counts = Map.groupBy(tools, (tool) => sanitize(tool).toLowerCase());
  return tools.map((tool) => {
    const name = prefix + sanitize(tool);
    const isClear = counts.get(sanitize(tool).toLowerCase())?.length === 1 || name === prefix + tool.toLowerCase();
    return isClear && name.length <= MAX_NAME_LENGTH ? name : withHash(name, tool, MAX_NAME_LENGTH);
  });
}

function sanitize(name: string): string {
  return name.normalize("NFD").replace(/\p{M}/gu, "").replace(/[^\w-]/g, "_");
}

function withHash(name: string, original: string, longest: number): string {
  const hash = [...original].reduce((sum, char) => Math.imul(sum, 31) + (char.codePointAt(0) ?? 0) >>> 0, 0);
  const mark = hash.toString(36);
  return `${name.slice(0, longest - mark.length - 1)}-${mark}`;
}
