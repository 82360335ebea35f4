import { usageError } from "../../protocol/errors.ts";
import { abortable } from "../../util/time.ts";
import type { CommandContext, TurnCommand } from "./command.ts";

/** Builds the turn for `/mcp__server__prompt`, whose `name` is in lower case. */
export async function runMcpPrompt(
  name: string,
  args: string,
  context: CommandContext<"extensions">,
): Promise<TurnCommand> {
  const { signal, progress, refuseIfRelayed, services: { extensions } } = context;
  refuseIfRelayed();
  const server = (await extensions.servers()).enabled.find(({ prefix }) => name.startsWith(prefix.toLowerCase()));
  if (!server) throw usageError(`Unknown command /${name}. /mcp lists the servers, and /mcp <name> their prompts.`);
  progress(`asking ${server.name}`);
  const prompts = await abortable(server.prompts(signal), signal);
  const [, prompt] = [...prompts].find(([command]) => command === name) ?? [];
  if (!prompt) throw usageError(`${server.name} has no such prompt. /mcp ${server.name} lists those that it has.`);
  return { kind: "turn", prompt: await server.promptText(prompt, args, signal), shown: `/${name} ${args}`.trim() };
}
