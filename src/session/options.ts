import type { Effort, Mode, Tier } from "../protocol/choices.ts";
import { formatReference, SERVER } from "../providers/model_reference.ts";

/** A front end's options for a session. Missing ones come from the resumed session, then from the settings. */
export interface SessionOptions {
  /** An id, or the start of one; or the latest session of the directory. */
  resume?: { id: string } | "latest";
  model?: string;
  baseUrl?: string;
  mode?: Mode;
  /** The session runs one prompt. Chat mode then applies to that prompt only, and is not kept for a resume. */
  oneShot?: boolean;
  effort?: Effort;
  tier?: Tier;
  /** Rules for this run. */
  allow?: string[];
  sandbox?: boolean;
  /** In US dollars, for all the turns of this run. */
  maxCost?: number;
  /** Overrides the limit of tool rounds in a turn. */
  maxRounds?: number;
  /** Directories that are treated like the project. */
  addedDirs?: string[];
  /** Text for the end of the system prompt. */
  appendedPrompt?: string;
  /** A JSON Schema that each answer must conform to. */
  outputSchema?: Record<string, unknown>;
  /** Whether somebody is there to answer approvals and questions. */
  attended?: boolean;
  /** The session stays open after a turn, so a paused turn can resume automatically. `interactive` implies this. */
  lasting?: boolean;
  /** The session is full-screen: it reports its status, keeps its model loaded, and commands answer with pickers. */
  interactive?: boolean;
  /** The front end supports the `pair` effect. */
  servesPages?: boolean;
  /** The session replaces one that the user has just left with /new. */
  cleared?: boolean;
  /** More MCP servers, as the settings have them. They win over those of the same name. */
  mcpServers?: Record<string, unknown>;
  /** `tool.finished` includes the patch of an edit or a write. */
  patches?: boolean;
  /** Writes every event to a log of this session's own. */
  debug?: boolean;
}

/** A name that is given with a server is that server's, even if it looks like another provider's. */
export function modelOn(baseUrl: string | undefined, model: string | undefined): string | undefined {
  return baseUrl && model ? formatReference(SERVER, model) : model;
}
