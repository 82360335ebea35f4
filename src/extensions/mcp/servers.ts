import type { Tool } from "../../tools/tool.ts";
import { tryOrUndefined } from "../../util/attempt.ts";
import { listed } from "../../util/text.ts";
import { within } from "../../util/time.ts";
import type { ExtensionConfig, ExtensionDeps } from "../services.ts";
import { entriesOf } from "../lenient_config.ts";
import { McpServer } from "./server.ts";
import { checkEntry, isDisabled } from "./server_config.ts";
import { prefixOf } from "./tool_names.ts";

/** The user is notified after the first wait. After the second, the turn continues without the server. */
const WAIT_MS = { quietly: 2000, more: 8000 };

/** Keeps a session's MCP servers in step with its settings. */
export class McpServers {
  all: McpServer[] = [];

  constructor(private readonly deps: ExtensionDeps) {}

  /** If two servers share a name, the later one wins. Unchanged servers keep running. */
  async declare(declared: readonly ExtensionConfig[]): Promise<void> {
    const before = this.all;
    const wanted = [
      ...new Map(
        declared.flatMap((origin) =>
          entriesOf(origin.mcpServers).map(([name, entry]) => [name.toLowerCase(), { name, entry, origin }] as const)
        ),
      ).values(),
    ];
    const names = wanted.map(({ name }) => name);
    this.all = wanted.map(({ name, entry, origin }) => {
      const prefix = prefixOf(name, names);
      const key = JSON.stringify([name, prefix, entry]);
      return before.find((server) => JSON.stringify([server.name, server.prefix, server.entry]) === key) ??
        new McpServer(name, prefix, entry, origin, this.deps);
    });
    await Promise.all(before.filter((server) => !this.all.includes(server)).map((server) => server.close()));
  }

  get enabled(): McpServer[] {
    return this.all.filter(({ entry }) => !tryOrUndefined(() => isDisabled(checkEntry(entry))));
  }

  /** Starts all new servers in parallel, and waits a limited time for those whose tools are not known. */
  async start(signal: AbortSignal): Promise<void> {
    const { notice, warn } = this.deps;
    const fresh = this.enabled.filter(({ state }) => state === "not started");
    const isKnown = await Promise.all(fresh.map((server) => server.recallTools()));
    const starts = fresh.map((server) => server.start().catch(() => {}));
    const settled = Promise.all(starts.filter((_, index) => !isKnown[index]));
    const unknown = fresh.filter((_, index) => !isKnown[index]);
    const late = (): string => listed(unknown.filter(({ state }) => state === "starting").map(({ name }) => name));
    if (await within(WAIT_MS.quietly, settled, signal)) return;
    notice(`Waiting for MCP: ${late()}.`);
    if (await within(WAIT_MS.more, settled, signal)) return;
    warn(`Continuing while these MCP servers start: ${late()}. Their tools will be added later.`);
  }

  placeholderTool(name: string): Tool | undefined {
    const full = name.startsWith("mcp__") ? name : `mcp__${name}`;
    return this.enabled.find(({ state, prefix }) => state !== "running" && full.startsWith(prefix))?.placeholderTool(
      full,
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((server) => server.close()));
  }
}
