import { realPath } from "../../src/platform/paths.ts";
import { findWorkspace } from "../../src/platform/workspace.ts";
import { parseRule } from "../../src/safety/rules.ts";
import { scrubberFor } from "../../src/safety/scrubber.ts";
import { ProjectFiles } from "../../src/tools/files/project_files.ts";
import { pathResolverFor } from "../../src/tools/path_resolver.ts";
import type { Scratch } from "./scratch.ts";

/** A scratch project's files, as a session with these rules sees them. */
export function projectFilesOf(s: Scratch, rules: string[] = []): ProjectFiles {
  const workspace = findWorkspace(s.cwd);
  const places = { ...workspace, home: s.home, kolkHome: s.kolkHome, ownFiles: [], env: s.env, realPath };
  const policy = { tier: "ask" as const, rules: rules.map((rule) => parseRule(rule, "user")), places };
  return new ProjectFiles(pathResolverFor(workspace, () => policy, "/none"), s.env, scrubberFor({}));
}
