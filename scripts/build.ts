// `deno task build`: leaves one runnable file, dist/kolk.
import { fileURLToPath } from "node:url";
import { buildBinary } from "./build/binary.ts";
import { exitWith } from "./build/failure.ts";

await exitWith(async () => {
  await buildBinary(fileURLToPath(new URL("..", import.meta.url)));
  return 0;
});
