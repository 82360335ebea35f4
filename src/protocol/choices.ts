export const MODES = ["chat", "code", "agent"] as const;
export type Mode = typeof MODES[number];

export const TIERS = ["ask", "auto-approve", "full-auto"] as const;
export type Tier = typeof TIERS[number];

export const EFFORTS = ["low", "medium", "high", "max", "ultra"] as const;
export type Effort = typeof EFFORTS[number];
