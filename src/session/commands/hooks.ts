import { type Answer, type SlashCommand, text } from "./command.ts";

export const hooksCommand: SlashCommand<"extensions" | "paths" | "policy" | "scrub"> = {
  name: "hooks",
  summary: "Show the hooks that are active, and where each comes from",
  async run(_, { services: { extensions, paths, scrub, policy } }): Promise<Answer> {
    const { describeHook, hooksIn } = await import("../../extensions/hooks/hook_config.ts");
    const { floorRefusal } = await import("../../extensions/hooks/runner.ts");
    const sections: string[] = [];
    for (const declared of extensions.declared) {
      const { hooks, problems } = hooksIn(declared);
      const lines = await Promise.all(hooks.map(async (hook) => {
        const refusal = await floorRefusal(hook, policy().places);
        return describeHook(hook) + (refusal ? `\n  ✗ Blocked by the floor: ${refusal}.` : "");
      }));
      const state = declared.scope === "untrusted" ? "not trusted, so these do not run" : declared.scope;
      const listed = [...lines, ...problems.map((problem) => `✗ ${problem}`)];
      if (listed.length) sections.push([`${declared.file} (${state})`, ...listed].join("\n").replaceAll("\n", "\n  "));
    }
    const none = `There are no hooks. Add them under "hooks" in ${paths.settings}, or copy existing ones with /import.`;
    return text(scrub(sections.join("\n\n")) || none);
  },
};
