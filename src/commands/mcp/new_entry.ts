import { parseArgs } from "node:util";
import { checkEntry, type ServerEntry } from "../../extensions/mcp/server_config.ts";
import { messageOf, usageError } from "../../protocol/errors.ts";
import { splitWords } from "../../util/text.ts";

const LONGEST_LINE = 10_000;
const FORMS = "Write /mcp add <name> [-e KEY=value] <command> [<args>], or /mcp add <name> [-H 'Key: value'] <url>.";
const OPTIONS = {
  env: { type: "string", short: "e", multiple: true },
  header: { type: "string", short: "H", multiple: true },
  transport: { type: "string", short: "t" },
} as const;

/** Reads what follows `/mcp add`. All from the command on is the command's own. */
export function readNewEntry(line: string): { name: string; entry: ServerEntry } {
  if (line.length > LONGEST_LINE) {
    throw usageError(`/mcp add takes at most ${LONGEST_LINE} characters. Put the server into the settings.`);
  }
  try {
    const words = splitWords(line);
    const { tokens } = parseArgs({ args: words, options: OPTIONS, strict: false, tokens: true });
    const [, target] = tokens.filter((token) => token.kind === "positional");
    if (!target) throw new Error("A name and a command or a URL are needed");
    const isUrl = /^https?:\/\//i.test(target.value);
    const own = isUrl ? words : words.slice(0, target.index);
    const { values, positionals: [name = "", , extra] } = parseArgs({
      args: own,
      options: OPTIONS,
      allowPositionals: true,
    });
    if (!/^[\w-]+$/.test(name)) throw new Error("A name has only letters, digits, _ and -");
    if (extra) throw new Error(`"${extra}" is too much after a URL`);
    const transport = values.transport ?? (!isUrl ? "stdio" : target.value.endsWith("/sse") ? "sse" : "http");
    if (isUrl && (values.env || transport === "stdio")) throw new Error("-e and stdio are for a command");
    if (!isUrl && (values.header || transport !== "stdio")) throw new Error("A URL starts with http:// or https://");
    const entry = isUrl
      ? {
        type: transport,
        url: target.value,
        headers: pairs(values.header, ":"),
      }
      : { command: target.value, args: words.slice(target.index + 1), env: pairs(values.env, "=") };
    return { name, entry: checkEntry(entry) };
  } catch (error) {
    throw usageError(`${messageOf(error).replace(/\. .*/s, "")}. ${FORMS}`);
  }
}

function pairs(given: string[] | undefined, separator: string): Record<string, string> | undefined {
  return given && Object.fromEntries(given.map((pair) => {
    const at = pair.indexOf(separator);
    if (at < 1) throw new Error(`A "${separator}" is missing between a key and its value`);
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  }));
}
