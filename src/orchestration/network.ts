import type { Settings } from "../config/schema.ts";
import type { TaskKind } from "./task.ts";

/** Decided once for a task. Its briefing, its row and its process all follow from this. */
export interface Reach {
  network: boolean;
  label: string;
  sentence: string;
}

export interface ReachFacts {
  setting: Settings["subagent_network"];
  /** The provider of its model. */
  provider: string;
  isSandboxed: boolean;
}

export function reachOf(kind: TaskKind, { setting = "auto", provider, isSandboxed }: ReachFacts): Reach {
  if (setting === "on" || (setting === "auto" && kind === "research")) {
    return { network: true, label: "network", sentence: "You may use the network." };
  }
  const sentence = "Do not use the network.";
  if (provider === "claude") return { network: false, label: "no network, declared only", sentence };
  return { network: false, label: isSandboxed ? "no network" : "no network, not confined", sentence };
}
