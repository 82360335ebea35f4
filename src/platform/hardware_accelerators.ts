import type { Machine } from "./hardware.ts";

export interface Accelerator {
  name: string;
  /** Undefined where it shares the machine's RAM. */
  vram?: { total: number; free: number };
}

const MIB = 2 ** 20;
const CARDS = "/sys/class/drm";
const AMD = "0x1002";
/** Less than this is the slice of RAM that a processor's own graphics take, which Ollama does not use. */
const MIN_AMD_VRAM = 1024 * MIB;

export async function findAccelerators(machine: Machine): Promise<Accelerator[]> {
  return machine.os === "darwin" ? await apple(machine) : [...await nvidia(machine), ...amd(machine)];
}

async function apple({ arch, run }: Machine): Promise<Accelerator[]> {
  if (arch !== "aarch64") return [];
  return [{ name: (await run("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"))?.trim() || "Apple silicon" }];
}

async function nvidia({ run }: Machine): Promise<Accelerator[]> {
  const table = await run("nvidia-smi", "--query-gpu=name,memory.total,memory.free", "--format=csv,noheader,nounits");
  return [...table?.matchAll(/^(.+), *(.+), *(.+)$/gm) ?? []].map(([, name = "", total, free]) =>
    // A chip with unified memory answers "[N/A]".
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
