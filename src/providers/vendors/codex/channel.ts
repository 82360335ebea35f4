import { join } from "../../../platform/paths.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import type { Image } from "../../../protocol/messages.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import type { ChannelParts } from "../dialect.ts";
import type { Ask, Channel, Listener } from "../vendor.ts";
import { CodexExchange } from "./exchange.ts";
import { argsFor } from "./launch.ts";

/** How long it gets to write its thread down. */
const PATIENCE_MS = 3000;

/** A `codex exec` for each exchange, which resumes the thread of the one before. */
export class CodexChannel implements Channel {
  #child: JsonLinesProcess | undefined;

  constructor(private readonly parts: ChannelParts) {}

  async exchange(ask: Ask, listener: Listener, signal: AbortSignal): Promise<string> {
    const { program, model, now } = this.parts;
    const exchange = new CodexExchange(ask, listener, now);
    signal.throwIfAborted();
    const folder = ask.images.length ? Deno.makeTempDirSync({ prefix: "kolk-" }) : undefined;
    try {
      const args = argsFor(model, ask, folder ? written(ask.images, folder) : []);
      const child = this.#child = await program.start(args, ask.terms.cwd);
      child.write(ask.text);
      child.closeInput();
      const answer = await exchange.answer(child, signal);
      await child.end(PATIENCE_MS);
      return answer;
    } catch (error) {
      if (signal.aborted && !exchange.isUnderWay) listener.thread(undefined);
      throw error;
    } finally {
      await this.close();
      if (folder) tryOrUndefined(() => Deno.removeSync(folder, { recursive: true }));
    }
  }

  async close(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    child?.interrupt();
    await child?.end(PATIENCE_MS);
  }
}

function written(images: readonly Image[], folder: string): string[] {
  return images.map(({ type, base64 }, index) => {
    const file = join(folder, `${index}.${type.replace(/.*\W/, "")}`);
    Deno.writeFileSync(file, Uint8Array.fromBase64(base64));
    return file;
  });
}
