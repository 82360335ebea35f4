import { createHash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Packaging } from "./compile.ts";
import { RUN_ARGUMENTS, SET_ASIDE } from "./launch_settings.ts";
import { run } from "./programs.ts";
import { inScratchFolder } from "./scratch.ts";

/** Contents by path within the unpacked folder. */
type Payload = Map<string, Uint8Array>;

/** Level 6 takes 40% longer to save 1%; level 1 makes the file a fifth larger. */
const GZIP_LEVEL = 4;

/** Writes header.sh followed by an archive of Deno and the bundle. */
export async function writeSelfExtracting({ deno, bundle, output }: Packaging): Promise<void> {
  const template = await readTemplate("header.sh");
  const payload = await readPayload(deno, bundle, "deno");
  const hash = contentHash(template, payload);
  await Deno.writeTextFile(output, fillHeader(template, hash, payload));
  await Deno.writeFile(output, await archive(hash, payload), { append: true });
  await Deno.chmod(output, 0o755);
}

/** Compiles launcher.go, which embeds an archive of Deno and the bundle. Windows cannot run a shell script. */
export async function writeWindowsLauncher({ deno, bundle, output }: Packaging): Promise<void> {
  const template = await readTemplate("launcher.go");
  const payload = await readPayload(deno, bundle, "deno.exe");
  const hash = contentHash(template, payload);
  await inScratchFolder("kolk-launcher-", async (cwd) => {
    await Deno.writeTextFile(
      join(cwd, "launcher.go"),
      template.replace("@HASH@", hash).replace("@FILES@", () => filesOf(payload).join(" ")),
    );
    await Deno.writeFile(join(cwd, "payload.tar.gz"), await archive(hash, payload));
    const env = { GOOS: "windows", GOARCH: "amd64", CGO_ENABLED: "0" };
    await run("go", ["build", "-trimpath", "-ldflags=-s -w", "-o", output, "launcher.go"], { cwd, env });
  });
}

async function readTemplate(name: string): Promise<string> {
  const text = await Deno.readTextFile(new URL(name, import.meta.url));
  return text.replace("@SET_ASIDE@", SET_ASIDE).replace("@RUN_ARGUMENTS@", RUN_ARGUMENTS);
}

/** A launcher takes an empty file for a damaged one, so it must not look for chunks that are empty by right. */
function filesOf(payload: Payload): string[] {
  return [...payload].flatMap(([path, content]) => content.length > 0 ? [path] : []);
}

async function readPayload(deno: string, bundle: string, denoName: string): Promise<Payload> {
  const payload: Payload = new Map();
  payload.set(denoName, await Deno.readFile(deno));
  payload.set("preload.js", await Deno.readFile(new URL("preload.js", import.meta.url)));
  const chunks = await Array.fromAsync(Deno.readDir(bundle), ({ name }) => name);
  for (const name of chunks.sort()) payload.set(`app/${name}`, await Deno.readFile(join(bundle, name)));
  return payload;
}

function contentHash(template: string, payload: Payload): string {
  const hash = createHash("sha256").update(template);
  for (const [path, content] of payload) hash.update(`\0${path}\0${content.length}\0`).update(content);
  return hash.digest("hex").slice(0, 16);
}

function fillHeader(template: string, hash: string, payload: Payload): string {
  const bytes = payload.values().reduce((sum, content) => sum + content.length, 0);
  return template
    .replace("@HASH@", hash)
    .replace("@FILES@", () => filesOf(payload).map((path) => `'${path.replaceAll("'", `'\\''`)}'`).join(" "))
    .replace("@MEGABYTES@", String(Math.ceil(bytes / 1e6)))
    .replace("@PAYLOAD_LINE@", String(template.split("\n").length));
}

function archive(folderName: string, payload: Payload): Promise<Uint8Array> {
  return inScratchFolder("kolk-archive-", async (scratch) => {
    await Deno.mkdir(join(scratch, folderName, "app"), { recursive: true });
    for (const [path, content] of payload) {
      await Deno.writeFile(join(scratch, folderName, path), content, { mode: path === "deno" ? 0o755 : 0o644 });
    }
    // COPYFILE_DISABLE keeps the tar of macOS from adding "._" files.
    await run("tar", ["-cf", "payload.tar", folderName], { cwd: scratch, env: { COPYFILE_DISABLE: "1" } });
    return gzipSync(await Deno.readFile(join(scratch, "payload.tar")), { level: GZIP_LEVEL });
  });
}
