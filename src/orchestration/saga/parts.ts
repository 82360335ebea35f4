import type { CheckSetup } from "../../agent/check/check_suite.ts";
import type { UndoStack } from "../../agent/undo/undo_stack.ts";
import type { Clock } from "../../util/time.ts";
import type { CodeLocator } from "../../context/locate/code_locator.ts";
import type { Policy } from "../../safety/policy.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { Store } from "../../store/store.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import type { CallRecorder, ToolPipeline } from "../../tools/pipeline/pipeline.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import type { PathResolver } from "../../tools/tool.ts";
import type { Limits } from "./course.ts";

/** What a saga needs of its session. */
export interface SagaParts {
  session: string;
  store: Store;
  limits: Limits;
  clock: Clock;
  shell: Shell;
  pipeline: ToolPipeline;
  locator: PathResolver;
  check: CheckSetup;
  recorder: CallRecorder;
  scrub: Scrub;
  policy(): Policy;
  files(): Promise<ProjectFiles>;
  codeLocator(): CodeLocator;
  timeline(): Promise<UndoStack>;
  /** Takes files off the turn's receipt. */
  forgetChanges(paths: readonly string[]): void;
  /** Whether the session keeps a turn that ends with this error. */
  isLimit(error: unknown): boolean;
  /** Runs work with one more rule in force. */
  under<T>(rule: string, work: () => Promise<T>): Promise<T>;
}
