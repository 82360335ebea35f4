import { cpSync } from "node:fs";
import { SettingsEditor } from "../../config/settings_editor.ts";
import { applyAskRules, type Translation } from "../../extensions/claude_rules.ts";
import { type ForeignSettings, foreignSettingsIn, readForeignSettings } from "../../extensions/foreign_settings.ts";
import { describeHook, type Hook, hooksIn } from "../../extensions/hooks/hook_config.ts";
import { entriesOf } from "../../extensions/lenient_config.ts";
import { checkEntry, describeEntry } from "../../extensions/mcp/server_config.ts";
import { skillsIn } from "../../extensions/prompts/discovery.ts";
import { fileError, mayExist } from "../../platform/files.ts";
import { dirname, join, realPath } from "../../platform/paths.ts";
import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { oneLine } from "../../util/text.ts";
import { type Answer, type CommandContext, text } from "./command.ts";

type Context = CommandContext<"env" | "extensions" | "paths" | "reloadSettings" | "rules" | "scrub" | "workspace">;

const HOW = "/import all, a kind (hooks, servers, skills, rules), or numbers, as in /import 1 3-5";
const ALIASES = new Map<string, Importable["kind"]>([["mcp", "server"], ["permission", "rule"]]);

/** Selecting items is the confirmation, so the command works the same in a script. */
export async function runImport(args: string, context: Context): Promise<Answer> {
  const { scrub, reloadSettings, extensions } = context.services;
  const { items, problems } = await findAll(context);
  if (!args || !items.length) return text(scrub(overview(items, problems)));
  const chosen = new Set(args.toLowerCase().split(/[\s,]+/).filter(Boolean).flatMap((word) => pick(word, items)));
  context.refuseIfRelayed();
  const lines: string[] = [];
  try {
    for (const item of items.filter((item) => chosen.has(item))) {
      const reason = item.skipReason();
      if (!reason) await item.copy();
      lines.push(`${reason ? "Skipped" : "Copied"} the ${describe(item, reason)}`);
    }
  } catch (error) {
    throw new KolkError([...lines, messageOf(error)].join("\n"));
  } finally {
    await reloadSettings();
    await extensions.refresh();
  }
  const done = lines.join("\n") || "Nothing of that kind was found. /import lists what is available.";
  return text(scrub([done, ...problems].join("\n")));
}

function overview(items: readonly Importable[], problems: readonly string[]): string {
  const sections = [...Map.groupBy(items, ({ source }) => source)].map(([source, some]) => {
    const lines = some.map((item) =>
      `${String(items.indexOf(item) + 1).padStart(3)}. ${describe(item, item.skipReason())}`
    );
    return [source, ...lines].join("\n");
  });
  const next = items.some((item) => !item.skipReason())
    ? `Nothing has been copied yet. Confirm with ${HOW}.`
    : "There is nothing to import from Claude Code or Julia Code. CLAUDE.md files, rules, skills, commands and agents are used where they are; /doctor names any that are not.";
  return [...sections, problems.join("\n"), next].filter(Boolean).join("\n\n");
}

function describe({ kind, text }: Importable, reason: string | undefined): string {
  return `${kind} ${text}${reason ? ` (${reason})` : ""}`;
}

function pick(word: string, items: readonly Importable[]): readonly Importable[] {
  if (word === "all") return items;
  const singular = word.replace(/s$/, "");
  const kind = ALIASES.get(singular) ?? KINDS.find((kind) => kind === singular);
  if (kind) return items.filter((item) => item.kind === kind);
  const [first = 0, last = first] = /^\d+(?:-\d+)?$/.test(word) ? word.split("-").map(Number) : [];
  if (first && first <= last && last <= items.length) return items.slice(first - 1, last);
  throw usageError(`Invalid selection "${oneLine(word, 40)}", so nothing was copied. Use ${HOW}.`);
}

const KINDS = ["hook", "server", "skill", "rule"] as const;

/** A hook, server, skill or rule in another agent's settings. */
interface Importable {
  kind: typeof KINDS[number];
  source: string;
  /** Everything that the user needs to see before confirming. */
  text: string;
  /** Why it cannot be imported. This is checked again before copying, because two sources may have the same item. */
  skipReason(): string | undefined;
  copy(): void | Promise<unknown>;
}

