import * as z from "zod/mini";
import type { Settings } from "../config/schema.ts";
import { readJsonFile } from "../config/settings_file.ts";
import { basename } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { isRecord } from "../util/validate.ts";
import { translatePermissions, type Translation } from "./claude_rules.ts";
import { entriesOf, validateLoosely } from "./loose.ts";

const table = z.record(z.string(), z.unknown());
const rules = z.optional(z.array(z.string()));

const foreignSchema = z.partial(z.object({
  hooks: table,
  disableAllHooks: z.boolean(),
  disabledMcpjsonServers: z.array(z.string()),
  env: table,
  mcpServers: table,
  servers: table,
  permissions: z.object({ allow: rules, ask: rules, deny: rules }),
  security: z.object({
    allowRules: z.optional(z.array(z.union([z.string(), z.object({ tool: z.string(), pattern: z.string() })]))),
  }),
  projects: table,
  sandbox: z.unknown(),
}));

/** What kolk can use of a file of Claude Code's or Julia Code's. */
export interface ForeignSettings extends Pick<Settings, "hooks" | "mcpServers"> {
  env: Record<string, string>;
  /** These two hold for the other files too. */
  disablesHooks: boolean;
  disabledServers: string[];
  /** Whether it turns the sandbox on or off, if it does either. */
  sandbox?: boolean;
  rules: Translation[];
  /** They hold for the rules of the other files too: see `heedAsks`. */
  asks: Translation[];
  /** By folder, the same again. */
  projects?: Record<string, unknown>;
}

/** `base` is where a rule's `/path` starts: "" for the project's root. */
export async function readForeignSettings(file: string, base: string, maxBytes?: number): Promise<ForeignSettings> {
  const json = await readJsonFile(file, maxBytes) ?? {};
  // A `.mcp.json` may also be nothing but its servers.
  const isBare = basename(file) === ".mcp.json" &&
    entriesOf(json).some(([, entry]) => isRecord(entry) && typeof (entry.command ?? entry.url) === "string");
  return foreignSettingsIn(isBare ? { mcpServers: json } : json, file, base);
}

export function foreignSettingsIn(json: unknown, file: string, base: string): ForeignSettings {
  const checked = validateLoosely(foreignSchema, json);
  if (checked.problem !== undefined) throw usageError(`${file}: ${checked.problem}. Correct or remove that key.`);
  const { hooks, disableAllHooks, mcpServers, servers, permissions = {}, security, projects, sandbox } = checked.value;
  const enabled = isRecord(sandbox) ? sandbox.enabled : sandbox;
  const spelt = (security?.allowRules ?? []).map((rule) =>
    typeof rule === "string" ? rule : `allow ${rule.tool}(${rule.pattern})`
  );
  return {
    env: Object.fromEntries(entriesOf(checked.value.env).map(([name, value]) => [name, String(value)])),
    disablesHooks: disableAllHooks ?? false,
    disabledServers: checked.value.disabledMcpjsonServers ?? [],
    hooks: disableAllHooks ? undefined : hooks,
    mcpServers: mcpServers ?? servers,
    ...translatePermissions(permissions, base, spelt),
    projects,
    sandbox: typeof enabled === "boolean" ? enabled : undefined,
  };
}
