import { cpSync } from "node:fs";
import { SettingsEditor } from "../../config/settings_editor.ts";
import { applyAskRules, type Translation } from "../../extensions/claude_rules.ts";
import { type ForeignSettings, foreignSettingsIn, readForeignSettings } from "../../extensions/foreign_settings.ts";
import { describeHook, type Hook, hooksIn } from "../../extensions/hooks/hook_config.ts";
import { entriesOf } from "../../extensions/loose.ts";
import { checkEntry, describeEntry } from "../../extensions/mcp/server_config.ts";
import { skillsIn } from "../../extensions/prompts/discovery.ts";
import { fileError, mayExist } from "../../platform/files.ts";
import { dirname, join, realPath } from "../../platform/paths.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import type { CommandContext } from "../command.ts";

export const KINDS = ["hook", "server", "skill", "rule"] as const;

/** One thing in another program's settings. */
export interface Find {
  kind: typeof KINDS[number];
  source: string;
  /** All that the user is to confirm. */
  text: string;
  /** Why it is not for copying. Asked again just before, since two sources may have the same. */
  obstacle(): string | undefined;
  copy(): void | Promise<unknown>;
}

/** Claude Code keeps its history in the file that has its servers. */
const MAX_BYTES = 100_000_000;
const PRESENT = "kolk has it already";

/** All that there is, in an order that copying does not change, and the files that could not be read. */
export async function findAll(context: CommandContext): Promise<{ finds: Find[]; problems: string[] }> {
  const { paths: { home }, env, session: { project } } = context;
  const claude = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  const julia = join(home, ".juliacode");
  const files = [
    join(claude, "settings.json"),
    join(claude, "settings.local.json"),
    join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    join(julia, "settings.json"),
  ];
  const problems: string[] = [];
  const read: { found: ForeignSettings; file: string; source: string }[] = [];
  for (const file of files) {
    try {
      const found = await readForeignSettings(file, dirname(file), MAX_BYTES);
      read.push({ found, file, source: file });
      const here = foreignSettingsIn(found.projects?.[project] ?? {}, file, "");
      read.push({ found: here, file, source: `${file}, for this project; a copy holds everywhere` });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  const asks = read.flatMap(({ found }) => found.asks);
  const finds = read.flatMap(({ found, file, source }): Find[] => {
    const { hooks, problems: left } = hooksIn({ file, hooks: found.hooks });
    problems.push(...left);
    return [
      ...hooks.map((hook) => hookFind(hook, context)),
      ...entriesOf(found.mcpServers).map(([name, entry]) => serverFind(name, entry, context)),
      ...found.rules.map((translation) => ruleFind(applyAskRules(translation, asks), context)),
    ].map((find) => ({ ...find, source }));
  });
  for (const source of [join(claude, "skills"), join(julia, "skills")]) {
    finds.push(...await skillFinds(source, context));
  }
  return { finds, problems };
}

function hookFind(hook: Hook, { paths }: CommandContext): Omit<Find, "source"> {
  const { event, matcher, command, condition, entry } = hook;
  const keys = ["hooks", event];
  const isSame = (other: Hook): boolean =>
    other.event === event && other.matcher === matcher && other.command === command &&
    other.condition?.text === condition?.text;
  return {
    kind: "hook",
    text: describeHook(hook),
    obstacle() {
      const own = Object.fromEntries(entriesOf(new SettingsEditor(paths.settings).get(["hooks"])));
      return hooksIn({ file: paths.settings, hooks: own }).hooks.some(isSame) ? PRESENT : undefined;
    },
    copy() {
      const edit = new SettingsEditor(paths.settings);
      const present = edit.get(keys) ?? [];
      // Its own program's default would not hold here.
      const group = { ...matcher && { matcher }, hooks: [{ timeout: hook.timeoutMs / 1000, ...Object(entry) }] };
      return (Array.isArray(present) ? edit.splice(keys, present.length, group) : edit.set(keys, [present, group]))
        .save();
    },
  };
}

function serverFind(name: string, entry: unknown, { paths }: CommandContext): Omit<Find, "source"> {
  const keys = ["mcpServers", name];
  const checked = tryOrUndefined(() => checkEntry(entry));
  return {
    kind: "server",
    text: `${name}: ${checked ? describeEntry(checked) : "?"}`,
    obstacle() {
      const own = new SettingsEditor(paths.settings).get(keys);
      if (own) return JSON.stringify(own) === JSON.stringify(entry) ? PRESENT : "kolk has another server of that name";
      return checked ? undefined : "it is no stdio or HTTP server";
    },
    copy: () => new SettingsEditor(paths.settings).set(keys, entry).save(),
  };
}

/** An allow goes before all the user's rules and a deny after them, so that no deny is ever overridden. */
function ruleFind({ written, rule, why }: Translation, { rules }: CommandContext): Omit<Find, "source"> {
  return {
    kind: "rule",
    text: rule?.text ?? written,
    obstacle: () =>
      why ?? (rules.all.some(({ text, scope }) => text === rule?.text && scope === "everywhere") ? PRESENT : undefined),
    copy: () => rule && rules.keep(rule.text, "everywhere", rule.effect === "allow"),
  };
}

function skillFinds(source: string, { paths, extensions: { library } }: CommandContext): Promise<Find[]> {
  return Promise.all(
    skillsIn(source).map(async (place): Promise<Find> => {
      const skill = await library.read({ ...place, scope: "personal" });
      const target = join(paths.kolkHome, "skills", place.label);
      const inPlace = source === join(paths.home, ".claude", "skills") ? "kolk reads it where it is" : undefined;
      return {
        kind: "skill",
        source,
        text: "reason" in skill ? place.label : `${skill.name}: ${oneLine(skill.description, 160)}`,
        obstacle: () => "reason" in skill ? skill.reason : inPlace ?? (mayExist(target) ? PRESENT : undefined),
        copy(): void {
          try {
            cpSync(realPath(dirname(place.path)), target, { recursive: true, verbatimSymlinks: true });
          } catch (error) {
            tryOrUndefined(() => Deno.removeSync(target, { recursive: true }));
            throw fileError(`copy the skill ${place.label}`, error);
          }
        },
      };
    }),
  );
}
