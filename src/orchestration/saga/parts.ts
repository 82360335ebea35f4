import type { CheckSetup } from "../../agent/check/turn_check.ts";
import type { Timeline } from "../../agent/undo/timeline.ts";
import type { Clock } from "../../platform/time.ts";
import type { CodeLocator } from "../../recall/locate/code_locator.ts";
import type { Policy } from "../../safety/policy.ts";
import type { Scrub } from "../../safety/scrubber.ts";
import type { Store } from "../../store/store.ts";
import type { ProjectFiles } from "../../tools/files/project_files.ts";
import type { CallRecorder, Pipeline } from "../../tools/pipeline/pipeline.ts";
import type { Shell } from "../../tools/shell/shell.ts";
import type { Locator } from "../../tools/tool.ts";
import type { Limits } from "./course.ts";

/** What a saga needs of its session. */
export interface SagaParts {
  session: string;
  store: Store;
  limits: Limits;
  clock: Clock;
  shell: Shell;
  pipeline: Pipeline;
  locator: Locator;
  check: CheckSetup;
  recorder: CallRecorder;
  scrub: Scrub;
  policy(): Policy;
  files(): Promise<ProjectFiles>;
  codeLocator(): CodeLocator;
  timeline(): Promise<Timeline>;
  /** Takes files off the turn's receipt. */
  forgetChanges(paths: readonly string[]): void;
  /** Whether the session keeps a turn that ends with this error. */
  isLimit(error: unknown): boolean;
  /** Runs work with one more rule in force. */
  under<T>(rule: string, work: () => Promise<T>): Promise<T>;
}
