import { PLANNER_PROMPT } from "../../src/orchestration/saga/prompts.ts";
import type { Scratch } from "../support/scratch.ts";
import { type Reply, say, type Script, type Seen } from "../support/scripted_model.ts";

export { bash, said, write } from "../undo/support.ts";

/** Green unless a text file says BUG. */
export const CHECK = "sh test.sh";
export const FILES = { "test.sh": "! grep -rq BUG --include='*.txt' .\n", "a.txt": "one\n" };

type Step = Reply | Response | (() => void);

export function project(s: Scratch, files: Record<string, string> = {}, settings: object = {}) {
  s.repository({ ...FILES, ...files });
  s.settings({ check: CHECK, ...settings });
}

export function hook(s: Scratch, body: string, name = "pre-commit") {
  s.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${body}\n` });
  Deno.chmodSync(s.path(`.git/hooks/${name}`), 0o755);
}

export const isPlanning = ({ body }: Seen): boolean => body.messages[0].content === PLANNER_PROMPT;

/** The planner's replies, and those of the chapter. A function runs while the model is "thinking". */
export function script(plans: (string | Step)[], steps: Step[] = []): Script {
  return (request) => {
    const waiting = isPlanning(request) ? plans : steps;
    while (typeof waiting[0] === "function") (waiting.shift() as () => void)();
    const next = waiting.shift() as string | Reply | Response | undefined;
    return typeof next === "string" ? say(next) : next;
  };
}

export function chapter(s: Scratch, plan: string | Reply, ...steps: Step[]) {
  s.server.script = script([plan], steps);
}

export const subjects = (s: Scratch): string[] => s.git("log", "--format=%s").trim().split("\n");
export const status = (s: Scratch): string => s.git("status", "--short");
export const outcomes = (s: Scratch): string[] => s.read("SAGA.md")!.match(/(?<=^- )[a-z]+(?= \()/gm) ?? [];
export const lastPlanning = (s: Scratch): string => s.server.requests.findLast(isPlanning)!.body.messages[1].content;
