import type { AgentServices } from "../../agent/services.ts";
import type { UndoStack } from "../../agent/undo/undo_stack.ts";
import type { Route } from "../../providers/registry.ts";

/** What a saga uses of its session. */
export interface SagaServices extends AgentServices {
  undo: { undoStack(): Promise<UndoStack> };
  models: { readonly current: Route | undefined };
}
