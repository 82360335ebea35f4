/** How a model is paid for. `local` runs on this machine; `free` runs elsewhere at no cost. */
export type Billing = "subscription" | "paid" | "free" | "local";

export type LimitKind = "subscription" | "quota" | "capacity" | "budget" | "refusal" | "unreachable";

/** An outside condition, such as a quota, that stops an otherwise valid turn. */
export interface Limit {
  kind: LimitKind;
  /** The limit applies to the whole `account`, to its `free` models, or to one `model`. */
  scope: "account" | "free" | "model";
  message: string;
  /** Set if the provider reported it. */
  resetsAt?: number;
}
