import { sessionCommand } from "../protocol/commands.ts";
import { usageError } from "../protocol/errors.ts";
import type { SessionOptions } from "../session/options.ts";
import type { SessionService } from "../session/serving/session_service.ts";
import type { Session } from "../session/session.ts";
import { byteLength, formatSize, oneLine } from "../util/text.ts";
import { parseJson, validate } from "../util/validate.ts";
import { asLines } from "./frames.ts";
import { MAX_COMMAND_BYTES } from "./limits.ts";

export interface Pipes {
  input: ReadableStream<Uint8Array<ArrayBuffer>>;
  write(text: string): Promise<unknown>;
  halted: Promise<unknown>;
}

/** Serves one session over stdio: one JSON command per input line, and one event per output line. */
export async function serveStdio(
  service: SessionService,
  { input, write, halted }: Pipes,
  { resume, lastEventId }: { resume: SessionOptions["resume"]; lastEventId: number | undefined },
): Promise<void> {
  const session = await service.open(resume);
  // The session's first event is not stored yet.
  const newest = service.archive.lastSeq(session.id);
  try {
    if ((lastEventId ?? 0) > newest) {
      throw usageError(`This session has no event ${lastEventId}; its newest is ${newest}. Use that id, or 0.`);
    }
    const until = Promise.race([readCommands(session, input), halted]).then(() => service.close());
    for await (const frames of service.feeds.follow(session.id, { after: lastEventId ?? newest, until })) {
      if (frames.length) await write(asLines(frames));
    }
  } finally {
    await service.close();
    if (!resume) service.dropIfUnused(session.id);
  }
}

async function readCommands(session: Session, input: Pipes["input"]): Promise<void> {
  const atWork = new Set<Promise<unknown>>();
  try {
    for await (const line of linesOf(input)) {
      const work = runLine(session, line).catch((error) => session.refuse(error)).finally(() => atWork.delete(work));
      atWork.add(work);
    }
  } catch (error) {
    session.refuse(error);
  }
  session.stopAsking();
  await Promise.all(atWork);
}

async function runLine(session: Session, line: string | undefined): Promise<void> {
  if (line === undefined) {
    throw usageError(
      `A line is over the limit of ${formatSize(MAX_COMMAND_BYTES)}. Shorten it, or refer to a file instead.`,
    );
  }
  if (!line.trim()) return;
  const value = parseJson(line);
  if (value === undefined) throw usageError("A line is not JSON. Send one command per line.");
  const command = validate(sessionCommand, value);
  if (command.problem !== undefined) throw usageError(`Invalid command: ${oneLine(command.problem, 400)}.`);
  await session.send(command.value);
}

/** Yields undefined as soon as a line exceeds the limit, and discards the rest of that line. */
async function* linesOf(input: Pipes["input"]): AsyncGenerator<string | undefined> {
  let line: string | undefined = "";
  let bytes = 0;
  for await (const text of input.pipeThrough(new TextDecoderStream())) {
    for (const [index, part] of text.split("\n").entries()) {
      const startsLine = index > 0;
      if (startsLine) {
        if (line) yield line;
        [line, bytes] = ["", 0];
      }
      if (line === undefined) continue;
      line += part;
      bytes += byteLength(part);
      if (bytes > MAX_COMMAND_BYTES) yield line = undefined;
    }
  }
  if (line) yield line;
}
