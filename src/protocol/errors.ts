/** `usage` is a mistake in flags or settings; `failed` is any other expected error. */
export type ErrorKind = "usage" | "failed";

/** An expected error. Its message is one line for the user or the model: the cause, then the next step. */
export class KolkError extends Error {
  override name = "KolkError";
  readonly kind: ErrorKind;

  constructor(message: string, options: { kind?: ErrorKind; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.kind = options.kind ?? "failed";
  }
}

/** The session cannot accept the command now, but may later. */
export class SessionBusyError extends KolkError {}

export function turnIsRunning(): SessionBusyError {
  return new SessionBusyError("A turn is running. Steer it, cancel it, or wait for it to finish.");
}

export function usageError(message: string): KolkError {
  return new KolkError(message, { kind: "usage" });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Converts any error to one that can be shown. Unexpected errors are labelled as such, without a stack trace. */
export function asKolkError(error: unknown): KolkError {
  if (error instanceof KolkError) return error;
  const [firstLine] = messageOf(error).split("\n");
  if (/no space left|not enough space|disk quota exceeded|disk is full/i.test(firstLine ?? "")) {
    return new KolkError("The disk is full. Free some space and try again.", { cause: error });
  }
  return new KolkError(`Unexpected failure: ${firstLine}. Run again with KOLK_DEBUG=1 and report what it prints.`, {
    cause: error,
  });
}
