import type { AgentServices } from "../../agent/services.ts";
import type { UndoStack } from "../../agent/undo/undo_stack.ts";
import type { Route } from "../../providers/registry.ts";

export interface SagaServices extends AgentServices {
  undo: { undoStack(): Promise<UndoStack> };
  models: { readonly current: Route | undefined };
}
