import { matchChoice, THEMES } from "../../protocol/choices.ts";
import { usageError } from "../../protocol/errors.ts";
import { oneLine } from "../../util/text.ts";
import { isRecord, parseJson } from "../../util/validate.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

type Uses = "paths" | "reloadSettings" | "scrub" | "settings" | "state";
type Context = CommandContext<Uses>;

const USAGE = "[set <key> <value> | unset <key>]";

const USUAL_KEYS =
  "Common keys: models.default, models.baseUrl, models.keepLoadedMinutes, effort, check, sandbox, theme.";

export const configCommand: SlashCommand<Uses> = {
  name: "config",
  usage: USAGE,
  summary: "Show the current settings, or change one of your user settings",
  run(args, context): Answer | Promise<Answer> {
    const [action, rest] = firstWord(args);
    if (!action) return list(context);
    const [, key = "", written = ""] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(rest) ?? [];
    if (action === "set" && key.toLowerCase() === "theme") return keepTheme(written, context);
    if (action === "set" && key && written) return set(key, parseJson(written) ?? written, context);
    if (action === "unset" && key) return unset(key, context);
    throw usageError(`Usage: /config ${USAGE}`);
  },
};

/** Without a name, this saves the theme that is currently shown. */
async function keepTheme(name: string, context: Context): Promise<Answer> {
  const { state, paths } = context.services;
  const theme = matchChoice(THEMES, name || state.settings.theme);
  if (!theme) throw usageError(`Unknown theme "${oneLine(name, 40)}". Use one of: ${THEMES.join(", ")}.`);
  await write("theme", theme, context);
  context.changeSettings({ theme });
  return text(`Set theme to "${theme}" in ${paths.settings}.`);
}

async function set(key: string, value: unknown, context: Context): Promise<Answer> {
  const { scrub } = context.services;
  await write(key, value, context);
  return report(`Set ${key} to ${scrub(JSON.stringify(value))} in`, key, context);
}

async function unset(key: string, context: Context): Promise<Answer> {
  const { paths } = context.services;
  return await write(key, undefined, context)
    ? report(`Removed ${key} from`, key, context)
    : text(`${key} is not set in ${paths.settings}, so nothing has changed. /config lists the settings.`);
}

/** Returns whether the file has changed. */
async function write(key: string, value: unknown, context: Context): Promise<boolean> {
  const { paths, reloadSettings } = context.services;
  context.refuseIfRelayed();
  const { SettingsEditor } = await import("../../config/settings_editor.ts");
  const changed = await new SettingsEditor(paths.settings).set(keysOf(key), value).save();
  if (appliesImmediately(key)) await reloadSettings();
  return changed;
}

function report(done: string, key: string, { services: { paths } }: Context): Answer {
  return text(`${done} ${paths.settings}.${appliesImmediately(key) ? "" : " It takes effect in the next session."}`);
}

/** A paused turn in this session may be waiting for one of these settings. */
function appliesImmediately(key: string): boolean {
  return /^continuity(?:\.|$)/i.test(key);
}

/** A model's name may hold dots, as `llama3.2` does. An option's name has only letters and `_`. */
function keysOf(key: string): string[] {
  return /^(models)\.(options)\.(.+?)(?:\.([a-z_]+))?$/i.exec(key)?.slice(1).filter(Boolean) ?? key.split(".");
}

function list({ services: { settings, paths, scrub } }: Context): Answer {
  const rows = flatten(settings, []).map(([key, value]) => {
    // The scrubber knows some secrets only by the name before them.
    const label = `${key}: `;
    return [key, scrub(label + JSON.stringify(value)).slice(label.length)];
  });
  return rows.length
    ? { kind: "table", columns: ["setting (at startup)", "value"], rows }
    : text(`All settings are at their defaults. /config set <key> <value> writes to ${paths.settings}.\n${USUAL_KEYS}`);
}

function flatten(value: unknown, keys: string[]): [dottedKey: string, value: unknown][] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...keys, key]));
  return value === undefined ? [] : [[keys.join("."), value]];
}
