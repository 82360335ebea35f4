/** Who pays. `local` runs on this machine, and `free` elsewhere. */
export type Billing = "subscription" | "paid" | "free" | "local";

export type LimitKind = "subscription" | "quota" | "capacity" | "budget" | "refusal" | "unreachable";

/** Something that stops a turn without anything being wrong with it. */
export interface Limit {
  kind: LimitKind;
  /** What it holds for: the whole `account`, its `free` models, or the one `model`. */
  scope: "account" | "free" | "model";
  message: string;
  /** Where the provider tells. */
  resetsAt?: number;
}
