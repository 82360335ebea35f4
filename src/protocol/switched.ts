import type { EventData } from "./events.ts";

export function describeSwitch({ from, to, billing, cause }: EventData<"provider.switched">): string {
  return `Going on with ${to} (${billing}) in place of ${from}${cause ? `, stopped by ${cause}` : ""}.`;
}
