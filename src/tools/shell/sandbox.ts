import type { Settings } from "../../config/schema.ts";
import type { Environment } from "../../platform/environment.ts";
import type { Spawn } from "../../platform/process_groups.ts";
import type { Confinement } from "../../platform/sandbox/confinement.ts";
import type { FileBounds, PolicyPaths } from "../../safety/policy.ts";
import type { Bounds } from "../../safety/sandbox/bounds.ts";

type Options = Exclude<Settings["sandbox"], boolean | undefined>;

export interface SandboxStatus extends Pick<Bounds, "writable" | "network"> {
  /** What it leaves open or gets in the way of, in whole sentences. */
  limits: string[];
}

interface Enclosure extends Confinement {
  bounds: Bounds;
  temp: string;
  explain(output: string): string | undefined;
}

/** Confines a session's commands while it is on. Until then, it loads and makes nothing. */
export class Sandbox {
  readonly #options: Options;
  #opening: Promise<Enclosure> | undefined;
  #enclosure: Enclosure | undefined;

  constructor(readonly isOn: () => boolean, readonly setting: Settings["sandbox"], readonly places: PolicyPaths) {
    this.#options = typeof setting === "object" ? setting : {};
  }

  /** Whether commands need no approval, because they run confined. */
  get allowsCommands(): boolean {
    return this.isOn() && this.#options.autoAllow === true;
  }

  /** What the file tools must keep to, while it is on. Until its bounds are drawn, that is the project. */
  get fileBounds(): FileBounds | undefined {
    if (!this.isOn()) return undefined;
    const bounds = this.#enclosure?.bounds;
    if (!bounds) return { writable: [this.places.root], hidden: [], exempt: [], readOnly: [] };
    // Only Seatbelt can keep commands from the guarded paths.
    return Deno.build.os === "darwin" ? { ...bounds, readOnly: [...bounds.readOnly, ...bounds.guarded] } : bounds;
  }

  /** Throws a usage error if it is on, and this system cannot confine as the settings ask. */
  async verify(): Promise<void> {
    if (this.isOn()) await this.prepare();
  }

  /** Makes it ready, be it on or off, and says what it holds commands to. Throws as `verify` does. */
  async prepare(): Promise<SandboxStatus> {
    const { verify, limits, bounds: { writable, network } } = await this.#open();
    await verify();
    return { writable, network, limits: limits() };
  }

  /** The environment of a command, with the temp folder that it may write to. */
  async environment(): Promise<Environment> {
    const { env } = this.places;
    return this.isOn() ? { ...env, TMPDIR: (await this.#open()).temp } : env;
  }

  /** Starts a program confined, or not at all. */
  readonly spawn: Spawn = async (argv, options) => (await this.#open()).spawn(argv, options);

  /** Advice for the model, if a failed command's output looks as if the sandbox refused it something. */
  explain(output: string): string | undefined {
    return this.isOn() ? this.#enclosure?.explain(output) : undefined;
  }

  async close(): Promise<void> {
    const enclosure = await this.#opening?.catch(() => undefined);
    await enclosure?.close();
  }

  async #open(): Promise<Enclosure> {
    try {
      return this.#enclosure = await (this.#opening ??= enclose(this.places, this.#options));
    } catch (error) {
      this.#opening = undefined;
      throw error;
    }
  }
}

/** The bounds are fixed here, before the first confined command can change a link that they were drawn by. */
async function enclose(places: PolicyPaths, { writable = [], network = "allow" }: Options): Promise<Enclosure> {
  const [system, decide] = await Promise.all([
    import("../../platform/sandbox/mod.ts"),
    import("../../safety/sandbox/mod.ts"),
  ]);
  const { os } = Deno.build;
  if (os !== "linux" && os !== "darwin") throw system.cannotConfine(`it has no means on ${os}`, "Use Linux or macOS");
  const caches = decide.toolchainCaches(places, os, system.realDisk);
  system.makeCaches(caches.folders);
  const temp = system.makePrivateTemp(places.env);
  const bounds = decide.boundsFor(places, { temp, caches, writable, network }, system.realDisk);
  const hider = decide.hiderOf(places.root, bounds);
  if (hider) {
    await system.removeTemp(temp);
    throw system.cannotConfine(`the project lies in ${hider}, which it hides`, "Move the project");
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
    spawn: (argv, { cwd, env }) =>
      confinement.spawn(argv, { cwd, env: { ...env, TMPDIR: temp, TMP: temp, TEMP: temp } }),
    limits: () => [...frozen, ...confinement.limits()],
    explain: (output) => decide.explainRefusal(output, network),
    async close(): Promise<void> {
      await confinement.close();
      await system.removeTemp(temp);
    },
  };
}
