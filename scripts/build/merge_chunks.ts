// The bundler makes a chunk for each set of lazy parts that share code, and Deno pays for every file that it loads.
import { join } from "node:path";
import { run } from "./programs.ts";

const CHUNK_IMPORT = /import(?:\{([^}]*)\}from)?"\.\/(chunk-\w+)\.js"/g;
const EXPORTS = /export\{([^}]*)\};?\s*(?:\/\*[^]*\*\/\s*)?$/;

/** Makes one file of all the chunks that the part with this name loads, and has every other file import from that. */
export async function mergeChunksOf(part: string, folder: string, deno: string): Promise<void> {
  const path = (name: string): string => join(folder, `${name}.js`);
  const read = (name: string): string => Deno.readTextFileSync(path(name));
  const all = Deno.readDirSync(folder).map(({ name }) => name.replace(/\.js$/, "")).toArray();
  const reached = new Set(all.includes(part) ? [part] : all.filter((name) => name.startsWith(`${part}-`)));
  for (const name of reached) for (const [, , chunk = ""] of read(name).matchAll(CHUNK_IMPORT)) reached.add(chunk);
  // The bundler would give its own stand-in for `require` a real one, and node:module is slow to load.
  const chunks = [...reached].filter((name) => name.startsWith("chunk-") && !read(name).includes("Dynamic require"));
  const others = all.filter((name) => !chunks.includes(name));
  const alias = (chunk: string, name = ""): string => `${name}_${chunks.indexOf(chunk)}`;
  const bindings = (list = ""): string[][] => list.split(",").filter(Boolean).map((binding) => binding.split(" as "));

  const reexports = chunks.map((chunk) => {
    const names = bindings(EXPORTS.exec(read(chunk))?.[1]).map((binding) => binding.at(-1));
    return `export{${names.map((name) => `${name} as ${alias(chunk, name)}`)}}from"./${chunk}.js";`;
  });
  const merged = `merged_${part}`;
  Deno.writeTextFileSync(path("entry"), reexports.join("\n"));
  const kept = others.map((name) => `--external=./${name}.js`);
  await run(deno, ["bundle", "--no-config", "--minify", ...kept, "-o", path(merged), "entry.js"], { cwd: folder });
  Deno.writeTextFileSync(path(merged), toAscii(read(merged)));
  for (const name of ["entry", ...chunks]) Deno.removeSync(path(name));

  for (const name of others) {
    const text = read(name).replace(CHUNK_IMPORT, (whole, list: string | undefined, chunk: string) => {
      const renamed = bindings(list).map(([name, local = name]) => `${alias(chunk, name)} as ${local}`);
      return chunks.includes(chunk) ? `import{${renamed}}from"./${merged}.js"` : whole;
    });
    Deno.writeTextFileSync(path(name), text);
  }
}

/** V8 holds ASCII source in half the memory. The bundler leaves other characters only in patterns and comments. */
function toAscii(code: string): string {
  return code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
