import assert from "node:assert/strict";
import { join } from "node:path";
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
    if (isDirectory) return [[path, "folder"], ...Object.entries(picture(root, skip, path))];
    if (isSymlink) return [[path, `link to ${Deno.readLinkSync(real)}`]];
    return [[path, `${Deno.statSync(real).mode!.toString(8)} ${Deno.readFileSync(real).toBase64()}`]];
  }));
}
