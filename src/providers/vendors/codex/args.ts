import { mayExist } from "../../../platform/files.ts";
import { join } from "../../../platform/paths.ts";
import { findWorkspace } from "../../../platform/workspace.ts";
import type { Tier } from "../../../protocol/choices.ts";
import type { VendorOptions, VendorPrompt } from "../vendor.ts";

const SANDBOXES: Record<Tier, string> = {
  "ask": "read-only",
  "auto-approve": "workspace-write",
  "full-auto": "danger-full-access",
};
const TOOL_FEATURES = ["shell_tool", "multi_agent", "goals", "image_generation"];

/** The prompt is sent on stdin. `images` are file paths. */
export function argsFor(
  model: string | undefined,
  { options, thread }: VendorPrompt,
  images: readonly string[],
): string[] {
  return [
    ...["exec", "--json", "--skip-git-repo-check", ...sandboxFor(options)],
    // A command that codex's own rules allow would run outside its sandbox.
    ...options.tools === "all" && !options.hidden?.length ? [] : ["--ignore-rules"],
    ...options.once ? ["--ephemeral"] : [],
    ...model ? ["-m", model] : [],
    ...settingsFor(options).flatMap((setting) => ["-c", setting]),
    // `resume` accepts few flags and a thread stores none, so they all come before it.
    ...thread ? ["resume", thread.id] : [],
    ...images.map((file) => `--image=${file}`),
  ];
}

/** Only a permission profile can deny reading a file, and `-s` would override it. */
function sandboxFor({ tools, tier: given, network, cwd, hidden = [] }: VendorOptions): string[] {
  const tier = tools === "all" ? given : "ask";
  if (!hidden.length) return ["-s", SANDBOXES[tier]];
  // codex treats a path with these characters as a glob, so each is replaced by the wildcard `?`.
  const entries = hidden.map((path) =>
    `${JSON.stringify(/[*?[\]]/.test(path) ? path.replace(/[*[\]{}\\]/g, "?") : path)}="deny"`
  );
  // Making `/` writable would leave the sandbox's mount points there, including `.git`.
  const git = join(findWorkspace(cwd).root, ".git");
  if (tier === "full-auto" && mayExist(git)) entries.push(`${JSON.stringify(git)}="write"`);
  const profile = [
    `extends="${tier === "ask" ? ":read-only" : ":workspace"}"`,
    `filesystem={${entries.join(",")}}`,
    `network={enabled=${network && tier !== "ask"}}`,
  ];
  return ["-c", 'default_permissions="kolk"', "-c", `permissions.kolk={${profile.join(",")}}`];
}

function settingsFor({ tools, network, level }: VendorOptions): string[] {
  return [
    'approval_policy="never"',
    `sandbox_workspace_write.network_access=${network}`,
    // Web search runs on OpenAI's servers, so the sandbox's network setting does not cover it.
    ...network && tools !== "none" ? [] : ['web_search="disabled"'],
    ...level ? [`model_reasoning_effort="${level}"`] : [],
    ...tools === "none" ? TOOL_FEATURES.map((feature) => `features.${feature}=false`) : [],
  ];
}
