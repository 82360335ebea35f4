import type { Store } from "../../store/store.ts";
import type { EditOptions } from "../files/rewrite_file.ts";
import type { Shell } from "../shell/shell.ts";
import { Toolbox } from "../toolbox.ts";
import { askTool } from "./ask.ts";
import { fetchTool } from "./fetch.ts";
import { editTool, notebookTool, readTool, writeTool } from "./file_tools.ts";
import { globTool, grepTool, listTool, symbolsTool } from "./search_tools.ts";
import { sessionsTool } from "./sessions.ts";
import { bashTool, jobTool } from "./shell_tools.ts";
import { todoTool } from "./todo.ts";
import { useTool } from "./use_tool.ts";

export function builtinTools(
  shell: Shell,
  store: Store,
  session: { id: string; project: string },
  options: EditOptions,
): Toolbox {
  const toolbox = new Toolbox();
  toolbox.offer(
    readTool(options.seen),
    writeTool(options),
    editTool(options),
    bashTool(shell),
    listTool,
    globTool(shell.env),
    grepTool(shell.env),
    symbolsTool(shell.env),
    useTool(toolbox),
  );
  toolbox.defer(fetchTool, askTool, jobTool(shell), sessionsTool(store, session), todoTool, notebookTool(options));
  return toolbox;
}
