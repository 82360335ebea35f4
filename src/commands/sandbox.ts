import { matchChoice } from "../protocol/choices.ts";
import { usageError } from "../protocol/errors.ts";
import type { View } from "../protocol/views.ts";
import type { SandboxStatus } from "../tools/shell/sandbox.ts";
import type { Shell } from "../tools/shell/shell.ts";
import { type SlashCommand, text } from "./command.ts";

const OFF = "Sandbox: off. Commands can do all that you can. /sandbox on confines them.";

const NETWORK = {
  allow: "allowed, so what a command can read it can send",
  deny: "denied to commands, localhost too; the fetch tool and the model's connection are not affected",
};

export const sandboxCommand: SlashCommand = {
  name: "sandbox",
  usage: "[on|off]",
  summary: "Show or set whether commands are confined",
  async run(args, context): Promise<View> {
    const choice = matchChoice(["on", "off"], args);
    if (args && !choice) throw usageError(`/sandbox does not take "${args}". Use on or off.`);
    if (choice === "off") context.refuseIfRelayed();
    const wasOn = context.sessionSettings().sandbox;
    // At once: making it ready takes a while, and what is typed meanwhile comes after it.
    if (choice) context.changeSettings({ sandbox: choice === "on" });
    if (!context.sessionSettings().sandbox) return text(OFF);
    const status = await context.shell.sandbox.prepare().catch((error) => {
      if (!wasOn) context.changeSettings({ sandbox: false });
      throw error;
    });
    return text(context.sessionSettings().sandbox ? describe(status, context.shell) : OFF);
  },
};

function describe({ writable, network, limits }: SandboxStatus, { sandbox, unconfinedJobs }: Shell): string {
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  return [
    `Sandbox: on.${sandbox.allowsCommands ? " Commands run without approval." : ""}`,
    ...unconfinedJobs.map((id) => `Background job ${id} began earlier and is not confined. /jobs lists it.`),
    "Writable:",
    ...indented(writable),
    "Unreadable: credentials such as ~/.ssh, and kolk's own folder.",
    `Network: ${NETWORK[network]}.`,
    "Limits:",
    ...indented(limits),
  ].join("\n");
}
