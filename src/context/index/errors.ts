import { KolkError } from "../../protocol/errors.ts";
import { plural } from "../../util/text.ts";

/** Thrown when the user stops indexing. */
export class IndexAborted extends KolkError {
  constructor() {
    super("Indexing was stopped. Progress is saved. Run /index to resume.");
  }
}

/** Thrown when another process holds the index lock. */
export class IndexBusy extends KolkError {
  constructor() {
    super("Another kolk is indexing this project. Run /index status to see its progress, or /index abort to stop it.");
  }
}

export function limitWarning({ files, leftOut }: { files: number; leftOut: number }): string | undefined {
  if (!leftOut) return undefined;
  return `The code index reached its limit of ${plural(files, "file")} (those nearest to the working directory) ` +
    `and left out ${leftOut} more. Raise index.maxFiles to include them.`;
}
