import { parseArgs } from "node:util";
import { SettingsEditor } from "../../config/settings_editor.ts";
import { entriesOf } from "../../extensions/lenient_config.ts";
import { usageOf } from "../../extensions/mcp/resources_and_prompts.ts";
import type { McpServer } from "../../extensions/mcp/server.ts";
import { checkEntry, describeEntry, isDisabled, type ServerEntry } from "../../extensions/mcp/server_config.ts";
import { costOf } from "../../extensions/prompt_section.ts";
import { openInBrowser } from "../../platform/desktop.ts";
import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { CredentialsFile } from "../../providers/keys/credentials_file.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { oneLine, plural, splitWords } from "../../util/text.ts";
import { abortable } from "../../util/time.ts";
import { type Answer, type CommandContext, firstWord, text } from "./command.ts";

type Context = CommandContext<
  "env" | "extensions" | "models" | "paths" | "prompts" | "reloadSettings" | "scrub" | "secrets" | "state"
>;

export function runMcp(args: string, context: Context): Promise<Answer> {
  const [action, rest] = firstWord(args);
  if (action === "add") return add(rest, context);
  if (action === "remove") return remove(rest, context);
  if ((action === "login" || action === "logout") && rest) return changeSignIn(action, rest, context);
  const name = action === "list" || (action === "get" && rest) ? rest : args;
  return name ? show(name, context) : list(context);
}

async function list({ services: { extensions, scrub, prompts, state } }: Context): Promise<Answer> {
  const loaded = new Set(prompts.prefix(state.settings.mode).tools.map(({ name }) => name));
  const section = (name: string, entry: unknown, state: string, file: string): string => {
    try {
      const checked = checkEntry(entry);
      return `${name}: ${isDisabled(checked) ? "disabled" : state}\n  ${describeEntry(checked)}\n  from ${file}`;
    } catch (error) {
      return `${name}: cannot start: ${messageOf(error)}\n  from ${file}`;
    }
  };
  const sections = [
    ...(await extensions.servers()).all.map((server) =>
      section(server.name, server.entry, stateOf(server, loaded), server.origin.file)
    ),
    ...extensions.declared.filter(({ scope }) => scope === "untrusted").flatMap(({ mcpServers, file }) =>
      entriesOf(mcpServers).map(([name, entry]) => section(name, entry, "not trusted, so it never starts", file))
    ),
  ];
  if (!sections.length) {
    return text("There are no MCP servers. Add one with /mcp add <name> <command or URL>, or /import.");
  }
  return text(scrub(`${sections.join("\n")}\n\n/mcp <name> starts one, and shows its tools with their cost.`));
}

function stateOf({ state, problem, tools }: McpServer, loaded: ReadonlySet<string>): string {
  if (state !== "running") return problem ? `${state}: ${problem}` : state;
  const { sent = [], named = [] } = Object.groupBy(
    tools.map((tool) => tool.spec()),
    ({ name }) => loaded.has(name) ? "sent" : "named",
  );
  const rest = named.length ? `; ${named.length} reached through use (${costOf(named)} tokens)` : "";
  return `running; ${plural(sent.length, "tool")} loaded (${costOf(sent)} tokens)${rest}`;
}

async function show(name: string, context: Context): Promise<Answer> {
  const { signal, progress, refuseIfRelayed, services: { models, prompts, state, scrub } } = context;
  const server = await find(name, context);
  refuseIfRelayed();
  if (tryOrUndefined(() => isDisabled(checkEntry(server.entry)))) {
    throw new KolkError(`${server.name} is disabled in ${server.origin.file}.`);
  }
  progress(`starting ${server.name}`);
  await abortable(server.start(), signal).catch(() =>
    Promise.reject(new KolkError(`${server.name} has no tools to show.`))
  );
  // What is loaded depends on the model's window.
  await models.model(signal).catch(() => {});
  const loaded = new Set(prompts.prefix(state.settings.mode).tools.map(({ name }) => name));
  const rows = server.tools.map((tool) => tool.spec()).map((
    spec,
  ) => [
    spec.name,
    String(costOf([spec])),
    loaded.has(spec.name) ? "loaded" : "through use",
    oneLine(spec.description, 80),
  ]);
  for (const [command, prompt] of await server.prompts(signal).catch(() => [])) {
    rows.push([`/${command} ${usageOf(prompt)}`.trim(), "", "prompt", oneLine(scrub(prompt.description ?? ""), 80)]);
  }
  return { kind: "table", columns: ["tool", "tokens", "access", "description"], rows };
}

