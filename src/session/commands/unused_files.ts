// Lists the files that kolk has found and does not use, for /doctor.
import { mayExist } from "../../platform/files.ts";
import { join } from "../../platform/paths.ts";
import type { CommandContext } from "./command.ts";

type Context = CommandContext<"context" | "extensions" | "paths" | "workspace">;

const COPY_NOTES = "kolk does not read it; to use it, add a line with @ and its path to AGENTS.md";
const ADD_SERVERS = "kolk does not read it; add its MCP servers with /mcp add";

const IN_PROJECT = {
  "AGENTS.override.md": COPY_NOTES,
  "GEMINI.md": COPY_NOTES,
  ".github/copilot-instructions.md": COPY_NOTES,
  ".windsurfrules": COPY_NOTES,
  ".clinerules": COPY_NOTES,
  ".cursor/mcp.json": ADD_SERVERS,
  ".codex/config.toml": ADD_SERVERS,
  ".claude/output-styles": "kolk has no output styles; use --append-system-prompt",
};
const IN_HOME = {
  ".claude/settings.json": "kolk uses only what /import has copied from it",
  ".claude/keybindings.json": "kolk does not read it; set keybindings in your settings",
  ".codex/AGENTS.md": "kolk does not read it; copy it into your notes with /remember",
  ".codex/config.toml": ADD_SERVERS,
};

export function unusedFiles({ services: { context, extensions, paths, workspace } }: Context): string[] {
  const present = (folder: string, table: Record<string, string>): { path: string; reason: string }[] =>
    Object.entries(table).map(([name, reason]) => ({ path: join(folder, name), reason })).filter(({ path }) =>
      mayExist(path)
    );
  const { unused, problems } = context.notes.survey();
  const untrusted = extensions.declared.filter(({ scope }) => scope === "untrusted")
    .map(({ file }) => ({ path: file, reason: "it is not trusted, so its hooks and servers do not run" }));
  const foreign = [...present(workspace.root, IN_PROJECT), ...present(paths.home, IN_HOME)];
  return [
    ...[...unused, ...extensions.library.skipped, ...untrusted, ...foreign].map(({ path, reason }) =>
      `${path}: ${reason}`
    ),
    ...problems,
  ];
}
