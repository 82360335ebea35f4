import type { Turn } from "../../agent/turn.ts";
import { fileError, mayExist, writeAtomically } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { usageError } from "../../protocol/errors.ts";
import { resolveInProject } from "../../context/file_text.ts";
import { judge } from "../../safety/judge.ts";
import { usualEnding, withEnding } from "../../tools/files/line_endings.ts";
import { type Entry, newSaga, withEntry } from "./document.ts";
import type { SagaServices } from "./services.ts";
import { SagaReader } from "./saga_reader.ts";

const BOM = "\ufeff";

/** Each change to the file is a part of the turn, and so is undone with it. */
export class SagaFile extends SagaReader {
  constructor(private readonly turn: Turn, private readonly services: SagaServices) {
    super(services.resolver);
  }

  /** Makes the turn one that can be kept and undone, before it has anything else to show. */
  claim(): Promise<void> {
    return this.#change(this.real, () => {});
  }

  begin(goal: string): Promise<void> {
    return this.#write(newSaga(goal));
  }

  /** Copies it to the first free name such as SAGA-1.md, and gives that name. */
  async archive(): Promise<string> {
    let number = 1;
    while (mayExist(join(this.root, `SAGA-${number}.md`))) number++;
    const name = `SAGA-${number}.md`;
    const real = resolveInProject(join(this.root, name), name, this.services.resolver);
    await this.#change(real, () => Deno.copyFileSync(this.real, real));
    return name;
  }

  /** It reads the file anew, since it may have been edited during the chapter. One that was deleted stays so. */
  async log(entry: Entry, box?: string): Promise<void> {
    const text = this.text();
    if (!text.trim()) return;
    const { scrub } = this.services;
    const raw = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(this.real));
    const longer = withEntry(text, { ...entry, title: scrub(entry.title), detail: scrub(entry.detail) }, box);
    await this.#write((raw.startsWith(BOM) ? BOM : "") + withEnding(longer, usualEnding(raw)));
  }

  #write(text: string): Promise<void> {
    return this.#change(this.real, () => writeAtomically(this.real, text));
  }

  /** Whoever asks for a saga has agreed to its file, so the tier does not ask. A deny still holds. */
  async #change(path: string, change: () => void): Promise<void> {
    const { policy, tracker } = this.services;
    const access = { kind: "write", path } as const;
    const shown = relative(this.root, path);
    const { outcome, rule } = await judge("write", access, { ...policy(), tier: "auto-approve" });
    if (outcome !== "allow") {
      throw usageError(`A saga must write ${shown}, which "${rule}" forbids. Lift that, or ask without /saga.`);
    }
    await tracker.track(access, this.turn, () => {
      try {
        change();
      } catch (error) {
        throw fileError(`write ${shown}`, error);
      }
      return { text: "" };
    });
  }
}
