export const T: Record<string, number> = {};
export const t = (k: string, v: number): number => T[k] ?? v;
