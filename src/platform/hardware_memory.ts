import type { Machine } from "./hardware.ts";

export interface Memory {
  total: number;
  /** What a program can get without swapping: free memory, and caches that the system would give up. */
  available: number;
  /** The total is a container's limit, not the machine's. */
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

export async function measureMemory(machine: Machine): Promise<Memory> {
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
