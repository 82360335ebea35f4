import type { Settings } from "../../config/schema.ts";
import type { Environment } from "../../platform/environment.ts";
import { isWithin } from "../../platform/paths.ts";
import type { Spawn } from "../../platform/process_groups.ts";
import type { Confinement } from "../../platform/sandbox/confinement.ts";
import type { FileBounds, PolicyPaths } from "../../safety/policy.ts";
import type { Bounds } from "../../safety/sandbox/bounds.ts";

type Options = Exclude<Settings["sandbox"], boolean | undefined>;

export interface SandboxStatus extends Pick<Bounds, "writable" | "network"> {
  /** Sentences that describe what the sandbox leaves open or obstructs. */
  limits: string[];
}

interface OpenSandbox extends Confinement {
  bounds: Bounds;
  temp: string;
  explain(output: string): string | undefined;
}

/** Confines a session's commands. It loads and creates nothing until it is turned on. */
export class Sandbox {
  readonly #options: Options;
  #opening: Promise<OpenSandbox> | undefined;
  #opened: OpenSandbox | undefined;

  constructor(readonly isOn: () => boolean, readonly setting: Settings["sandbox"], readonly places: PolicyPaths) {
    this.#options = typeof setting === "object" ? setting : {};
  }

  /** Whether commands need no approval, because they run confined. */
  get allowsCommands(): boolean {
    return this.isOn() && this.#options.autoAllow === true;
  }

  /** The bounds for the file tools while the sandbox is on. Until they are computed, only the project is writable. */
  get fileBounds(): FileBounds | undefined {
    if (!this.isOn()) return undefined;
    const bounds = this.#opened?.bounds;
    if (!bounds) return { writable: [this.places.root], hidden: [], exempt: [], readOnly: [] };
    // Only Seatbelt can keep commands from the guarded paths.
    return Deno.build.os === "darwin" ? { ...bounds, readOnly: [...bounds.readOnly, ...bounds.guarded] } : bounds;
  }

  /** Throws a usage error if it is on, and this system cannot confine as the settings ask. */
  async verify(): Promise<void> {
    if (this.isOn()) await this.prepare();
  }

  /** Sets up the sandbox, even if it is off, and returns its limits. Throws like `verify`. */
  async prepare(): Promise<SandboxStatus> {
    const { verify, limits, bounds: { writable, network } } = await this.#open();
    await verify();
    return { writable, network, limits: limits() };
  }

  /** Returns a command's environment, including the temp folder that it may write to. */
  async environment(): Promise<Environment> {
    const { env } = this.places;
    return this.isOn() ? { ...env, TMPDIR: (await this.#open()).temp } : env;
  }

  /** Starts a program inside the sandbox, and never falls back to running it unconfined. */
  readonly spawn: Spawn = async (argv, options) => (await this.#open()).spawn(argv, options);

  /**
   * Returns another sandbox, which is always on, and in which `folder` is writable in place of the project. Returns
   * undefined if this system cannot confine commands.
   */
  async confinedTo(folder: string): Promise<Sandbox | undefined> {
    const { places, places: { root, home, realPath } } = this;
    const { writable = [], network } = this.#options;
    // Many tests name the shared temp folder outright.
    const shared = this.isOn() || [root, home].some((path) => isWithin(realPath("/tmp"), realPath(path)))
      ? []
      : ["/tmp"];
    const options = { writable: [...writable, ...shared], network: this.isOn() ? network : undefined };
    const sandbox = new Sandbox(() => true, options, { ...places, root: folder });
    return await sandbox.verify().then(() => sandbox, async () => void await sandbox.close());
  }

  /** Returns a hint for the model if a failed command's output suggests that the sandbox blocked it. */
  explain(output: string): string | undefined {
    return this.isOn() ? this.#opened?.explain(output) : undefined;
  }

  async close(): Promise<void> {
    const opened = await this.#opening?.catch(() => undefined);
    await opened?.close();
  }

  async #open(): Promise<OpenSandbox> {
    try {
      return this.#opened = await (this.#opening ??= openSandbox(this.places, this.#options));
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
  }
}

/** The bounds are fixed here, before any confined command can change a symlink that they depend on. */
async function openSandbox(places: PolicyPaths, { writable = [], network = "allow" }: Options): Promise<OpenSandbox> {
  const [system, decide] = await Promise.all([
    import("../../platform/sandbox/mod.ts"),
    import("../../safety/sandbox/mod.ts"),
  ]);
  const { os } = Deno.build;
  if (os !== "linux" && os !== "darwin") throw system.cannotConfine(`${os} is not supported`, "Use Linux or macOS");
  const caches = decide.toolchainCaches(places, os, system.realDisk);
  system.makeCaches(caches.folders);
  const { temp, all, variables } = await system.makeSandboxFolders(places.env, os);
  const removeFolders = (): Promise<unknown> => Promise.all(all.map(system.removeTemp));
  const options = { temp, caches, writable: [...writable, ...all.slice(1)], network };
  const bounds = decide.boundsFor(places, options, system.realDisk);
  const hidden = decide.hiddenAncestor(places.root, bounds);
  if (hidden) {
    await removeFolders();
    throw system.cannotConfine(`the project is inside ${hidden}, which is hidden`, "Move the project");
  }
  const confinement = os === "linux"
    ? new system.LinuxConfinement((disk) => decide.grantsFor(bounds, disk), network)
    : system.macosConfinement(decide.seatbeltProfile(bounds));
  const frozen = (os === "linux" ? decide.frozenFolders(bounds) : []).map((folder) =>
    `Nothing can be created or removed directly in ${folder}, because it holds credentials or kolk's own files.`
  );
  return {
    bounds,
    temp,
    verify: () => confinement.verify(),
    spawn: (argv, { cwd, env }) => confinement.spawn(argv, { cwd, env: { ...env, ...variables } }),
    limits: () => [...frozen, ...confinement.limits()],
    explain: (output) => decide.explainRefusal(output, network),
    async close(): Promise<void> {
      await confinement.close();
      await removeFolders();
    },
  };
}
