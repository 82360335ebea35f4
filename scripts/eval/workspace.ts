import { mkdirSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { attempt, run } from "../build/programs.ts";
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
  #firstCommit = "";

  static async in(root: string): Promise<Workspace> {
    // With an empty cache, Go would spend an attempt's time on compiling its standard library.
    const goCache = (await attempt("go", ["env", "GOCACHE"])).stdout.trim();
    return new Workspace(root, goCache);
  }

  private constructor(readonly root: string, goCache: string) {
    this.project = join(root, "project");
    this.home = join(root, "home");
    this.env = {
      PATH: `${Deno.env.get("PATH")}${delimiter}${dirname(Deno.execPath())}`,
      HOME: this.home,
      XDG_CACHE_HOME: join(root, "cache"),
      LANG: "C.UTF-8",
      NO_COLOR: "1",
      GOCACHE: goCache,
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

  /** Makes a fresh home, and a fresh repository with one commit. */
  async reset(files: Record<string, string>, homeFiles: Record<string, string> = {}): Promise<void> {
    replaceFolder(this.home, { ".gitconfig": GIT_CONFIG, ...homeFiles });
    replaceFolder(this.project, files);
    const place = { cwd: this.project, env: this.env, clearEnv: true };
    await run("/bin/sh", ["-c", "git init -q && git add -A && git commit -qm 'First commit'"], place);
    this.#firstCommit = (await attempt("git", ["rev-parse", "HEAD"], place)).stdout.trim();
  }

  /** All that changed since `reset`, new files and commits included. */
  async diff(): Promise<string> {
    return (await this.shell(`git add -A && git diff --cached ${this.#firstCommit}`)).output;
  }

  shell(script: string, env: Record<string, string> = {}): Promise<Limited> {
    // The agent may have removed it.
    mkdirSync(this.project, { recursive: true });
    const place = { cwd: this.project, env: { ...this.env, ...env } };
    return runLimited(["/bin/sh", "-c", script], { ...place, limit: SCRIPT_SECONDS });
  }
}

export function replaceFolder(folder: string, files: Record<string, string>): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    Deno.writeTextFileSync(join(folder, name), text);
  }
}
