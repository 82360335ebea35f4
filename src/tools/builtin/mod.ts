import type { Store } from "../../store/store.ts";
import type { EditAids } from "../files/text_file.ts";
import type { Shell } from "../shell/shell.ts";
import { Toolbox } from "../toolbox.ts";
import { askTool } from "./ask.ts";
import { bashTool } from "./bash.ts";
import { editTool } from "./edit.ts";
import { fetchTool } from "./fetch.ts";
import { globTool } from "./glob.ts";
import { grepTool } from "./grep.ts";
import { jobTool } from "./job.ts";
import { listTool } from "./list.ts";
import { readTool } from "./read.ts";
import { sessionsTool } from "./sessions.ts";
import { symbolsTool } from "./symbols.ts";
import { todoTool } from "./todo.ts";
import { useTool } from "./use.ts";
import { writeTool } from "./write.ts";

export function builtinTools(
  shell: Shell,
  store: Store,
  session: { id: string; project: string },
  aids: EditAids,
): Toolbox {
  const toolbox = new Toolbox();
  toolbox.offer(
    readTool(aids.seen),
    writeTool(aids),
    editTool(aids),
    bashTool(shell),
    listTool,
    globTool(shell.env),
    grepTool(shell.env),
    symbolsTool(shell.env),
    useTool(toolbox),
  );
  toolbox.keepInReach(fetchTool, askTool, jobTool(shell), sessionsTool(store, session), todoTool);
  return toolbox;
}
