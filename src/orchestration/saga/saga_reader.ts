import { mayExist } from "../../platform/files.ts";
import { join, relative } from "../../platform/paths.ts";
import { usageError } from "../../protocol/errors.ts";
import { formatSize } from "../../util/text.ts";
import { readStart, resolveInProject, textOf } from "../../context/file_text.ts";
import type { PathResolver } from "../../tools/tool.ts";
import { readSaga, type Saga } from "./document.ts";

const NAME = "SAGA.md";
const MAX_BYTES = 1e6;

/** The project's SAGA.md. */
export class SagaReader {
  /** As it is spelled on disk. */
  readonly name: string;
  protected readonly root: string;
  protected readonly real: string;

  constructor(resolver: PathResolver) {
    this.root = resolver.workspace.root;
    const names = [...Deno.readDirSync(this.root)].map(({ name }) => name);
    this.name = names.filter((name) => name.toLowerCase() === NAME.toLowerCase()).sort()[0] ?? NAME;
    this.real = resolveInProject(join(this.root, this.name), this.name, resolver);
  }

  /** Relative to the project, as the record of changes has it. */
  get path(): string {
    return relative(this.root, this.real);
  }

  /** Undefined where there is none, or an empty one. */
  read(): Saga | undefined {
    const text = this.text();
    const saga = readSaga(text);
    if (saga || !text.trim()) return saga;
    throw usageError(`${this.name} names no goal. Write one under a heading "## Goal", or rename the file.`);
  }

  protected text(): string {
    if (!mayExist(this.real)) return "";
    const start = readStart(this.real, this.name, MAX_BYTES);
    if (start.size > MAX_BYTES) throw usageError(`${this.name} is over ${formatSize(MAX_BYTES)}. Shorten it.`);
    return textOf(start, this.name);
  }
}
