import { namesIn, tryOrUndefined } from "../util/attempt.ts";
import { capture } from "./capture.ts";
import type { Environment } from "./environment.ts";

export interface Hardware {
  memory: Memory;
  accelerators: Accelerator[];
}

/** Probes a machine. Each probe returns nothing if it fails. */
export interface Machine {
  os: string;
  arch: string;
  memory(): { total: number; available: number };
  read(path: string): string | undefined;
  list(folder: string): string[];
  run(program: string, ...args: string[]): Promise<string | undefined>;
}

export function thisMachine(env: Environment): Machine {
  return {
    os: Deno.build.os,
    arch: Deno.build.arch,
    memory(): { total: number; available: number } {
      const { total, available, free } = Deno.systemMemoryInfo();
      // Windows reports only `free`.
      return { total, available: available || free };
    },
    read: (path) => tryOrUndefined(() => Deno.readTextFileSync(path)),
    list: namesIn,
    run: (program, ...args) => capture(program, args, { env }),
  };
}

export async function inspectHardware(machine: Machine): Promise<Hardware> {
  const [memory, accelerators] = await Promise.all([measureMemory(machine), findAccelerators(machine)]);
  return { memory, accelerators };
}

export interface Accelerator {
  name: string;
  /** Undefined if the accelerator shares the machine's RAM. */
  vram?: { total: number; free: number };
}

const MIB = 2 ** 20;
const CARDS = "/sys/class/drm";
const AMD = "0x1002";
/** Anything smaller is the RAM reserved for integrated graphics, which Ollama does not use. */
const MIN_AMD_VRAM = 1024 * MIB;

async function findAccelerators(machine: Machine): Promise<Accelerator[]> {
  return machine.os === "darwin" ? await apple(machine) : [...await nvidia(machine), ...amd(machine)];
}

async function apple({ arch, run }: Machine): Promise<Accelerator[]> {
  if (arch !== "aarch64") return [];
  return [{ name: (await run("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"))?.trim() || "Apple silicon" }];
}

async function nvidia({ run }: Machine): Promise<Accelerator[]> {
  const table = await run("nvidia-smi", "--query-gpu=name,memory.total,memory.free", "--format=csv,noheader,nounits");
  return [...table?.matchAll(/^(.+), *(.+), *(.+)$/gm) ?? []].map(([, name = "", total, free]) =>
    // A chip with unified memory reports "[N/A]".
    Number(total) ? { name, vram: { total: Number(total) * MIB, free: (Number(free) || 0) * MIB } } : { name }
  );
}

function amd({ list, read }: Machine): Accelerator[] {
  return list(CARDS).filter((card) => /^card\d+$/.test(card)).sort().flatMap((card) => {
    const field = (name: string): string => read(`${CARDS}/${card}/device/${name}`)?.trim() ?? "";
    const total = Number(field("mem_info_vram_total"));
    if (field("vendor") !== AMD || !(total >= MIN_AMD_VRAM)) return [];
    const free = total - Number(field("mem_info_vram_used"));
    return [{ name: field("product_name") || `AMD GPU (${card})`, vram: { total, free } }];
  });
}

interface Memory {
  total: number;
  /** The memory that is usable without swapping, including reclaimable caches. */
  available: number;
  /** Whether the total is a container's limit rather than the machine's. */
  limited: boolean;
}

/** The files of cgroup v2 and v1. `entry` finds this process's group in /proc/self/cgroup. */
const CGROUPS = [
  { entry: /^0::(.*)$/m, root: "/sys/fs/cgroup", limit: "memory.max", used: "memory.current", prefix: "" },
  {
    entry: /^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$/m,
    root: "/sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    used: "memory.usage_in_bytes",
    prefix: "total_",
  },
];

async function measureMemory(machine: Machine): Promise<Memory> {
  const { total, available } = machine.memory();
  const told = machine.os === "darwin"
    ? availableOnMac(await machine.run("/usr/bin/vm_stat") ?? "")
    : 1024 * numberAfter("MemAvailable", machine.read("/proc/meminfo"));
  const limits = cgroupLimits(machine).filter((limit) => limit.total < total);
  return {
    total: Math.min(total, ...limits.map((limit) => limit.total)),
    available: Math.min(total, told || available, ...limits.map((limit) => limit.available)),
    limited: limits.length > 0,
  };
}

function availableOnMac(report: string): number {
  const pages = ["free", "inactive", "speculative"].reduce(
    (sum, kind) => sum + numberAfter(`Pages ${kind}`, report),
    0,
  );
  return pages * Number(/page size of (\d+)/.exec(report)?.[1] ?? 0);
}

/** A limit may be set on the process's own group or on any above it. */
function cgroupLimits({ read }: Machine): Pick<Memory, "total" | "available">[] {
  const groups = read("/proc/self/cgroup") ?? "";
  return CGROUPS.flatMap(({ entry, root, limit, used, prefix }) => {
    const steps = entry.exec(groups)?.[1]?.replace(/\/$/, "").split("/") ?? [];
    return steps.flatMap((_, depth) => {
      const folder = root + steps.slice(0, depth + 1).join("/");
      const total = Number(read(`${folder}/${limit}`));
      if (!total) return [];
      const stat = read(`${folder}/memory.stat`);
      const fileCache = numberAfter(`${prefix}inactive_file`, stat) + numberAfter(`${prefix}active_file`, stat);
      const taken = Math.max(0, Number(read(`${folder}/${used}`) ?? 0) - fileCache);
      return [{ total, available: Math.max(0, total - taken) }];
    });
  });
}

function numberAfter(label: string, text = ""): number {
  return Number(new RegExp(`^${label}:?\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
}
