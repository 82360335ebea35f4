import { dirname, fromSystem, isWithin, join, relative } from "../../platform/paths.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { KolkError } from "../../protocol/errors.ts";

type Folders = Pick<Workspace, "root" | "cwd">;

/** Keeps a session's folders valid: it follows one that is renamed, as a shell does, and leaves one that is removed. */
export class WorkingDirectory {
  readonly #origin: Folders;
  /** Of the working directory and each folder above it, by the paths that they had at first. */
  readonly #identities = new Map<string, string | undefined>();
  #current: Folders;
  /** The working directory that the model counts on. */
  #told: string;
  #wasRemoved = false;

  constructor({ root, cwd }: Folders, private readonly onMove: (to: Folders, from: Folders) => void) {
    this.#origin = this.#current = { root, cwd };
    this.#told = cwd;
    for (let folder = cwd; !this.#identities.has(folder); folder = dirname(folder)) {
      this.#identities.set(folder, identityOf(folder));
    }
  }

  /** Costs one `stat` while nothing has moved. */
  update(): void {
    const [from, origin] = [this.#current, this.#origin];
    if (from.cwd === origin.cwd && identityOf(from.cwd)) return;
    const root = this.#find(origin.root, from.root) ?? from.root;
    const found = this.#find(origin.cwd, from.cwd);
    const inPlace = join(root, relative(origin.root, origin.cwd));
    let cwd = found && isWithin(root, found) ? found : inPlace;
    this.#wasRemoved = !identityOf(cwd);
    while (cwd !== root && !identityOf(cwd)) cwd = dirname(cwd);
    if (root !== from.root || cwd !== from.cwd) this.onMove(this.#current = { root, cwd }, from);
  }

  /** Before a call of the model's. It throws where the call's paths would now mean other files. */
  prepareCall(): void {
    this.update();
    const { root, cwd } = this.#current;
    // Outside the project nothing could be undone, so work goes on in an empty one.
    if (!identityOf(root)) tryOrUndefined(() => Deno.mkdirSync(root, { recursive: true }));
    if (this.#wasRemoved && cwd !== this.#told) throw new KolkError("Nothing was done. Check the call's paths.");
  }

  /** What the model has yet to be told. */
  takeNews(): string {
    this.update();
    const [old, { cwd }] = [this.#told, this.#current];
    this.#told = cwd;
    if (cwd === old) return "";
    const change = this.#wasRemoved ? "no longer exists" : "has moved";
    return `[The working directory ${old} ${change}. Commands and relative paths now start in ${cwd}.]`;
  }

  /** Where a folder is now. One that has taken its first path, as after `/undo`, counts as the same. */
  #find(first: string, last = first): string | undefined {
    if (identityOf(first)) return first;
    const identity = this.#identities.get(first);
    if (!identity || first === dirname(first)) return undefined;
    const isIt = (path: string): boolean => identityOf(path) === identity;
    if (isIt(last)) return last;
    // The system knows where the process's own directory went, however far.
    for (let own = tryOrUndefined(() => fromSystem(Deno.cwd())); own && own !== dirname(own); own = dirname(own)) {
      if (isIt(own)) return own;
    }
    const parent = this.#find(dirname(first));
    return parent && namesIn(parent).map((name) => join(parent, name)).find(isIt);
  }
}

/** Undefined unless it is a folder. A new folder may get the inode of a removed one, but not its time of birth. */
function identityOf(path: string): string | undefined {
  const info = tryOrUndefined(() => Deno.lstatSync(path));
  return info?.isDirectory ? [info.dev, info.ino, info.birthtime?.getTime()].join() : undefined;
}
