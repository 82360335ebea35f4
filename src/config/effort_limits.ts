import type { Effort } from "../protocol/choices.ts";

export interface EffortLimits {
  toolRounds: number;
  shellSeconds: number;
  /** The maximum number of tasks in one plan. */
  tasks: number;
}

export const EFFORT_LIMITS: Readonly<Record<Effort, EffortLimits>> = {
  low: { toolRounds: 12, shellSeconds: 30, tasks: 2 },
  medium: { toolRounds: 40, shellSeconds: 120, tasks: 4 },
  high: { toolRounds: 80, shellSeconds: 300, tasks: 6 },
  max: { toolRounds: 160, shellSeconds: 600, tasks: 8 },
  ultra: { toolRounds: 300, shellSeconds: 900, tasks: 12 },
};
