import type { Turn } from "../../agent/turn.ts";
import { decodeText, readStart, resolveInProject } from "../../context/file_text.ts";
import { fileError, mayExist, writeAtomically } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { usageError } from "../../protocol/errors.ts";
import { judge } from "../../safety/judge.ts";
import { usualEnding, withEnding } from "../../tools/files/line_endings.ts";
import type { PathResolver } from "../../tools/tool.ts";
import { formatSize } from "../../util/text.ts";
import { type LogEntry, newSaga, readSaga, type Saga, withEntry } from "./saga_format.ts";
import type { SagaServices } from "./services.ts";

const BOM = "\ufeff";
const NAME = "SAGA.md";
const MAX_BYTES = 1e6;

/** Finds and reads the project's SAGA.md. */
export class SagaReader {
  readonly name: string;
  protected readonly root: string;
  protected readonly real: string;

  constructor(resolver: PathResolver) {
    this.root = resolver.workspace.root;
    const names = [...Deno.readDirSync(this.root)].map(({ name }) => name);
    this.name = names.filter((name) => name.toLowerCase() === NAME.toLowerCase()).sort()[0] ?? NAME;
    this.real = resolveInProject(join(this.root, this.name), this.name, resolver);
  }

  get path(): string {
    return relative(this.root, this.real);
  }

  read(): Saga | undefined {
    const text = this.text();
    const saga = readSaga(text);
    if (saga || !text.trim()) return saga;
    throw usageError(`${this.name} has no goal. Write one under a "## Goal" heading, or rename the file.`);
  }

  protected text(): string {
    if (!mayExist(this.real)) return "";
    const start = readStart(this.real, this.name, MAX_BYTES);
    if (start.size > MAX_BYTES) throw usageError(`${this.name} is over ${formatSize(MAX_BYTES)}. Shorten it.`);
    return decodeText(start, this.name);
  }
}

/** Writes SAGA.md. Each write is recorded as part of the turn, so `/undo` reverts it. */
export class SagaFile extends SagaReader {
  constructor(private readonly turn: Turn, private readonly services: SagaServices) {
    super(services.resolver);
  }

  /** Records an empty change, so that the turn is stored and can be undone from the start. */
  claim(): Promise<void> {
    return this.#change(this.real, () => {});
  }

  begin(goal: string): Promise<void> {
    return this.#write(newSaga(goal));
  }

  /** Copies the file to the first free name, such as SAGA-1.md, and returns that name. */
  async archive(): Promise<string> {
    let number = 1;
    while (mayExist(join(this.root, `SAGA-${number}.md`))) number++;
    const name = `SAGA-${number}.md`;
    const real = resolveInProject(join(this.root, name), name, this.services.resolver);
    await this.#change(real, () => Deno.copyFileSync(this.real, real));
    return name;
  }

  /** Rereads the file, because it may have been edited during the chapter. A deleted file is not recreated. */
  async log(entry: LogEntry, box?: string): Promise<void> {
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

  /** Asking for a saga implies consent to write its file, so the tier does not prompt. Deny rules still apply. */
  async #change(path: string, change: () => void): Promise<void> {
    const { policy, tracker } = this.services;
    const access = { kind: "write", path } as const;
    const shown = relative(this.root, path);
    const { outcome, rule } = await judge("write", access, { ...policy(), tier: "auto-approve" });
    if (outcome !== "allow") {
      throw usageError(
        `A saga must write ${shown}, which "${rule}" forbids. Remove the rule, or ask without /saga.`,
      );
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
