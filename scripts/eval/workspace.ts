import { mkdirSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { KolkError } from "../../src/protocol/errors.ts";
import { attempt } from "../build/programs.ts";
import { Dependencies } from "./history/dependencies.ts";
import { READ_ONLY } from "./history/repository.ts";
import { type Limited, runLimited } from "./process.ts";
import type { Task } from "./tasks.ts";

const SCRIPT_SECONDS = 120;
const GIT_CONFIG = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n";

/** Where attempts happen, one after another. Its paths never change, since they are in prompts that a server caches. */
export class Workspace {
  readonly project: string;
  readonly home: string;
  /** All that an agent or a grader gets of the environment. */
  readonly env: Record<string, string>;
  readonly dependencies: Dependencies;
  #start = "";

  static async in(root: string): Promise<Workspace> {
    // With an empty cache, Go would spend an attempt's time on compiling its standard library.
    const [GOCACHE = "", GOMODCACHE = ""] = (await attempt("go", ["env", "GOCACHE", "GOMODCACHE"])).stdout.split("\n");
    return new Workspace(root, { GOCACHE, GOMODCACHE });
  }

  private constructor(readonly root: string, goCaches: Record<string, string>) {
    this.project = join(root, "project");
    this.home = join(root, "home");
    this.dependencies = new Dependencies(join(root, "dependencies"), this.project);
    this.env = {
      PATH: `${Deno.env.get("PATH")}${delimiter}${dirname(Deno.execPath())}`,
      HOME: this.home,
      XDG_CACHE_HOME: join(root, "cache"),
      LANG: "C.UTF-8",
      NO_COLOR: "1",
      ...goCaches,
      GOPROXY: "off",
      GOTOOLCHAIN: "local",
      PYTHONDONTWRITEBYTECODE: "1",
      DENO_NO_UPDATE_CHECK: "1",
      npm_config_update_notifier: "false",
    };
  }

  /** The programs that a task needs and that are not installed. */
  async missing({ needs }: Task): Promise<string[]> {
    const lookUp = 'for name; do command -v "$name" >/dev/null || echo "$name"; done';
    const { stdout } = await attempt("/bin/sh", ["-c", lookUp, "sh", ...needs], { env: this.env });
    return stdout.split("\n").filter(Boolean);
  }

  /** Makes a fresh home, and a fresh repository with no commits. */
  async clear(): Promise<void> {
    replaceFolder(this.home, { ".gitconfig": GIT_CONFIG });
    replaceFolder(this.project, {});
    mkdirSync(this.project);
    await this.git("init", "-q");
  }

  /** Makes a fresh home, and a fresh repository with one commit. */
  async reset(files: Record<string, string>): Promise<void> {
    await this.clear();
    writeFiles(this.project, files);
    await this.git("add", "-A");
    await this.commit("First commit");
  }

  /** Commits what is staged, as the state that an attempt starts from. */
  async commit(message: string): Promise<void> {
    await this.git("commit", "-qm", message);
    this.#start = (await this.git("rev-parse", "HEAD")).trim();
  }

  /** All that changed since the start, new files and commits included. */
  async diff(): Promise<string> {
    return (await this.shell(`git add -A && git diff --cached ${this.#start}`)).output;
  }

  /** Takes back the changes to the files that `matches` picks, and removes such files if they are new. */
  async restore(matches: (path: string) => boolean): Promise<void> {
    await this.git("add", "-A");
    const changed = await this.git("diff", "--cached", "--name-only", "--no-renames", "-z", this.#start);
    const paths = changed.split("\0").filter((path) => path && matches(path));
    if (paths.length) await this.git("restore", "--source", this.#start, "--staged", "--worktree", "--", ...paths);
  }

  async git(...args: string[]): Promise<string> {
    const place = { env: { ...this.env, ...READ_ONLY }, clearEnv: true };
    const { success, stdout, stderr } = await attempt(
      "git",
      ["-C", this.project, "--literal-pathspecs", ...args],
      place,
    );
    if (!success) throw new KolkError(`git failed in the scratch project: ${stderr.trim()}`);
    return stdout;
  }

  shell(script: string, env: Record<string, string> = {}, limit = SCRIPT_SECONDS): Promise<Limited> {
    // The agent may have removed it.
    mkdirSync(this.project, { recursive: true });
    const place = { cwd: this.project, env: { ...this.env, ...env } };
    return runLimited(["/bin/sh", "-c", script], { ...place, limit });
  }
}

export function replaceFolder(folder: string, files: Record<string, string>): void {
  rmSync(folder, { recursive: true, force: true });
  writeFiles(folder, files);
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    Deno.writeTextFileSync(join(folder, name), text);
  }
}
