import * as z from "zod/mini";
import { absolutePath, resolve } from "../../platform/paths.ts";
import { KolkError } from "../../protocol/errors.ts";
import type { PolicyPaths } from "../../safety/policy.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { quoteWord, splitWords } from "../../util/text.ts";
import { inMilliseconds, validateLoosely } from "../lenient_config.ts";

const value = z.union([z.string(), z.number(), z.boolean()], "expected a string");
const values = z.record(z.string(), value);

/** For an authorization server that does not register clients by itself. */
const oauthSchema = z.partial(z.object({
  clientId: z.string(),
  clientSecret: z.string(),
  callbackPort: z.int().check(z.positive(), z.lte(65_535)),
  scopes: z.string(),
}));

const entrySchema = z.partial(z.object({
  type: z.enum(["stdio", "http", "streamable-http", "streamableHttp", "streamable_http", "sse"]),
  command: z.string(),
  args: z.array(value),
  env: values,
  cwd: z.string(),
  url: z.string(),
  headers: values,
  oauth: oauthSchema,
  timeout: z.number().check(z.positive()),
  disabled: z.boolean(),
  enabled: z.boolean(),
}));

export type ServerEntry = z.infer<typeof entrySchema>;

export type Address =
  & { timeoutMs: number | undefined }
  & (
    | { kind: "stdio"; argv: string[]; env: Record<string, string>; cwd: string }
    | RemoteAddress
  );

export interface RemoteAddress {
  kind: "http" | "sse";
  url: URL;
  headers: Record<string, string>;
  oauth: z.infer<typeof oauthSchema>;
}

export function checkEntry(given: unknown): ServerEntry {
  const checked = validateLoosely(entrySchema, given);
  if (checked.problem !== undefined) throw new KolkError(checked.problem);
  if (!checked.value.command?.trim() && !checked.value.url) throw new KolkError("it has neither a command nor a url");
  return checked.value;
}

export function isDisabled({ disabled, enabled }: ServerEntry): boolean {
  return disabled === true || enabled === false;
}

/** Returns undefined for a remote server. If an entry has both, `url` wins unless `type` is "stdio". */
function commandOf({ command, type, url }: ServerEntry): string | undefined {
  return type === "stdio" || !url ? command : undefined;
}

/** Describes an entry with the names, but not the values, of its variables and headers. */
export function describeEntry(entry: ServerEntry): string {
  const { args = [], url, env = {}, headers = {} } = entry;
  const command = commandOf(entry);
  const given = Object.keys(command ? env : headers);
  const target = command ? [command, ...args.map((arg) => quoteWord(String(arg)))].join(" ") : url;
  return `${target}${given.length ? ` (with ${given.join(", ")})` : ""}`;
}

export function addressOf(
  entry: ServerEntry,
  { env, home, root }: Pick<PolicyPaths, "env" | "home" | "root">,
): Address {
  const known: Record<string, string | undefined> = { CLAUDE_PROJECT_DIR: root, workspaceFolder: root, ...env };
  const fill = (text: unknown): string =>
    String(text).replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const found = Object.hasOwn(known, name) ? known[name] : undefined;
      if (found === undefined && fallback === undefined) throw new KolkError(`the variable ${name} is not set`);
      return found || (fallback ?? "");
    });
  const filled = (table: ServerEntry["env"] = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(table).map(([name, text]) => [name, fill(text)]));
  const timeoutMs = entry.timeout && inMilliseconds(entry.timeout);
  const { args, type } = entry;
  const command = commandOf(entry);
  if (command) {
    const cwd = resolve(absolutePath(fill(entry.cwd ?? "."), { cwd: root, home }));
    // `command` may also hold a whole command line.
    const isLine = !args?.length && !tryOrUndefined(() => Deno.statSync(resolve(cwd, fill(command))));
    const argv = [...isLine ? splitWords(command) : [command], ...args ?? []]
      .map((word) => fill(word).replace(/^~(?=\/|$)/, () => home));
    return { kind: "stdio", argv, env: filled(entry.env), cwd, timeoutMs };
  }
  const url = URL.parse(fill(entry.url));
  if (!url || !/^https?:$/.test(url.protocol)) throw new KolkError("its url is not an http or https URL");
  const isOld = type === "sse" || (!type && url.pathname.endsWith("/sse"));
  const oauth = { ...entry.oauth, clientSecret: entry.oauth?.clientSecret && fill(entry.oauth.clientSecret) };
  return { kind: isOld ? "sse" : "http", url, headers: filled(entry.headers), oauth, timeoutMs };
}

/** A server replaces the folders on its command line with the roots that it is offered, so such a one gets none. */
export function takesRoots(address: Address): boolean {
  if (address.kind !== "stdio") return true;
  return !address.argv.slice(1).some((word) =>
    word && tryOrUndefined(() => Deno.statSync(resolve(address.cwd, word)).isDirectory)
  );
}
