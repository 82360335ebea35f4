import { tryOrUndefined } from "../../util/attempt.ts";
import type { HeldProcess, StartOptions } from "../process_groups.ts";
import { cannotConfine, type Confinement } from "./confinement.ts";
import { type Disk, WatchedDisk } from "./disk.ts";
import { ABI_WITH, type Grant, landlockAbi, type Restrictions } from "./landlock.ts";
import { SandboxLauncher } from "./launcher.ts";

/** Sandboxes commands with Landlock and seccomp. Grants name existing files, so a change needs a new launcher. */
export class LinuxConfinement implements Confinement {
  readonly #launchers = new Set<SandboxLauncher>();
  #current: { launcher: SandboxLauncher; disk: WatchedDisk } | undefined;

  constructor(
    private readonly grantsOn: (disk: Disk) => Grant[],
    private readonly network: Restrictions["network"],
    private readonly abi = tryOrUndefined(landlockAbi) ?? 0,
  ) {}

  async verify(): Promise<void> {
    await this.#launcher().ready;
  }

  async spawn(argv: string[], options: StartOptions): Promise<HeldProcess> {
    const launcher = this.#launcher();
    await launcher.ready;
    // An older launcher is kept for as long as it relays a job's output.
    for (const earlier of this.#launchers) {
      if (earlier === launcher) break;
      if (earlier.idle && this.#launchers.delete(earlier)) earlier.close();
    }
    return await launcher.spawn(argv, options);
  }

  limits(): string[] {
    const { abi, network } = this;
    return [
      "Commands can change the project's .git/hooks, .git/config and .kolk, which take effect later, outside the sandbox.",
      "Commands can see any file's name, and change its mode and timestamps.",
      abi < ABI_WITH.unixSockets && network === "allow" &&
      "This kernel lets commands reach local daemons such as Docker, unless the network is denied.",
      abi < ABI_WITH.scopes && "This kernel lets commands signal your other processes.",
      abi < ABI_WITH.moves && "This kernel refuses to rename or link a file into another folder.",
    ].filter((limit) => limit !== false);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#launchers].map((launcher) => launcher.close()));
  }

  #launcher(): SandboxLauncher {
    if (!this.abi) {
      throw cannotConfine("this kernel has no Landlock", "Use Linux 5.13 or newer with Landlock enabled");
    }
    if (!this.#current?.launcher.usable || this.#current.disk.changed) {
      const disk = new WatchedDisk();
      const launcher = new SandboxLauncher({ abi: this.abi, network: this.network, grants: this.grantsOn(disk) });
      this.#launchers.add(launcher);
      this.#current = { launcher, disk };
    }
    return this.#current.launcher;
  }
}
