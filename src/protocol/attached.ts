import type { EventData } from "./events.ts";
import { listed } from "../util/text.ts";

/** One line for the user on what the model was handed. Empty where that is only the state of git or of the tools. */
export function describeAttached({ items }: EventData<"context.attached">): string {
  const names = items.filter(({ kind }) => kind !== "git" && kind !== "tools")
    .map(({ kind, source = kind, lines }) => lines ? `${source}:${lines.join("-")}` : source);
  return names.length ? `With ${listed(names, 12)}` : "";
}
