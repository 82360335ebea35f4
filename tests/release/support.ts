// Releases on loopback, signed by the real signer. Their program is a shell script that tells its version.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { INSTALLERS, writeInstallers } from "../../scripts/release/installers.ts";
import { Signer } from "../../scripts/release/signer.ts";
import { TARGETS } from "../../scripts/release/targets.ts";
import { assetName } from "../../src/release/checksums.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { CHECKOUT, type Scratch } from "../support/scratch.ts";

export const ASSET = assetName(BUILD.target);

export const programOf = (version: string, rest = "") =>
  `#!/bin/sh\n# kolk, self-extracting\necho 'kolk ${version}'\n#${rest}\n`;

export async function makeKey(s: Scratch, name = "key", type = "ed25519"): Promise<string> {
  const file = join(s.root, name);
  const { code, stderr } = await s.spawn(["ssh-keygen", "-q", "-t", type, "-N", "", "-f", file]).done;
  assert.equal(code, 0, stderr);
  return file;
}

/** Every file, link and folder below this one. */
export const treeOf = (folder: string) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }).sort() : [];

/** Serves a folder, behind a redirect as GitHub does. */
export class Site {
  readonly url: string;
  readonly requests: string[] = [];
  /** Answers in place of a file. */
  answer: (name: string, bytes: Uint8Array) => Response | undefined = () => undefined;

  constructor(s: Scratch, public folder: string) {
    const stop = new AbortController();
    const server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, ({ url }) => {
      const [name, path] = [basename(url), join(this.folder, basename(url))];
      if (url.endsWith(`/latest/${name}`)) return Response.redirect(new URL(`/files/${name}`, url));
      this.requests.push(name);
      if (!url.includes("/files/") || !existsSync(path)) return new Response("Not found", { status: 404 });
      const bytes = readFileSync(path);
      return this.answer(name, bytes) ?? new Response(bytes);
    });
    s.after(() => stop.abort());
    this.url = `http://127.0.0.1:${server.addr.port}/latest`;
  }

  change(name: string, edit: (text: string) => string) {
    this.answer = (asked, bytes) => asked === name ? new Response(edit(new TextDecoder().decode(bytes))) : undefined;
  }

  /** Sends the first half of a file, and then ends the answer or falls silent. */
  cut(name: string, how: "close" | "hang") {
    this.answer = (asked, bytes) => {
      if (asked !== name) return undefined;
      const half = bytes.subarray(0, bytes.length / 2);
      const body = new ReadableStream({ start: (c) => (c.enqueue(half), how === "close" && c.close()) });
      return new Response(body, { headers: { "content-length": String(bytes.length) } });
    };
  }
}

export class Publisher extends Site {
  private constructor(s: Scratch, readonly signer: Signer) {
    super(s, join(s.root, "site"));
    Deno.mkdirSync(this.folder);
  }

  static async open(s: Scratch, version: string): Promise<Publisher> {
    const site = new Publisher(s, await Signer.open(await makeKey(s)));
    await site.publish(version);
    return site;
  }

  async publish(version: string, { program = "", signer = this.signer, without = "" } = {}) {
    const assets = TARGETS.map(({ name }) => assetName(name)).filter((name) => name !== without);
    for (const name of assets) Deno.writeTextFileSync(join(this.folder, name), program || programOf(version, name));
    await writeInstallers(CHECKOUT, { releaseUrl: this.url, publicKey: this.signer.publicKey }, this.folder);
    await signer.sign(this.folder, version, [...assets, ...INSTALLERS]);
  }
}

/** The ways in which a release 2.0.0 can be wrong, and what whoever fetches `asset` from it must say. */
export function faultsOf(s: Scratch, site: Publisher, asset = ASSET): [spoil: () => unknown, said: RegExp][] {
  const list = (edit: (text: string) => string) => () => site.change("CHECKSUMS.sig", edit);
  return [
    [() => site.change(asset, (text) => `${text}touch "$HOME/ran"\n`), /does not match its signed checksum/],
    [list((text) => text.replace("2.0.0", "3.0.0")), /valid signature/],
    [list((text) => text.replace(/-----BEGIN[^]*/, "")), /valid signature/],
    [list(() => "<html>Sign in to the wifi</html>"), /valid signature/],
    [async () => site.publish("2.0.0", { signer: await Signer.open(await makeKey(s, "other")) }), /valid signature/],
    [() => site.publish("2.0.0", { without: asset }), /has no build for/],
    [() => site.answer = (name) => name === asset ? new Response("", { status: 404 }) : undefined, /download/],
    [() => site.cut(asset, "close"), /download|does not match/],
  ];
}
