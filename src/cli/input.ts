import { tryOrUndefined } from "../util/attempt.ts";
import { abortable, startTimer, within } from "../util/time.ts";
import { usageError } from "../protocol/errors.ts";
import { parseSlash } from "../protocol/slash.ts";
import { formatSize, fromCharacterStart } from "../util/text.ts";

const SILENCE_MS = 3000;
/** A producer that is done by then needs no word about waiting. */
const QUICK_MS = 1000;
const MAX_BYTES = 10_000_000;
const CHUNK_BYTES = 65_536;

type Warn = (message: string) => void;

export interface Prompt {
  prompt: string;
  input?: string;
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
  // A saga, a skill or a command file stands for a prompt, so it takes input as one does.
  const command = slash?.name === "saga" ? undefined : slash?.name;
  if (command && (await import("../session/help.ts")).isBuiltinCommand(command)) return { prompt: typed };
  const reads = argument === "-" || !Deno.stdin.isTerminal();
  const piped = reads ? await readStdin(!typed.trim(), warn, signal) : "";
  if (piped === undefined) {
    const remedy = "Use '-p -' to wait for it, or close it with '</dev/null'.";
    warn(`Nothing came on stdin in ${SILENCE_MS / 1000} s, so it is skipped. ${remedy}`);
  }
  const [prompt, input] = [typed, piped ?? ""].filter((part) => part.trim());
  if (!prompt) throw usageError('There is no prompt. Give one, as in: kolk -p "explain main.py"');
  return { prompt, input };
}

/** At a terminal the command asks for the key itself, unseen. */
async function readKey(args: string, warn: Warn, signal: AbortSignal): Promise<string | undefined> {
  const wish = (await import("../session/help.ts")).pipedKeyWish(args);
  if (!wish || Deno.stdin.isTerminal()) return undefined;
  return (await readStdin(wish === "needed", warn, signal))?.trim() || undefined;
}

/**
 * A pipe is read to its end, however slow its producer. A socket is what a parent program leaves open by accident,
 * so unless input `isNeeded`, one that stays silent gives undefined.
 */
async function readStdin(isNeeded: boolean, warn: Warn, signal: AbortSignal): Promise<string | undefined> {
  const maySkip = !isNeeded && stdinIsSocket();
  const message = "Waiting for the input on stdin to end. To go without it, use '</dev/null'.";
  const cancelNotice = startTimer(maySkip ? SILENCE_MS + QUICK_MS : QUICK_MS, () => {
    if (!Deno.stdin.isTerminal()) warn(message);
  });
  return await readText(maySkip ? SILENCE_MS : Infinity, warn, signal).finally(cancelNotice);
}

function stdinIsSocket(): boolean {
  return tryOrUndefined(() => Deno.statSync("/dev/stdin").isSocket) ?? false;
}

async function readText(patienceMs: number, warn: Warn, signal: AbortSignal): Promise<string | undefined> {
  const buffer = new Uint8Array(CHUNK_BYTES);
  const read = (): Promise<number | null> =>
    Deno.stdin.read(buffer).catch((error) => {
      throw usageError(`Cannot read stdin (${error.message}). Pipe text in, or close it with '</dev/null'.`);
    });
  let count = await within(patienceMs, read(), signal);
  if (count === undefined) return undefined;
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let size = 0; count !== null; count = await abortable(read(), signal)) {
    const bytes = buffer.slice(0, count);
    if ((size += count) > MAX_BYTES) {
      throw usageError(
        `The piped input is over ${formatSize(MAX_BYTES)}. Save it to a file and name that in the prompt.`,
      );
    }
    if (bytes.includes(0)) {
      throw usageError(
        "The piped input is not UTF-8 text. Convert it, or save it to a file and name that in the prompt.",
      );
    }
    chunks.push(bytes);
  }
  return decode(await new Blob(chunks).bytes(), warn).replaceAll("\r\n", "\n");
}

/** A log with a stray byte is still worth reading. A character that `head -c` or `tail -c` has cut is dropped. */
function decode(bytes: Uint8Array, warn: Warn): string {
  const strictly = (part: Uint8Array, stream: boolean): string | undefined =>
    tryOrUndefined(() => new TextDecoder("utf-8", { fatal: true }).decode(part, { stream }));
  const whole = strictly(bytes, false);
  if (whole !== undefined) return whole;
  // Beside nothing but ASCII, an odd byte at an end is more likely a letter of another encoding.
  const inner = strictly(fromCharacterStart(bytes), true);
  if (inner && /\P{ASCII}/u.test(inner)) return inner;
  warn("Some piped bytes are not UTF-8, so the model sees \ufffd in their place. If they matter, convert with iconv.");
  return new TextDecoder().decode(bytes);
}
