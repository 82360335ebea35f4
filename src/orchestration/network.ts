import { parseReference } from "../providers/reference.ts";
import type { OrchestrationParts } from "./parts.ts";
import type { TaskKind } from "./task.ts";

/** Decided once for a task. Its briefing, its row and its process all follow from this. */
export interface Reach {
  network: boolean;
  label: string;
  sentence: string;
}

export function reachOf(
  kind: TaskKind,
  model: string,
  { settings: { subagent_network: setting = "auto" }, isSandboxed }: Pick<
    OrchestrationParts,
    "settings" | "isSandboxed"
  >,
): Reach {
  if (setting === "on" || (setting === "auto" && kind === "research")) {
    return { network: true, label: "network", sentence: "You may use the network." };
  }
  const sentence = "Do not use the network.";
  if (parseReference(model).provider === "claude") {
    return { network: false, label: "no network, declared only", sentence };
  }
  return { network: false, label: isSandboxed() ? "no network" : "no network, not confined", sentence };
}
