import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { isWithin, realPath } from "../../src/platform/paths.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { isVersion } from "../../src/release/update.ts";
import { Failure } from "../build/failure.ts";
import { type Target, TARGETS } from "./targets.ts";

export const USAGE = `deno task release --key <file> [options]
  --key <file>       the private Ed25519 key; make one with: ssh-keygen -t ed25519 -f ~/.ssh/kolk-release
  --url <url>        where the newest release will always be; without it, users must set KOLK_RELEASE_URL
  --target <names>   all, or any of ${TARGETS.map(({ name }) => name).join(",")}; each must build
  --version <x.y.z>  overrides the version in deno.json
  --out <folder>     instead of release/; does not change the checkout's CHECKSUMS.sig and release.pub`;

export interface ReleaseOptions {
  keyFile: string;
  url: string | undefined;
  version: string;
  targets: readonly Target[];
  /** The targets were asked for by name, so none may be left out. */
  needsAll: boolean;
  folder: string;
  /** The checkout is to record this release. */
  isRecorded: boolean;
}

/** It goes into a shell script and a PowerShell one, so it holds nothing that either would read as code. */
const PLAIN_URL = /^(?:https?|file):\/\/[\w.~:/%+[\]-]+$/;

/** Relative paths start from `cwd`. */
export function readOptions(args: string[], root: string, cwd: string): ReleaseOptions | "help" {
  const { help, key, url, target, out, version = BUILD.version } = parse(args);
  if (help) return "help";
  if (!key) throw new Failure(`A release must be signed, so --key is needed.\n\n${USAGE}`);
  const keyFile = realPath(resolve(cwd, key));
  if (isWithin(realPath(root), keyFile)) {
    throw new Failure(`${keyFile} is inside the checkout, where it could be committed. Move it out.`);
  }
  if (url !== undefined && !(PLAIN_URL.test(url) && URL.canParse(url))) {
    throw new Failure("--url takes the plain address of a folder, with no password or query: https://host/path");
  }
  if (!isVersion(version)) throw new Failure(`Invalid version "${version}". Use the form 1.2.3 or 1.2.3-rc.1.`);
  const folder = out ? resolve(cwd, out) : join(root, "release");
  if (realPath(folder) === realPath(root)) {
    throw new Failure("A release would overwrite the checkout's own installers. Use a different --out folder.");
  }
  return {
    keyFile,
    url: url?.replace(/\/+$/, ""),
    version,
    targets: target === undefined || target === "all" ? TARGETS : [...new Set(target.split(",").map(targetNamed))],
    needsAll: target !== undefined,
    folder,
    isRecorded: !out,
  };
}

function parse(
  args: string[],
): Partial<Record<"key" | "url" | "target" | "version" | "out", string> & { help: boolean }> {
  const text = { type: "string" } as const;
  const help = { type: "boolean", short: "h" } as const;
  try {
    return parseArgs({ args, options: { key: text, url: text, target: text, version: text, out: text, help } }).values;
  } catch (error) {
    throw new Failure(`${messageOf(error)}\n\n${USAGE}`);
  }
}

function targetNamed(name: string): Target {
  const target = TARGETS.find((known) => known.name === name.trim().toLowerCase());
  if (!target) throw new Failure(`Unknown target "${name}".\n\n${USAGE}`);
  return target;
}
