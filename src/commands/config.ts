import { matchChoice, THEMES } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../util/text.ts";
import { isRecord, parseJson } from "../util/validate.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

const USAGE = "[set <key> <value> | unset <key>]";

const USUAL_KEYS =
  "The usual keys: models.default, models.baseUrl, models.keepLoadedMinutes, effort, check, sandbox, theme.";

export const configCommand: SlashCommand = {
  name: "config",
  usage: USAGE,
  summary: "Show the settings in force, or change one of your own",
  run(args, context): Answer | Promise<Answer> {
    const [action, rest] = firstWord(args);
    if (!action) return list(context);
    const [, key = "", written = ""] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(rest) ?? [];
    if (action === "set" && key.toLowerCase() === "theme") return keepTheme(written, context);
    if (action === "set" && key && written) return set(key, parseJson(written) ?? written, context);
    if (action === "unset" && key) return unset(key, context);
    throw usageError(`Use /config ${USAGE}.`);
  },
};

/** With no name, it keeps the theme that is being tried. */
async function keepTheme(name: string, context: CommandContext): Promise<Answer> {
  const theme = matchChoice(THEMES, name || context.sessionSettings().theme);
  if (!theme) throw usageError(`There is no theme "${oneLine(name, 40)}". Use one of: ${THEMES.join(", ")}.`);
  await write("theme", theme, context);
  context.changeSettings({ theme });
  return text(`Set theme to "${theme}" in ${context.paths.settings}.`);
}

async function set(key: string, value: unknown, context: CommandContext): Promise<Answer> {
  await write(key, value, context);
  return report(`Set ${key} to ${context.scrub(JSON.stringify(value))}`, key, context);
}

async function unset(key: string, context: CommandContext): Promise<Answer> {
  return await write(key, undefined, context)
    ? report(`Removed ${key}`, key, context)
    : text(`${key} is not set in ${context.paths.settings}, so nothing has changed. /config lists the settings.`);
}

/** Gives whether the file has changed. */
async function write(key: string, value: unknown, context: CommandContext): Promise<boolean> {
  context.refuseIfRelayed();
  const { SettingsEditor } = await import("../config/settings_editor.ts");
  const changed = await new SettingsEditor(context.paths.settings).set(keysOf(key), value).save();
  if (holdsAtOnce(key)) await context.rereadSettings();
  return changed;
}

function report(done: string, key: string, { paths }: CommandContext): Answer {
  return text(`${done} in ${paths.settings}.${holdsAtOnce(key) ? "" : " It holds from the next session."}`);
}

/** A pause names these settings, and its turn is waiting in this session. */
function holdsAtOnce(key: string): boolean {
  return /^continuity(?:\.|$)/i.test(key);
}

/** A model's name may hold dots, as `llama3.2` does. An option's name has only letters and `_`. */
function keysOf(key: string): string[] {
  return /^(models)\.(options)\.(.+?)(?:\.([a-z_]+))?$/i.exec(key)?.slice(1).filter(Boolean) ?? key.split(".");
}

function list({ settings, paths, scrub }: CommandContext): Answer {
  const rows = flatten(settings, []).map(([key, value]) => {
    // The scrubber knows some secrets only by the name before them.
    const label = `${key}: `;
    return [key, scrub(label + JSON.stringify(value)).slice(label.length)];
  });
  return rows.length
    ? { kind: "table", columns: ["setting, as kolk started", "value"], rows }
    : text(`All settings are at their defaults. /config set <key> <value> writes to ${paths.settings}.\n${USUAL_KEYS}`);
}

function flatten(value: unknown, keys: string[]): [dottedKey: string, value: unknown][] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...keys, key]));
  return value === undefined ? [] : [[keys.join("."), value]];
}
