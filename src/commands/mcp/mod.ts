import { SettingsEditor } from "../../config/settings_editor.ts";
import { entriesOf } from "../../extensions/loose.ts";
import { checkEntry, describeEntry, isDisabled } from "../../extensions/mcp/server_config.ts";
import type { McpServer } from "../../extensions/mcp/server.ts";
import { costOf } from "../../extensions/prompt_section.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { abortable } from "../../util/time.ts";
import { KolkError, messageOf, usageError } from "../../protocol/errors.ts";
import { oneLine, plural } from "../../util/text.ts";
import { type Answer, type CommandContext, firstWord, text } from "../command.ts";
import { readNewEntry } from "./new_entry.ts";

export function runMcp(args: string, context: CommandContext): Promise<Answer> {
  const [action, rest] = firstWord(args);
  if (action === "add") return add(rest, context);
  if (action === "remove") return remove(rest, context);
  const name = action === "list" || (action === "get" && rest) ? rest : args;
  return name ? show(name, context) : list(context);
}

async function list({ extensions, prefix, scrub }: CommandContext): Promise<Answer> {
  const loaded = new Set(prefix().tools.map(({ name }) => name));
  const section = (name: string, entry: unknown, state: string, file: string): string => {
    try {
      const checked = checkEntry(entry);
      return `${name}: ${isDisabled(checked) ? "switched off" : state}\n  ${describeEntry(checked)}\n  from ${file}`;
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

async function show(name: string, context: CommandContext): Promise<Answer> {
  const { prefix, signal, progress, refuseIfRelayed } = context;
  const server = await find(name, context);
  refuseIfRelayed();
  if (tryOrUndefined(() => isDisabled(checkEntry(server.entry)))) {
    throw new KolkError(`${server.name} is switched off in ${server.origin.file}.`);
  }
  progress(`starting ${server.name}`);
  await abortable(server.start(), signal).catch(() =>
    Promise.reject(new KolkError(`${server.name} has no tools to show.`))
  );
  // What is loaded depends on the model's window.
  await context.model().catch(() => {});
  const loaded = new Set(prefix().tools.map(({ name }) => name));
  const rows = server.tools.map((tool) => tool.spec()).map((
    spec,
  ) => [
    spec.name,
    String(costOf([spec])),
    loaded.has(spec.name) ? "loaded" : "through use",
    oneLine(spec.description, 80),
  ]);
  return { kind: "table", columns: ["tool", "tokens", "reached", "what it does"], rows };
}

async function add(line: string, context: CommandContext): Promise<Answer> {
  const { name, entry } = readNewEntry(line);
  context.refuseIfRelayed();
  const edit = new SettingsEditor(context.paths.settings);
  const twin = await find(name, context).catch(() => undefined);
  if (twin || edit.get(["mcpServers", name])) {
    throw usageError(
      `${twin?.origin.file ?? context.paths.settings} has a server ${name}. Remove it first, or take another name.`,
    );
  }
  await edit.set(["mcpServers", name], entry).save();
  await context.rereadSettings();
  const { prefix } = await find(name, context);
  return text(
    `Added ${name} to ${context.paths.settings}. It starts with the next turn, or now with /mcp ${name}.\n` +
      `Each call asks, unless you allow them: /rules everywhere allow mcp(${prefix.slice("mcp__".length)}*)`,
  );
}

async function remove(name: string, context: CommandContext): Promise<Answer> {
  const { paths, refuseIfRelayed, rereadSettings } = context;
  refuseIfRelayed();
  const edit = new SettingsEditor(paths.settings);
  if (!edit.get(["mcpServers", name])) {
    throw usageError(`${name} comes from ${(await find(name, context)).origin.file}. Remove it there.`);
  }
  await edit.set(["mcpServers", name], undefined).save();
  await rereadSettings();
  return text(`Removed ${name} from ${paths.settings}.`);
}

async function find(name: string, { extensions }: CommandContext): Promise<McpServer> {
  const server = (await extensions.servers()).all.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (!server) {
    throw usageError(
      `There is no trusted MCP server "${oneLine(name, 40)}". /mcp lists them, and also takes add and remove.`,
    );
  }
  return server;
}
