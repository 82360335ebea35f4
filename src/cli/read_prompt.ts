import type { PromptAttachment } from "../protocol/commands.ts";
import { usageError } from "../protocol/errors.ts";
import { parseSlash } from "../protocol/slash.ts";
import { tryOrUndefined } from "../util/attempt.ts";
import { imageTypeOf } from "../util/images.ts";
import { formatSize, fromCharacterStart } from "../util/text.ts";
import { abortable, startTimer, within } from "../util/time.ts";

const SILENCE_MS = 3000;
/** Input that ends within this time gets no notice about waiting. */
const QUICK_MS = 1000;
const MAX_BYTES = 10_000_000;
const CHUNK_BYTES = 65_536;

type Warn = (message: string) => void;

export interface Prompt {
  prompt: string;
  input?: string;
  enclosed?: PromptAttachment[];
}

/** The prompt of a one-shot run: the argument, then whatever is piped in. */
export async function readPrompt(
  argument: string | undefined,
  warn: Warn,
  signal: AbortSignal,
): Promise<Prompt> {
  const typed = argument === "-" ? "" : argument ?? "";
  const slash = parseSlash(typed);
  if (slash?.name === "key") return { prompt: typed, input: await readKey(slash.args, warn, signal) };
  // A saga, a skill or a command file expands to a prompt, so it accepts piped input too.
  const command = slash?.name === "saga" ? undefined : slash?.name;
  if (command && (await import("../session/commands/registry.ts")).isBuiltinCommand(command)) return { prompt: typed };
  const reads = argument === "-" || !Deno.stdin.isTerminal();
  const bytes = reads ? await readStdin(!typed.trim(), warn, signal) : new Uint8Array();
  if (bytes && isImage(bytes)) {
    if (!typed.trim()) throw usageError('An image needs a prompt. Example: kolk -p "what is this?" < shot.png');
    return { prompt: typed, enclosed: [{ source: "the piped image", image: bytes.toBase64() }] };
  }
  if (!bytes) {
    const remedy = "Use '-p -' to wait for it, or close it with '</dev/null'.";
    warn(`No input on stdin after ${SILENCE_MS / 1000} s; continuing without it. ${remedy}`);
  }
  const [prompt, input] = [typed, bytes ? decode(bytes, warn) : ""].filter((part) => part.trim());
  if (!prompt) throw usageError('No prompt given. Example: kolk -p "explain main.py"');
  return { prompt, input };
}

/** In a terminal, the command prompts for the key itself. */
async function readKey(args: string, warn: Warn, signal: AbortSignal): Promise<string | undefined> {
  const use = (await import("../session/commands/key/arguments.ts")).pipedKeyUse(args);
  if (!use || Deno.stdin.isTerminal()) return undefined;
  const bytes = await readStdin(use === "needed", warn, signal);
  return bytes && decode(bytes, warn).trim() || undefined;
}

/**
 * A pipe is read to its end, however slow its producer. A socket is usually left open by a parent process by accident,
 * so a silent one returns undefined unless the input `isNeeded`.
 */
async function readStdin(isNeeded: boolean, warn: Warn, signal: AbortSignal): Promise<Uint8Array | undefined> {
  const maySkip = !isNeeded && stdinIsSocket();
  const message = "Waiting for stdin to close. To skip it, use '</dev/null'.";
  const cancelNotice = startTimer(maySkip ? SILENCE_MS + QUICK_MS : QUICK_MS, () => {
    if (!Deno.stdin.isTerminal()) warn(message);
  });
  return await readBytes(maySkip ? SILENCE_MS : Infinity, signal).finally(cancelNotice);
}

function stdinIsSocket(): boolean {
  return tryOrUndefined(() => Deno.statSync("/dev/stdin").isSocket) ?? false;
}

async function readBytes(timeoutMs: number, signal: AbortSignal): Promise<Uint8Array | undefined> {
  const buffer = new Uint8Array(CHUNK_BYTES);
  const read = (): Promise<number | null> =>
    Deno.stdin.read(buffer).catch((error) => {
      throw usageError(`Cannot read stdin (${error.message}). Pipe text in, or close it with '</dev/null'.`);
    });
  let count = await within(timeoutMs, read(), signal);
  if (count === undefined) return undefined;
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let size = 0; count !== null; count = await abortable(read(), signal)) {
    const bytes = buffer.slice(0, count);
    if ((size += count) > MAX_BYTES) {
      throw usageError(
        `The piped input is over ${formatSize(MAX_BYTES)}. Save it to a file and mention the file in the prompt.`,
      );
    }
    if (bytes.includes(0) && !imageTypeOf(chunks[0] ?? bytes)) {
      throw usageError("The piped input is not UTF-8 text, or a PNG, JPEG, GIF or WebP image. Convert it first.");
    }
    chunks.push(bytes);
  }
  return await new Blob(chunks).bytes();
}

/** Text may start with the same letters as an image, but has no NUL byte. */
function isImage(bytes: Uint8Array): boolean {
  return imageTypeOf(bytes) !== undefined && bytes.includes(0);
}

function decode(bytes: Uint8Array, warn: Warn): string {
  return decodeLeniently(bytes, warn).replaceAll("\r\n", "\n");
}

/** A log with a stray byte is still worth reading. A character that `head -c` or `tail -c` has cut is dropped. */
function decodeLeniently(bytes: Uint8Array, warn: Warn): string {
  const strictly = (part: Uint8Array, stream: boolean): string | undefined =>
    tryOrUndefined(() => new TextDecoder("utf-8", { fatal: true }).decode(part, { stream }));
  const whole = strictly(bytes, false);
  if (whole !== undefined) return whole;
  // If the rest is all ASCII, an invalid byte at either end is more likely a letter in another encoding.
  const inner = strictly(fromCharacterStart(bytes), true);
  if (inner && /\P{ASCII}/u.test(inner)) return inner;
  warn("Some piped bytes are not UTF-8, so the model sees \ufffd in their place. If they matter, convert with iconv.");
  return new TextDecoder().decode(bytes);
}
