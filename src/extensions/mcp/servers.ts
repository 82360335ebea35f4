import { tryOrUndefined } from "../../util/attempt.ts";
import { within } from "../../util/time.ts";
import { listed } from "../../util/text.ts";
import type { Tool } from "../../tools/tool.ts";
import { entriesOf } from "../loose.ts";
import type { ExtensionConfig, ExtensionDeps } from "../deps.ts";
import { checkEntry, isDisabled } from "./server_config.ts";
import { prefixOf } from "./tool_names.ts";
import { McpServer } from "./server.ts";

/** After the first the user is told what is waited for; after the second, the turn goes on without it. */
const WAIT_MS = { quietly: 2000, more: 8000 };

/** A session's MCP servers. */
export class McpServers {
  all: McpServer[] = [];

  constructor(private readonly deps: ExtensionDeps) {}

  /** Of two with one name, the later wins. Those that stay the same go on running. */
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

  /** Starts, side by side, those that have never been started, and waits for them a while. */
  async start(signal: AbortSignal): Promise<void> {
    const { notice, warn } = this.deps;
    const fresh = this.enabled.filter(({ state }) => state === "not started");
    const settled = Promise.allSettled(fresh.map((server) => server.start()));
    const late = (): string => listed(fresh.filter(({ state }) => state === "starting").map(({ name }) => name));
    if (await within(WAIT_MS.quietly, settled, signal)) return;
    notice(`Waiting for MCP: ${late()}.`);
    if (await within(WAIT_MS.more, settled, signal)) return;
    warn(
      `The turn goes on while these MCP servers are still starting: ${late()}. Their tools come when they are ready.`,
    );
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
