// Runs before kolk in the self-extracting file, and gives back the environment that its launcher was called with.

await checkpoint(`${Deno.env.get("DENO_DIR")}/v8_code_cache_v2`);

for (const name of take("KOLK_SET_ASIDE")?.split(" ") ?? []) {
  const original = take(`KOLK_OUTER_${name}`);
  if (original === undefined) Deno.env.delete(name);
  else Deno.env.set(name, original);
}

// The file that the user ran; Deno.execPath() names only the unpacked runtime.
globalThis.kolkExecutable = take("KOLK_EXECUTABLE");

if (Deno.readDirSync(`${import.meta.dirname}/..`).some((_, index) => index > 0)) globalThis.kolkHasSiblings = true;

/** Deno never closes its code cache, so at each start SQLite would read through all that was ever added to it. */
async function checkpoint(database) {
  try {
    if (Deno.statSync(`${database}-wal`).size < 250_000) return;
    const { DatabaseSync } = await import("node:sqlite");
    const cache = new DatabaseSync(database);
    cache.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    cache.close();
  } catch {
    // The cache may be missing, read-only or in use. It works as it is, only more slowly.
  }
}

function take(name) {
  const value = Deno.env.get(name);
  Deno.env.delete(name);
  return value;
}
