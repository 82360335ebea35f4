import { dirname, fromSystem, isWithin, join, relative } from "../../platform/paths.ts";
import type { Workspace } from "../../platform/workspace.ts";
import { KolkError } from "../../protocol/errors.ts";
import { namesIn, tryOrUndefined } from "../../util/attempt.ts";

type Folders = Pick<Workspace, "root" | "cwd">;

/** Keeps a session's working directory valid by following a renamed folder and leaving a removed one. */
export class WorkingDirectory {
  readonly #origin: Folders;
  /** The identities of the working directory and its ancestors, keyed by their original paths. */
  readonly #identities = new Map<string, string | undefined>();
  #current: Folders;
  /** The working directory that the model was last told about. */
  #announced: string;
  #wasRemoved = false;

  constructor({ root, cwd }: Folders, private readonly onMove: (to: Folders, from: Folders) => void) {
    this.#origin = this.#current = { root, cwd };
    this.#announced = cwd;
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

  /** Throws if the paths in the model's next call would now refer to other files. */
  prepareCall(): void {
    this.update();
    const { root, cwd } = this.#current;
    // Nothing can be undone outside the project, so work continues in a new, empty one.
    if (!identityOf(root)) tryOrUndefined(() => Deno.mkdirSync(root, { recursive: true }));
    if (this.#wasRemoved && cwd !== this.#announced) throw new KolkError("Nothing was done. Check the call's paths.");
  }

  /** Returns a notice for the model if the working directory has changed since the last one. */
  takeNotice(): string {
    this.update();
    const [old, { cwd }] = [this.#announced, this.#current];
    this.#announced = cwd;
    if (cwd === old) return "";
    const change = this.#wasRemoved ? "no longer exists" : "has moved";
    return `[The working directory ${old} ${change}. Commands and relative paths now start in ${cwd}.]`;
  }

  /** Finds where a folder is now. A new folder at its original path, as after `/undo`, counts as the same one. */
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

/** Returns undefined unless the path is a folder. A new folder may reuse an inode, but not a birth time. */
function identityOf(path: string): string | undefined {
  const info = tryOrUndefined(() => Deno.lstatSync(path));
  return info?.isDirectory ? [info.dev, info.ino, info.birthtime?.getTime()].join() : undefined;
}