async function changeSignIn(action: "login" | "logout", name: string, context: Context): Promise<Answer> {
  const { signal, emit, progress, refuseIfRelayed, services: { env, paths, secrets, scrub } } = context;
  refuseIfRelayed();
  const server = await find(name, context);
  const address = server.address();
  if (address.kind === "stdio") throw usageError(`${server.name} is a local program. Give it a token in its "env".`);
  if (action === "logout") await new CredentialsFile(paths).putSignIn(address.url.href, undefined);
  else {
    const { signInTo } = await import("../../extensions/mcp/oauth.ts");
    await signInTo(address, { paths, maskKey: (key) => secrets.conceal(key) }, (url) => {
      emit("notice", { message: `Sign in to ${server.name} in a browser on this machine:\n${url}` });
      progress("Waiting for the browser");
      openInBrowser(url, env);
    }, signal).catch((error) => {
      signal.throwIfAborted();
      const why = oneLine(scrub(messageOf(error)), 300).replace(/\.$/, "");
      throw new KolkError(
        `Cannot sign in to ${server.name}: ${why}. Try again, or set "oauth" or "headers" in its entry.`,
      );
    });
  }
  await server.disconnect();
  return text(action === "login" ? `Signed in to ${server.name}.` : `Removed the sign-in of ${server.name}.`);
}

async function add(line: string, context: Context): Promise<Answer> {
  const { paths, reloadSettings } = context.services;
  const { name, entry } = readNewEntry(line);
  context.refuseIfRelayed();
  const edit = new SettingsEditor(paths.settings);
  const twin = await find(name, context).catch(() => undefined);
  if (twin || edit.get(["mcpServers", name])) {
    throw usageError(
      `${
        twin?.origin.file ?? paths.settings
      } already has a server named ${name}. Remove it first, or choose another name.`,
    );
  }
  await edit.set(["mcpServers", name], entry).save();
  await reloadSettings();
  const { prefix } = await find(name, context);
  return text(
    `Added ${name} to ${paths.settings}. It starts with the next turn, or now with /mcp ${name}.\n` +
      `Each call needs approval unless you add a rule: /rules everywhere allow mcp(${prefix.slice("mcp__".length)}*)`,
  );
}

async function remove(name: string, context: Context): Promise<Answer> {
  const { refuseIfRelayed, services: { paths, reloadSettings } } = context;
  refuseIfRelayed();
  const edit = new SettingsEditor(paths.settings);
  if (!edit.get(["mcpServers", name])) {
    throw usageError(`${name} comes from ${(await find(name, context)).origin.file}. Remove it there.`);
  }
  await edit.set(["mcpServers", name], undefined).save();
  await reloadSettings();
  return text(`Removed ${name} from ${paths.settings}.`);
}

async function find(name: string, { services: { extensions } }: Context): Promise<McpServer> {
  const server = (await extensions.servers()).all.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (!server) {
    throw usageError(
      `There is no trusted MCP server "${
        oneLine(name, 40)
      }". /mcp lists them, and also takes add, remove, login and logout.`,
    );
  }
  return server;
}

const MAX_LINE_LENGTH = 10_000;
const FORMS = "Use /mcp add <name> [-e KEY=value] <command> [<args>], or /mcp add <name> [-H 'Key: value'] <url>.";
const OPTIONS = {
  env: { type: "string", short: "e", multiple: true },
  header: { type: "string", short: "H", multiple: true },
  transport: { type: "string", short: "t" },
} as const;

/** Parses the arguments of `/mcp add`. Everything after the server's command is passed to that command. */
export function readNewEntry(line: string): { name: string; entry: ServerEntry } {
  if (line.length > MAX_LINE_LENGTH) {
    throw usageError(
      `/mcp add takes at most ${MAX_LINE_LENGTH} characters. Add the server to the settings file instead.`,
    );
  }
  try {
    const words = splitWords(line);
    const { tokens } = parseArgs({ args: words, options: OPTIONS, strict: false, tokens: true });
    const [, target] = tokens.filter((token) => token.kind === "positional");
    if (!target) throw new Error("A name and a command or URL are required");
    const isUrl = /^https?:\/\//i.test(target.value);
    const own = isUrl ? words : words.slice(0, target.index);
    const { values, positionals: [name = "", , extra] } = parseArgs({
      args: own,
      options: OPTIONS,
      allowPositionals: true,
    });
    if (!/^[\w-]+$/.test(name)) throw new Error("A name may contain only letters, digits, _ and -");
    if (extra) throw new Error(`Unexpected argument "${extra}" after the URL`);
    const transport = values.transport ?? (!isUrl ? "stdio" : target.value.endsWith("/sse") ? "sse" : "http");
    if (isUrl && (values.env || transport === "stdio")) throw new Error("-e and stdio apply only to a command");
    if (!isUrl && (values.header || transport !== "stdio")) {
      throw new Error("A URL must start with http:// or https://");
    }
    const entry = isUrl
      ? { type: transport, url: target.value, headers: pairs(values.header, ":") }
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