/** Claude Code keeps its history in the file that has its servers. */
const MAX_BYTES = 100_000_000;
const PRESENT = "already imported";

/** Returns every item, in an order that importing does not change, and the files that could not be read. */
async function findAll(context: Context): Promise<{ items: Importable[]; problems: string[] }> {
  const { paths: { home }, env, workspace: { root: project } } = context.services;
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
      read.push({ found: here, file, source: `${file}, for this project; a copy applies to all projects` });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  const asks = read.flatMap(({ found }) => found.asks);
  const items = read.flatMap(({ found, file, source }): Importable[] => {
    const { hooks, problems: left } = hooksIn({ file, hooks: found.hooks });
    problems.push(...left);
    return [
      ...hooks.map((hook) => importableHook(hook, context)),
      ...entriesOf(found.mcpServers).map(([name, entry]) => importableServer(name, entry, context)),
      ...found.rules.map((translation) => importableRule(applyAskRules(translation, asks), context)),
    ].map((item) => ({ ...item, source }));
  });
  for (const source of [join(claude, "skills"), join(julia, "skills")]) {
    items.push(...await importableSkills(source, context));
  }
  return { items, problems };
}

function importableHook(hook: Hook, { services: { paths } }: Context): Omit<Importable, "source"> {
  const { event, matcher, command, condition, entry } = hook;
  const keys = ["hooks", event];
  const isSame = (other: Hook): boolean =>
    other.event === event && other.matcher === matcher && other.command === command &&
    other.condition?.text === condition?.text;
  return {
    kind: "hook",
    text: describeHook(hook),
    skipReason() {
      const own = Object.fromEntries(entriesOf(new SettingsEditor(paths.settings).get(["hooks"])));
      return hooksIn({ file: paths.settings, hooks: own }).hooks.some(isSame) ? PRESENT : undefined;
    },
    copy() {
      const edit = new SettingsEditor(paths.settings);
      const present = edit.get(keys) ?? [];
      // The timeout is written out, because kolk's default differs from the other agent's.
      const group = { ...matcher && { matcher }, hooks: [{ timeout: hook.timeoutMs / 1000, ...Object(entry) }] };
      return (Array.isArray(present) ? edit.splice(keys, present.length, group) : edit.set(keys, [present, group]))
        .save();
    },
  };
}

function importableServer(name: string, entry: unknown, { services: { paths } }: Context): Omit<Importable, "source"> {
  const keys = ["mcpServers", name];
  const checked = tryOrUndefined(() => checkEntry(entry));
  return {
    kind: "server",
    text: `${name}: ${checked ? describeEntry(checked) : "?"}`,
    skipReason() {
      const own = new SettingsEditor(paths.settings).get(keys);
      if (own) return JSON.stringify(own) === JSON.stringify(entry) ? PRESENT : "a different server has that name";
      return checked ? undefined : "not a stdio or HTTP server";
    },
    copy: () => new SettingsEditor(paths.settings).set(keys, entry).save(),
  };
}

/** An allow goes before all the user's rules and a deny after them, so that no deny is ever overridden. */
function importableRule(
  { written, rule, why }: Translation,
  { services: { rules } }: Context,
): Omit<Importable, "source"> {
  return {
    kind: "rule",
    text: rule?.text ?? written,
    skipReason: () =>
      why ?? (rules.all.some(({ text, scope }) => text === rule?.text && scope === "everywhere") ? PRESENT : undefined),
    copy: () => rule && rules.keep(rule.text, "everywhere", rule.effect === "allow"),
  };
}

function importableSkills(
  source: string,
  { services: { paths, extensions: { library } } }: Context,
): Promise<Importable[]> {
  return Promise.all(
    skillsIn(source).map(async (place): Promise<Importable> => {
      const skill = await library.read({ ...place, scope: "personal" });
      const target = join(paths.kolkHome, "skills", place.label);
      const inPlace = source === join(paths.home, ".claude", "skills") ? "already read from this location" : undefined;
      return {
        kind: "skill",
        source,
        text: "reason" in skill ? place.label : `${skill.name}: ${oneLine(skill.description, 160)}`,
        skipReason: () => "reason" in skill ? skill.reason : inPlace ?? (mayExist(target) ? PRESENT : undefined),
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
