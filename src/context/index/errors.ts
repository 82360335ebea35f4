import { KolkError } from "../../protocol/errors.ts";
import { plural } from "../../util/text.ts";

export class IndexAborted extends KolkError {
  constructor() {
    super("Indexing was stopped. What is done is kept, and /index goes on from there.");
  }
}

export class IndexBusy extends KolkError {
  constructor() {
    super("Another kolk is indexing this project. /index status shows how far it is, and /index abort stops it.");
  }
}

export function limitWarning({ files, leftOut }: { files: number; leftOut: number }): string | undefined {
  if (!leftOut) return undefined;
  return `The code index stopped at its limit of ${plural(files, "file")}, those nearest to the working directory, ` +
    `and left out ${leftOut} more. The setting index.maxFiles raises the limit.`;
}
