import type { ContentfulStatusCode } from "hono/utils/http-status";
import { KolkError } from "../../protocol/errors.ts";

/** An error that is sent with an HTTP status. */
export class HttpError extends KolkError {
  constructor(readonly status: ContentfulStatusCode, message: string) {
    super(message);
  }
}

export function forbid(reason: string | undefined): void {
  if (reason) throw new HttpError(403, reason);
}
