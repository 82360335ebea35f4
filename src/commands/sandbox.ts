import { type SlashCommand, text } from "./command.ts";

export const sandboxCommand: SlashCommand = {
  name: "sandbox",
  summary: "Show whether commands are confined",
  run: (_, { shell }) => text(`Sandbox: ${shell.sandbox.isOn() ? "on" : "off"}.`),
};
