import { join } from "../../../platform/paths.ts";
import type { Image } from "../../../protocol/messages.ts";
import { tryOrUndefined } from "../../../util/attempt.ts";
import type { ChannelDeps } from "../cli_adapter.ts";
import type { JsonLinesProcess } from "../json_lines_process.ts";
import type { VendorChannel, VendorListener, VendorPrompt } from "../vendor.ts";
import { argsFor } from "./args.ts";
import { CodexExchange } from "./exchange.ts";

/** How long codex gets to save its thread before it is killed. */
const GRACE_MS = 3000;

/** Runs one `codex exec` per exchange, resuming the previous thread. */
export class CodexChannel implements VendorChannel {
  #child: JsonLinesProcess | undefined;

  constructor(private readonly deps: ChannelDeps) {}

  async exchange(prompt: VendorPrompt, listener: VendorListener, signal: AbortSignal): Promise<string> {
    const { cli, model, now } = this.deps;
    const exchange = new CodexExchange(prompt, listener, now);
    signal.throwIfAborted();
    const folder = prompt.images.length ? Deno.makeTempDirSync({ prefix: "kolk-" }) : undefined;
    try {
      const args = argsFor(model, prompt, folder ? writeImages(prompt.images, folder) : []);
      const child = this.#child = await cli.start(args, prompt.options.cwd);
      child.write(prompt.text);
      child.closeInput();
      const answer = await exchange.answer(child, signal);
      await child.end(GRACE_MS);
      return answer;
    } catch (error) {
      if (signal.aborted && !exchange.hasStarted) listener.thread(undefined);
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
    await child?.end(GRACE_MS);
  }
}

function writeImages(images: readonly Image[], folder: string): string[] {
  return images.map(({ type, base64 }, index) => {
    const file = join(folder, `${index}.${type.replace(/.*\W/, "")}`);
    Deno.writeFileSync(file, Uint8Array.fromBase64(base64));
    return file;
  });
}
