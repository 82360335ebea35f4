// Runs before kolk in the self-extracting file, and gives back the environment that header.sh was called with.

for (const name of take("KOLK_SET_ASIDE")?.split(" ") ?? []) {
  const original = take(`KOLK_OUTER_${name}`);
  if (original === undefined) Deno.env.delete(name);
  else Deno.env.set(name, original);
}

// The file that the user ran; Deno.execPath() names only the unpacked runtime.
globalThis.kolkExecutable = take("KOLK_EXECUTABLE");

function take(name) {
  const value = Deno.env.get(name);
  Deno.env.delete(name);
  return value;
}
