import type { Effort, Mode, Tier } from "../protocol/choices.ts";

/** How a front end wants its session. What is left out comes from the resumed session, then from the settings. */
export interface SessionOptions {
  /** An id, or the start of one; or the latest session of the directory. */
  resume?: { id: string } | "latest";
  model?: string;
  baseUrl?: string;
  mode?: Mode;
  effort?: Effort;
  tier?: Tier;
  /** Rules for this run. */
  allow?: string[];
  sandbox?: boolean;
  /** In US dollars, for all the turns of this run. */
  maxCost?: number;
  /** Whether somebody is there to answer approvals and questions. */
  attended?: boolean;
  /** It is on a full screen: it reports its status, keeps its model loaded, and commands answer with pickers. */
  interactive?: boolean;
  /** It takes the place of one that the user has just left with /new. */
  cleared?: boolean;
  /** Writes every event to a log of this session's own. */
  debug?: boolean;
}
