import assert from "node:assert/strict";
import { join } from "node:path";
import { closeUndo, openUndo } from "../../src/agent/undo/services.ts";
import { Git } from "../../src/platform/git.ts";
import { realPath } from "../../src/platform/paths.ts";
import { Store } from "../../src/store/store.ts";
import type { Driver, Scratch } from "../support/scratch.ts";
import { call, type Reply, say } from "../support/scripted_model.ts";

export const bash = (command: string) => call("bash", { command });
export const write = (path: string, content: string) => call("write", { path, content });

/** One turn in which the model makes these calls. A function runs while the model is "thinking". */
export async function act(s: Scratch, driver: Driver, steps: (Reply | (() => void))[], prompt = "Go") {
  const waiting = [...steps];
  s.server.script = () => {
    while (typeof waiting[0] === "function") (waiting.shift() as () => void)();
    return waiting.shift() as Reply ?? say("Done.");
  };
  return await driver.turn(prompt);
}

/** Runs a command that must succeed, and gives its text. */
export async function said(driver: Driver, line: string): Promise<string> {
  const { status, view } = await driver.command(line);
  assert.equal(status, "ok", JSON.stringify(view));
  return view.kind === "text" ? view.text : view.kind === "diff" ? view.patch : JSON.stringify(view);
}

/** Every folder, link and file below a folder, with each file's mode and bytes. */
export function picture(root: string, skip = ".git", below = ""): Record<string, string> {
  return Object.fromEntries([...Deno.readDirSync(join(root, below))].flatMap(({ name, isDirectory, isSymlink }) => {
    const path = join(below, name);
    const real = join(root, path);
    if (path === skip) return [];
    if (isDirectory) {
      return [[path, `folder ${Deno.statSync(real).mode!.toString(8)}`], ...Object.entries(picture(root, skip, path))];
    }
    if (isSymlink) return [[path, `link to ${Deno.readLinkSync(real)}`]];
    return [[path, `${Deno.statSync(real).mode!.toString(8)} ${Deno.readFileSync(real).toBase64()}`]];
  }));
}

/** Runs a command that must fail, and gives its message. */
export async function failed(driver: Driver, line: string): Promise<string> {
  const { status, view } = await driver.command(line);
  assert.equal(status, "failed", JSON.stringify(view));
  return view.kind === "text" ? view.text : JSON.stringify(view);
}

/** The folder that a report names for what was removed or overwritten. */
export const rescued = (report: string) => /is kept in (.*)/.exec(report)?.[1];

/** The parts that a session records and restores files with, on the scratch home's own database. */
export async function undoServices(
  s: Scratch,
  { root = s.project, cwd = root, kolkHome = s.kolkHome }: Record<string, string> = {},
) {
  const store = await Store.open(join(kolkHome, "kolk.db"));
  const places = { home: s.home, kolkHome, ownFiles: [], root, cwd, env: s.env, realPath };
  const git = new Git(root, s.env);
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const undo = openUndo({ store, session: "session", places, git, undo: undefined, jobs: () => "none", warn });
  const close = () => closeUndo(undo, Date.now()).finally(() => store.db.close());
  return { store, undo, snapshots: undo.project.store, git, warnings, close };
}
