import { pathsIn } from "./paths.ts";
import type { Request } from "./request.ts";
import type { Step } from "./steps.ts";

const SHELL = /^(?:bash|sh|shell|zsh|console)$/;
const CHANGES_FILES = /^(?:git (?:rm|mv)|rm|mv|cp|mkdir|touch|chmod|sed -i|(?:echo|printf|cat)\b.*>)/;

/**
 * A shell block is mostly an example of use. It is the step itself where the reply has nothing else, and the request
 * asks for a run or names the file that the one line changes.
 */
export function commandIn([step, another]: readonly Step[], request: Request): string | undefined {
  if (step?.kind !== "block" || another || step.title || !SHELL.test(step.language)) return undefined;
  const command = step.code.replace(/^\$ /, "");
  if (command.includes("\n") || request.wants === "answer") return undefined;
  const named = pathsIn(request.text);
  if (named.some((path) => /\.(?:ba|z)?sh$/.test(path)) && !request.runs) return undefined;
  const changesNamed = CHANGES_FILES.test(command) && pathsIn(command).some((path) => named.includes(path));
  return request.runs || (request.wants === "change" && changesNamed) ? command : undefined;
}
