import { quoteWord } from "../../util/text.ts";
import { denoTests, packageScript } from "./detect_javascript.ts";
import { gradleTests, makeTarget, mavenTests } from "./detect_others.ts";
import { pythonTests } from "./detect_python.ts";
import type { ProjectFolder } from "./project_folder.ts";

interface Kind {
  isRoot(folder: ProjectFolder): boolean;
  command(folder: ProjectFolder): string | undefined;
  /** The members' commands that the root's is sure to include. */
  covers?: RegExp;
}

const KINDS: readonly Kind[] = [
  {
    isRoot: (folder) =>
      folder.has("pnpm-workspace.yaml", "lerna.json", "nx.json", "turbo.json") ||
      /"workspaces"\s*:/.test(folder.text("package.json")),
    command: (folder) => packageScript(folder) ?? makeTarget(folder),
  },
  {
    isRoot: (folder) => /"workspace"\s*:/.test(folder.text("deno.json") + folder.text("deno.jsonc")),
    command: denoTests,
  },
  { isRoot: (folder) => /^\[tool\.uv\.workspace\]/m.test(folder.text("pyproject.toml")), command: pythonTests },
  {
    isRoot: (folder) => /^\[workspace[\].]/m.test(folder.text("Cargo.toml")) && !excludesCrates(folder),
    command: () => "cargo test -q --workspace",
    covers: /^cargo test -q$/,
  },
  { isRoot: excludesCrates, command: () => "cargo test -q --workspace" },
  { isRoot: (folder) => folder.has("go.work"), command: goModules },
  { isRoot: (folder) => folder.text("pom.xml").includes("<module>"), command: mavenTests, covers: /\bmvnw?'? -q/ },
  {
    isRoot: (folder) => /^\s*include\b/m.test(folder.text("settings.gradle") + folder.text("settings.gradle.kts")),
    command: gradleTests,
    covers: /\bgradlew?'? test/,
  },
  { isRoot: (folder) => folder.text("mix.exs").includes("apps_path:"), command: () => "mix test" },
];

/** The tests of the workspaces whose root is this folder. A change to one member can break any other. */
export function workspacesAt(folder: ProjectFolder): { folder: ProjectFolder; command: string; covers?: RegExp }[] {
  return KINDS.filter(({ isRoot }) => isRoot(folder)).flatMap((kind) => {
    const command = kind.command(folder);
    return command ? [{ folder, command, covers: kind.covers }] : [];
  });
}

function excludesCrates(folder: ProjectFolder): boolean {
  return /^\[workspace\][^]*^exclude\b/m.test(folder.text("Cargo.toml"));
}

/** `./...` does not reach into the modules of a Go workspace. */
function goModules(folder: ProjectFolder): string | undefined {
  const modules = [...folder.text("go.work").matchAll(/^(?:use)?[ \t]*(\.(?:\/\S*)?)[ \t]*(?:\/\/.*)?$/gm)];
  const patterns = modules.map(([, path = ""]) => quoteWord(`${path.replace(/\/$/, "")}/...`));
  return patterns.length ? `go test ${patterns.join(" ")}` : undefined;
}
