// Reads a project's Claude Code settings.
import { applyAskRules } from "../extensions/claude_rules.ts";
import type { ExtensionConfig } from "../extensions/services.ts";
import { type ForeignSettings, readForeignSettings } from "../extensions/foreign_settings.ts";
import { entriesOf } from "../extensions/lenient_config.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Rule } from "../safety/rules.ts";

/** These are another program's files, so an error in one is not fatal. Restrictions apply without trust. */
export async function readClaudeSettings(
  files: string[],
  isTrusted: (file: string, guarded: object) => Promise<boolean>,
  warn: (message: string) => void,
): Promise<{ rules: Rule[]; declared: ExtensionConfig[]; sandbox: boolean | undefined }> {
  const read = new Map<string, ForeignSettings>();
  for (const file of files) {
    try {
      read.set(file, await readForeignSettings(file, ""));
    } catch (error) {
      warn(`${messageOf(error)} The file is ignored until it is fixed.`);
    }
  }
  const all = [...read.values()];
  const asks = all.flatMap(({ asks }) => asks);
  const serversOff = all.flatMap(({ disabledServers: serversOff }) => serversOff);
  const [allows, denies, declared]: [Rule[], Rule[], ExtensionConfig[]] = [[], [], []];
  for (const [file, found] of read) {
    const hooks = all.some(({ disablesHooks: switchesOffHooks }) => switchesOffHooks) ? undefined : found.hooks;
    const mcpServers = Object.fromEntries(entriesOf(found.mcpServers).filter(([name]) => !serversOff.includes(name)));
    const rules = found.rules.flatMap((translation) => applyAskRules(translation, asks).rule ?? []);
    const { allow = [], deny = [] } = Object.groupBy(rules, ({ effect }) => effect);
    const guarded = { hooks, mcpServers, env: found.env, permissions: allow.map(({ text }) => text) };
    const trusted = await isTrusted(
      file,
      Object.fromEntries(Object.entries(guarded).filter(([, part]) => Object.keys(part ?? {}).length)),
    );
    if (trusted) allows.push(...allow);
    denies.push(...deny);
    declared.push({ file, scope: trusted ? "project" : "untrusted", hooks, mcpServers, env: trusted ? found.env : {} });
  }
  const sandbox = all.findLast(({ sandbox }) => sandbox !== undefined)?.sandbox;
  // In Claude Code, a deny wins whichever file it is in.
  return { rules: [...allows, ...denies], declared, sandbox };
}
