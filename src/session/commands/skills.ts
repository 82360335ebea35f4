import { dirname } from "../../platform/paths.ts";
import { oneLine } from "../../util/text.ts";
import { type Answer, type SlashCommand, text } from "./command.ts";

export const skillsCommand: SlashCommand<"extensions" | "paths" | "scrub"> = {
  name: "skills",
  summary: "List the skills and custom subagents, and the files that are skipped",
  run(_, { services: { extensions: { library }, paths, scrub } }): Answer {
    const skills = library.files.filter(({ kind }) => kind === "skill");
    const lines = skills.map(({ name, description, path, userInvocable, modelInvocable, hasHooks }) => {
      const only = !userInvocable ? "; model only" : modelInvocable ? "" : "; user only";
      const hooks = hasHooks ? "; its own hooks do not run" : "";
      return `${name}: ${oneLine(description, 160)}\n  ${path ? dirname(path) : "built in"}${only}${hooks}`;
    });
    const agents = library.agents.map(({ name, description, path }) =>
      `${name} (subagent): ${oneLine(description, 160)}\n  ${path}`
    );
    const skipped = library.skipped.map(({ path, reason }) => `Skipped ${path}: ${reason}.`);
    const hint = skills.every(({ path }) => !path) && `Add your own in ${paths.kolkHome}/skills/<name>/SKILL.md`;
    return text(scrub([lines.join("\n"), agents.join("\n"), skipped.join("\n"), hint].filter(Boolean).join("\n\n")));
  },
};
