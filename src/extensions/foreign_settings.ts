import * as z from "zod/mini";
import type { Settings } from "../config/schema.ts";
import { readJsonFile } from "../config/settings_file.ts";
import { basename } from "../platform/paths.ts";
import { usageError } from "../protocol/errors.ts";
import { isRecord } from "../util/validate.ts";
import { translatePermissions, type Translation } from "./claude_rules.ts";
import { entriesOf, validateLoosely } from "./lenient_config.ts";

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

/** The parts of a Claude Code or Julia Code settings file that kolk can use. */
export interface ForeignSettings extends Pick<Settings, "hooks" | "mcpServers"> {
  env: Record<string, string>;
  /** This and `disabledServers` also apply to the other settings files. */
  disablesHooks: boolean;
  disabledServers: string[];
  sandbox?: boolean;
  rules: Translation[];
  /** These also apply to the rules of other files: see `applyAskRules`. */
  asks: Translation[];
  /** Nested settings, by project folder. */
  projects?: Record<string, unknown>;
}

/** `base` is the folder that a rule's `/path` is relative to, or "" for the project root. */
export async function readForeignSettings(file: string, base: string, maxBytes?: number): Promise<ForeignSettings> {
  const json = await readJsonFile(file, maxBytes) ?? {};
  // A `.mcp.json` may also list its servers at the top level.
  const isBare = basename(file) === ".mcp.json" &&
    entriesOf(json).some(([, entry]) => isRecord(entry) && typeof (entry.command ?? entry.url) === "string");
  return foreignSettingsIn(isBare ? { mcpServers: json } : json, file, base);
}

export function foreignSettingsIn(json: unknown, file: string, base: string): ForeignSettings {
  const checked = validateLoosely(foreignSchema, json);
  if (checked.problem !== undefined) throw usageError(`${file}: ${checked.problem}. Fix or remove that key.`);
  const { hooks, disableAllHooks, mcpServers, servers, permissions = {}, security, projects, sandbox } = checked.value;
  const enabled = isRecord(sandbox) ? sandbox.enabled : sandbox;
  const native = (security?.allowRules ?? []).map((rule) =>
    typeof rule === "string" ? rule : `allow ${rule.tool}(${rule.pattern})`
  );
  return {
    env: Object.fromEntries(entriesOf(checked.value.env).map(([name, value]) => [name, String(value)])),
    disablesHooks: disableAllHooks ?? false,
    disabledServers: checked.value.disabledMcpjsonServers ?? [],
    hooks: disableAllHooks ? undefined : hooks,
    mcpServers: mcpServers ?? servers,
    ...translatePermissions(permissions, base, native),
    projects,
    sandbox: typeof enabled === "boolean" ? enabled : undefined,
  };
}
