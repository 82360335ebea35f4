import assert from "node:assert/strict";
import { inspectHardware, type Machine } from "../../src/platform/hardware.ts";
import { freeDisk } from "../../src/platform/disk_space.ts";

const GIB = 2 ** 30;
const MEMINFO = { "/proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 1048576 kB\nMemAvailable:   12582912 kB\n" };

function inspect(texts: Record<string, string>, more: Partial<Machine> = {}) {
  return inspectHardware({
    os: "linux",
    arch: "x86_64",
    memory: () => ({ total: 16 * GIB, available: GIB }),
    read: (path) => texts[path],
    list: () => ["card0", "card0-DP-1", "card1", "card2"],
    run: (program) => Promise.resolve(texts[program]),
    ...more,
  });
}

Deno.test("RAM is what is available, not what is free", async () => {
  assert.deepEqual(await inspect(MEMINFO), {
    memory: { total: 16 * GIB, available: 12 * GIB, limited: false },
    accelerators: [],
  });
});

Deno.test("a container's limit holds, also from a group above, and its file cache counts as available", async () => {
  const v2 = {
    "/proc/self/cgroup": "0::/outer/inner\n",
    "/sys/fs/cgroup/outer/inner/memory.max": "max\n",
    "/sys/fs/cgroup/outer/memory.max": `${4 * GIB}\n`,
    "/sys/fs/cgroup/outer/memory.current": `${3 * GIB}\n`,
    "/sys/fs/cgroup/outer/memory.stat": `anon 5\ninactive_file ${GIB}\nactive_file ${GIB}\n`,
  };
  const v1 = {
    "/proc/self/cgroup": "4:memory:/docker/abc\n0::/\n",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes": `${4 * GIB}\n`,
    "/sys/fs/cgroup/memory/memory.usage_in_bytes": `${GIB}\n`,
  };
  for (const files of [v2, v1]) {
    const { memory } = await inspect({ ...MEMINFO, ...files });
    assert.deepEqual(memory, { total: 4 * GIB, available: 3 * GIB, limited: true });
  }
  const unlimited = { ...MEMINFO, ...v1, "/sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712" };
  assert.equal((await inspect(unlimited)).memory.limited, false);
});

Deno.test("NVIDIA and AMD cards are found, but not a processor's own graphics", async () => {
  const card = (name: string, total: number) => ({
    [`/sys/class/drm/${name}/device/vendor`]: "0x1002\n",
    [`/sys/class/drm/${name}/device/mem_info_vram_total`]: `${total}\n`,
    [`/sys/class/drm/${name}/device/mem_info_vram_used`]: `${total / 4}\n`,
  });
  const { accelerators } = await inspect({
    "nvidia-smi": "NVIDIA GeForce RTX 4090, 24576, 20480\nNVIDIA GB10, [N/A], [N/A]\n",
    ...card("card0", GIB / 2),
    ...card("card1", 16 * GIB),
  });
  assert.deepEqual(accelerators, [
    { name: "NVIDIA GeForce RTX 4090", vram: { total: 24 * GIB, free: 20 * GIB } },
    { name: "NVIDIA GB10" },
    { name: "AMD GPU (card1)", vram: { total: 16 * GIB, free: 12 * GIB } },
  ]);
});

Deno.test("Apple silicon has unified memory, counted in its own page size", async () => {
  const texts = {
    "/usr/sbin/sysctl": "Apple M2\n",
    "/usr/bin/vm_stat": "Mach Virtual Memory Statistics: (page size of 16384 bytes)\n" +
      "Pages free:    65536.\nPages active:  9.\nPages inactive:   131072.\nPages speculative:  65536.\n",
  };
  const { memory, accelerators } = await inspect(texts, { os: "darwin", arch: "aarch64" });
  assert.deepEqual([memory.available, accelerators], [4 * GIB, [{ name: "Apple M2" }]]);
  assert.deepEqual((await inspect(texts, { os: "darwin" })).accelerators, []);
});

Deno.test("a folder that does not exist yet has the disk of its parent", () => {
  assert.ok(freeDisk(`${import.meta.dirname}/not/yet`)! > 0);
});
