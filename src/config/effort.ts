import type { Effort } from "../protocol/choices.ts";

export interface EffortLimits {
  toolRounds: number;
  shellSeconds: number;
}

export const EFFORT_LIMITS: Readonly<Record<Effort, EffortLimits>> = {
  low: { toolRounds: 12, shellSeconds: 30 },
  medium: { toolRounds: 40, shellSeconds: 120 },
  high: { toolRounds: 80, shellSeconds: 300 },
  max: { toolRounds: 160, shellSeconds: 600 },
  ultra: { toolRounds: 300, shellSeconds: 900 },
};
