import { capture } from "./capture.ts";
import type { Environment } from "./environment.ts";
import { type Accelerator, findAccelerators } from "./hardware_accelerators.ts";
import { measureMemory, type Memory } from "./hardware_memory.ts";
import { namesIn, tryOrUndefined } from "../util/attempt.ts";

export interface Hardware {
  memory: Memory;
  accelerators: Accelerator[];
}

/** The ways to look at a machine. Each gives nothing where it fails. */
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
      // Windows tells only the second.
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
