import type { Features } from "../config/features.ts";
import type { Settings } from "../config/schema.ts";
import type { ContextProvider } from "../context/context_provider.ts";
import type { Workspace } from "../platform/workspace.ts";
import type { Mode } from "../protocol/choices.ts";
import type { Attachment, PromptPrefix } from "../protocol/messages.ts";
import type { Model } from "../providers/model.ts";
import type { Policy } from "../safety/policy.ts";
import type { Scrub } from "../safety/scrubber.ts";
import type { Store } from "../store/store.ts";
import type { ProjectFiles } from "../tools/files/project_files.ts";
import type { KeptApprovals } from "../tools/pipeline/permission_gate.ts";
import type { ToolPipeline } from "../tools/pipeline/pipeline.ts";
import type { Quotas } from "../tools/pipeline/quotas.ts";
import type { Shell } from "../tools/shell/shell.ts";
import type { PathResolver } from "../tools/tool.ts";
import type { Clock } from "../util/time.ts";
import type { CheckSetup } from "./check/check_runner.ts";
import type { Turn } from "./turn.ts";
import type { ChangeTracker } from "./undo/change_tracker.ts";

/** What a turn uses of its session. `SessionServices` supplies all of it. */
export interface AgentServices {
  sessionId: string;
  workspace: Workspace;
  settings: Settings;
  features: Features;
  store: Store;
  clock: Clock;
  shell: Shell;
  resolver: PathResolver;
  pipeline: ToolPipeline;
  approvals: KeptApprovals;
  quotas: Quotas;
  context: ContextProvider;
  check: CheckSetup;
  tracker: ChangeTracker;
  scrub: Scrub;
  /** Overrides the model's own temperature. */
  temperature: number | undefined;
  prompts: {
    prefix(mode: Mode): PromptPrefix;
    /** Starts the tools. Returns the frozen prefix, and what has been added since it was frozen. */
    prepare(turn: Turn, model: Model): Promise<{ prefix: PromptPrefix; news: Attachment[] }>;
  };
  policy(): Policy;
  files(): Promise<ProjectFiles>;
  /** The paths of the secret files in the project and the home folder. */
  secretFiles(): string[];
}

/** The model of one run of a turn, with the system prompt and tools that its requests start with. */
export interface ModelSetup {
  model: Model;
  prefix: PromptPrefix;
}
