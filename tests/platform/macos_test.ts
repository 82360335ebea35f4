// The code for macOS, run on Linux against stand-ins for Apple's libraries.
import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import { ProcessGroups } from "../../src/platform/process_groups.ts";
import { listerFromLibrary } from "../../src/platform/process_table.ts";
import { makeSandboxFolders } from "../../src/platform/sandbox/folders.ts";
import { seatbeltProfile } from "../../src/safety/sandbox/seatbelt.ts";
import { sleep } from "../../src/util/time.ts";
import { DENO_RUN, isInstalled, isRunning, scenario, type Scratch, until } from "../support/scratch.ts";

const CANNOT_BUILD = Deno.build.os !== "linux" || !isInstalled("cc");

/** As in libproc, a null buffer asks for the count. `getsid` and `getpgid` come from the C library. */
const LIBRARY = `#include <dirent.h>
#include <stdlib.h>
int proc_listallpids(int *pids, int bytes) {
  DIR *folder = opendir("/proc");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder)) && (!pids || count < bytes / 4);) {
    if (atoi(entry->d_name) && (count++, pids)) pids[count - 1] = atoi(entry->d_name);
  }
  closedir(folder);
  return count;
}`;

const SCRIPT = "set -m; (trap 'sleep 0.2; touch cleaned; exit' TERM; echo $BASHPID >pid; sleep 60 & wait) & wait";

async function buildLibrary(s: Scratch) {
  s.write({ "system.c": LIBRARY });
  assert.equal((await s.spawn(["cc", "-shared", "-fPIC", "-o", "system.so", "system.c"]).done).code, 0);
  return s.path("system.so");
}

scenario("without /proc, a child in another group gets its time to clean up, and then ends", async (s) => {
  const groups = new ProcessGroups(listerFromLibrary(await buildLibrary(s)), false);
  s.after(() => groups.close());
  const group = await groups.start(["bash", "-c", SCRIPT], s);
  const pid = await until("the child", () => s.read("pid"));
  await group.end();
  assert.equal(s.read("cleaned"), "");
  await until("its end", () => !isRunning(pid));
}, CANNOT_BUILD);

scenario("without /proc, a child in another group ends when kolk is killed", async (s) => {
  const source = (name: string) => import.meta.resolve(`../../src/platform/${name}.ts`);
  s.write({
    "main.js": `import { ProcessGroups } from "${source("process_groups")}";
      import { listerFromLibrary } from "${source("process_table")}";
      const groups = new ProcessGroups(listerFromLibrary(Deno.args[0]), false);
      await (await groups.start(["bash", "-c", Deno.args[1]], { cwd: ".", env: Deno.env.toObject() })).exited;`,
  });
  const { child } = s.spawn([...DENO_RUN, "main.js", await buildLibrary(s), SCRIPT]);
  const pid = await until("the child", () => s.read("pid"));
  await sleep(1500);
  child.kill("SIGKILL");
  await until("its cleanup", () => s.read("cleaned") === "" && !isRunning(pid));
}, CANNOT_BUILD);

scenario("the sandbox's folders are those that macOS reports under the suffix, whatever TMPDIR is", async (s) => {
  s.write({ "T/other": "", "C/other": "" });
  const getconf = (name: string) => Promise.resolve(`${s.path(name.includes("TEMP") ? "T" : "C")}/\n`);
  const { all, variables } = await makeSandboxFolders({ TMPDIR: s.home }, "darwin", getconf);
  assert.deepEqual(all.map((folder) => dirname(folder)), [s.path("T"), s.path("C")]);
  for (const folder of all) {
    assert.ok(Deno.statSync(folder).isDirectory && basename(folder) === variables.DIRHELPER_USER_DIR_SUFFIX);
  }
  assert.deepEqual([variables.TMPDIR, dirname(variables.TMPPREFIX)], [all[0], all[0]]);
});

Deno.test("Seatbelt guards kolk's files in any letter case", () => {
  const bounds = { writable: ["/a (b)"], hidden: [], exempt: [], readOnly: [], guarded: ["/a (b)/.kolk"] };
  const rule = seatbeltProfile({ ...bounds, network: "deny" }).split("\n").findLast((line) => line.includes("(regex"))!;
  const pattern = new RegExp(JSON.parse(/^\(deny file-write\* file-link \(regex (".*")\)\)$/.exec(rule)![1]));
  const paths = ["/a (b)/.KOLK", "/a (b)/.Kolk/settings.json", "/a (b)/.kolkish", "/a (b)/xkolk"];
  assert.deepEqual(paths.filter((path) => pattern.test(path)), paths.slice(0, 2));
});
