// Loads every lazy part of a bundle. A library that runs from source can still fail there, as when it uses `require`.
import { pathToFileURL } from "node:url";

const [folder] = Deno.args;
// The two mains would run. blessed's parts are given a `require`, which no other may count on.
const SKIPPED = /^(?:main\.js|(?:launcher_main|tput|screen|unicode)-)/;
for (const { name } of Deno.readDirSync(folder)) {
  if (!SKIPPED.test(name)) await import(pathToFileURL(`${folder}/${name}`).href);
  delete globalThis.require;
}
