import type { Tier } from "../../../protocol/choices.ts";
import type { Ask, Terms } from "../vendor.ts";

const SANDBOXES: Record<Tier, string> = {
  "ask": "read-only",
  "auto-approve": "workspace-write",
  "full-auto": "danger-full-access",
};
const TOOL_FEATURES = ["shell_tool", "multi_agent"];

/** The prompt goes to its input. `images` are files. */
export function argsFor(model: string | undefined, { terms, thread }: Ask, images: readonly string[]): string[] {
  return [
    ...["exec", "--json", "--skip-git-repo-check", "-s", SANDBOXES[terms.tools === "all" ? terms.tier : "ask"]],
    // A command that its rules allow runs outside its sandbox.
    ...terms.tools === "all" ? [] : ["--ignore-rules"],
    ...terms.once ? ["--ephemeral"] : [],
    ...model ? ["-m", model] : [],
    ...settingsFor(terms).flatMap((setting) => ["-c", setting]),
    // `resume` takes few flags of its own, and a thread keeps none.
    ...thread ? ["resume", thread.id] : [],
    ...images.map((file) => `--image=${file}`),
  ];
}

function settingsFor({ tools, network, level }: Terms): string[] {
  return [
    'approval_policy="never"',
    `sandbox_workspace_write.network_access=${network}`,
    // Its search runs at the vendor, so the sandbox's switch does not cover it.
    ...network && tools !== "none" ? [] : ['web_search="disabled"'],
    ...level ? [`model_reasoning_effort="${level}"`] : [],
    ...tools === "none" ? TOOL_FEATURES.map((feature) => `features.${feature}=false`) : [],
  ];
}
