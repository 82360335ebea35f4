/** The longest tool name that model servers accept. */
const MAX_NAME_LENGTH = 64;
const MAX_SERVER_LENGTH = 30;

/** The prefix is unique and its server part has no `__`, so that a rule for one server never covers another. */
export function prefixOf(server: string, all: readonly string[]): string {
  const plainOf = (name: string): string => sanitize(name).replace(/_+/g, "_").replace(/^_|_$/g, "");
  const plain = plainOf(server);
  const isUnique = plain === server ||
    !all.some((other) => other !== server && plainOf(other).toLowerCase() === plain.toLowerCase());
  return `mcp__${
    plain && isUnique && plain.length <= MAX_SERVER_LENGTH ? plain : withHash(plain, server, MAX_SERVER_LENGTH)
  }__`;
}

/** Gives each of a server's tools a unique name that is stable across runs. */
export function exposedNames(prefix: string, tools: readonly string[]): string[] {
  const counts = Map.groupBy(tools, (tool) => sanitize(tool).toLowerCase());
  return tools.map((tool) => {
    const name = prefix + sanitize(tool);
    const isUnique = counts.get(sanitize(tool).toLowerCase())?.length === 1 || name === prefix + tool.toLowerCase();
    return isUnique && name.length <= MAX_NAME_LENGTH ? name : withHash(name, tool, MAX_NAME_LENGTH);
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
