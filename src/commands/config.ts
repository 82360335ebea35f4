import { choose, THEMES } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";
import { oneLine } from "../protocol/text.ts";
import { isRecord, parseJson } from "../protocol/validate.ts";
import { type Answer, type CommandContext, firstWord, type SlashCommand, text } from "./command.ts";

const USAGE = "[set <key> <value> | unset <key>]";

const USUAL_KEYS =
  "The usual keys: models.default, models.baseUrl, models.keepLoadedMinutes, effort, check, sandbox, theme.";

export const configCommand: SlashCommand = {
  name: "config",
  usage: USAGE,
  summary: "Show the settings in force, or change one of your own",
  async run(args, context): Promise<Answer> {
    const [action, rest] = firstWord(args);
    if (!action) return list(context);
    const [, key = "", written = ""] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(rest) ?? [];
    const isTheme = key.toLowerCase() === "theme";
    if (!key || (action !== "unset" && !(action === "set" && (written || isTheme)))) {
      throw usageError(`Use /config ${USAGE}.`);
    }
    context.refuseIfRelayed();
    const theme = isTheme && action === "set" ? choose(THEMES, written || context.dials().theme) : undefined;
    if (isTheme && action === "set" && !theme) {
      throw usageError(`There is no theme "${oneLine(written, 40)}". Use one of: ${THEMES.join(", ")}.`);
    }

    const value = action === "unset" ? undefined : theme ?? parseJson(written) ?? written;
    const { SettingsEdit } = await import("../config/settings_edit.ts");
    await new SettingsEdit(context.paths.settings).set(keysOf(key), value).save();
    if (theme) context.turn({ theme });
    // A pause names these settings, and its turn is waiting in this session.
    const isContinuity = /^continuity(?:\.|$)/i.test(key);
    if (isContinuity) await context.rereadSettings();
    const done = value === undefined ? `Removed ${key}` : `Set ${key} to ${context.scrub(JSON.stringify(value))}`;
    return text(
      `${done} in ${context.paths.settings}.${theme || isContinuity ? "" : " It holds from the next session."}`,
    );
  },
};

/** A model's name may hold dots. */
function keysOf(key: string): string[] {
  return /^(models)\.(options)\.(.+)\.(\w+)$/i.exec(key)?.slice(1) ?? key.split(".");
}

function list({ settings, paths, scrub }: CommandContext): Answer {
  const flatten = (value: unknown, key: string): string[][] =>
    isRecord(value)
      ? Object.entries(value).flatMap(([inner, part]) => flatten(part, key ? `${key}.${inner}` : inner))
      : value === undefined
      ? []
      : [[key, scrub(`${key}: ${JSON.stringify(value)}`).slice(key.length + 2)]];
  const rows = flatten(settings, "");
  return rows.length
    ? { kind: "table", columns: ["setting, as kolk started", "value"], rows }
    : text(`All settings are at their defaults. /config set <key> <value> writes to ${paths.settings}.\n${USUAL_KEYS}`);
}
