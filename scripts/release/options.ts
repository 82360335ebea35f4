import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { isWithin, realPath } from "../../src/platform/paths.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { BUILD } from "../../src/platform/build_info.ts";
import { isVersion } from "../../src/release/update.ts";
import { Failure } from "../build/failure.ts";
import { type Target, TARGETS } from "./targets.ts";

const DEFAULT_KEY = ".ssh/kolk-release";

export const USAGE = `deno task release [options]
  --key <file>       the private Ed25519 key; by default ~/${DEFAULT_KEY}, which a first release creates
  --url <url>        where the newest release will always be; by default the releases of the GitHub remote "origin"
  --target <names>   all, or any of ${TARGETS.map(({ name }) => name).join(",")}
  --version <x.y.z>  overrides the version in deno.json
  --out <folder>     instead of release/; neither checks nor records the checkout's release.pub`;

export interface ReleaseOptions {
  keyFile: string;
  /** No key was named, so the default one is created if it is missing. */
  mayCreateKey: boolean;
  url: string | undefined;
  version: string;
  targets: readonly Target[];
  folder: string;
  /** The checkout is to record this release. */
  isRecorded: boolean;
}

/** It goes into a shell script and a PowerShell one, so it holds nothing that either would read as code. */
const PLAIN_URL = /^(?:https?|file):\/\/[\w.~:/%+[\]-]+$/;

export interface Surroundings {
  /** Relative paths start from here. */
  cwd: string;
  home: string;
  /** The URL of the checkout's remote "origin", or "". */
  origin: string;
}

export function readOptions(
  args: string[],
  root: string,
  { cwd, home, origin }: Surroundings,
): ReleaseOptions | "help" {
  const repository = /^(?:https:\/\/(?:[^@/]+@)?|(?:ssh:\/\/)?git@)github\.com[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/
    .exec(origin)?.[1];
  const releases = repository && `https://github.com/${repository}/releases/latest/download`;
  const { help, key, url = releases, target, out, version = BUILD.version } = parse(args);
  if (help) return "help";
  const keyFile = realPath(resolve(cwd, key ?? join(home, DEFAULT_KEY)));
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
    mayCreateKey: key === undefined,
    url: url?.replace(/\/+$/, ""),
    version,
    targets: target === undefined || target === "all" ? TARGETS : [...new Set(target.split(",").map(targetNamed))],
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
