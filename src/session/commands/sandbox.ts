import { matchChoice } from "../../protocol/choices.ts";
import { usageError } from "../../protocol/errors.ts";
import type { View } from "../../protocol/views.ts";
import type { SandboxStatus } from "../../tools/shell/sandbox.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import { type SlashCommand, text } from "./command.ts";

const OFF = "Sandbox: off. Commands run with your full permissions. /sandbox on confines them.";

const NETWORK = {
  allow: "allowed, so a command can send anything it can read",
  deny: "denied to commands, including localhost; the fetch tool and the model's connection are not affected",
};

export const sandboxCommand: SlashCommand<"shell" | "state"> = {
  name: "sandbox",
  usage: "[on|off]",
  summary: "Show the sandbox status, or turn it on or off",
  async run(args, context): Promise<View> {
    const { state, shell } = context.services;
    const choice = matchChoice(["on", "off"], args);
    if (args && !choice) throw usageError(`Invalid value "${args}" for /sandbox. Use on or off.`);
    if (choice === "off") context.refuseIfRelayed();
    const wasOn = state.settings.sandbox;
    // The setting changes first, because preparing takes a while and commands typed meanwhile must be confined.
    if (choice) context.changeSettings({ sandbox: choice === "on" });
    if (!state.settings.sandbox) return text(OFF);
    const status = await shell.sandbox.prepare().catch((error) => {
      if (!wasOn) context.changeSettings({ sandbox: false });
      throw error;
    });
    return text(state.settings.sandbox ? describe(status, shell) : OFF);
  },
};

function describe({ writable, network, limits }: SandboxStatus, { sandbox, unconfinedJobs }: Shell): string {
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  return [
    `Sandbox: on.${sandbox.allowsCommands ? " Commands run without approval." : ""}`,
    ...unconfinedJobs.map((id) => `Background job ${id} was started earlier and is not sandboxed. /jobs lists it.`),
    "Writable:",
    ...indented(writable),
    "Unreadable: credentials such as ~/.ssh, and kolk's own folder.",
    `Network: ${NETWORK[network]}.`,
    "Limits:",
    ...indented(limits),
  ].join("\n");
}
