// Loads every lazy part of a bundle. A library that runs from source can still fail there, as when it uses `require`.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [folder] = Deno.args;
// The two mains would run. blessed's parts are given a `require`, which no other may count on.
const SKIPPED = /^(?:main\.js|(?:launcher_main|tput|screen|unicode)-)/;
const names = Deno.readDirSync(folder).map(({ name }) => name).toArray();
const read = (name) => Deno.readTextFileSync(`${folder}/${name}`);
// This chunk provides `require`, but runs only once, and each part must work as the first to be loaded.
const provider = names.find((name) => name.startsWith("chunk-") && read(name).includes("createRequire"));
for (const name of names) {
  if (provider && read(name).includes(provider)) globalThis.require = createRequire(import.meta.url);
  if (!SKIPPED.test(name)) await import(pathToFileURL(`${folder}/${name}`).href);
  delete globalThis.require;
}
