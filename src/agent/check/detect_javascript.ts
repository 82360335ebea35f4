import { parse } from "jsonc-parser";
import * as z from "zod/mini";
import { tryOrUndefined } from "../../util/attempt.ts";
import { quoteWord } from "../../util/text.ts";
import type { ProjectFolder } from "./project_folder.ts";

const table = z.catch(z.record(z.string(), z.unknown()), {});
const manifest = z.object({ scripts: table, tasks: table, packageManager: z.catch(z.string(), "") });
const task = z.union([z.string(), z.pipe(z.object({ command: z.string() }), z.transform(({ command }) => command))]);

const SCRIPTS = ["test", "test:ci", "test:run", "test:once", "test:unit"];
const PLACEHOLDER = /no test specified|^\s*(echo\b[^&;|]*|true|exit \d|)$/;
const WATCHES =
  /--watch(All)?(?![\w-]|[= ]false)|\b(nodemon|vitest (watch|dev)|cypress open)\b|\b(mocha|ava|vitest|tsc)\b[^&;|]{0,200} -w\b|--ui\b|:watch\b/;
const LOCK_FILES = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json"],
};

export function packageScript(folder: ProjectFolder): string | undefined {
  const { scripts } = read(folder, "package.json");
  const name = SCRIPTS.find((name) => runsOnce(scripts[name]));
  const script = String(scripts[name ?? "test"] ?? "");
  // Jest's last flag wins, so its watch mode can be switched off from outside.
  const flags = !name && /^jest [^&;|]*$/.test(script) ? " --watch=false --watchAll=false" : "";
  if (!name && !flags) return undefined;
  const manager = managerOf(folder);
  // `bun test` is Bun's own runner, not the script.
  const run = (name ?? "test") === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name ?? "test"}`;
  const watchesByDefault = /\b(react-scripts|craco|react-app-rewired) test\b|\bvitest(?! run| --run)( |$)/.test(script);
  const once = /\bng test[^&;|]{0,200}$/.test(script) && !script.includes("--watch") ? " --watch=false" : flags;
  return `${watchesByDefault ? "CI=true " : ""}${run}${once && manager === "npm" ? " --" : ""}${once}`;
}

export function denoTests(folder: ProjectFolder): string | undefined {
  const file = ["deno.json", "deno.jsonc"].find((name) => folder.has(name));
  if (!file) return undefined;
  if (runsOnce(read(folder, file).tasks.test)) return "deno task test";
  return folder.find(/(^|[/._])test\.m?[jt]sx?$/, { depth: 4 }).length > 0 ? "deno test" : undefined;
}

/** Tests for Node's own runner, which need no script. */
export function nodeTests(folder: ProjectFolder): string | undefined {
  const files = [
    ...folder.find(/(^test(-.*)?|[._-]test)\.[cm]?js$/),
    ...["test", "tests"].flatMap((below) => folder.find(/\.[cm]?js$/, { below })),
  ].slice(0, 20).filter((file) => /["'](node:test|(node:)?assert(\/strict)?)["']/.test(folder.text(file)));
  const needsGlobals = (text: string) => /^(describe|it|test)\(/m.test(text) && !text.includes("node:test");
  if (files.length === 0 || files.some((file) => needsGlobals(folder.text(file)))) return undefined;
  const isFoundByNode = (file: string) => /^test\/|(^|\/)test[.-]|[._-]test\./.test(file);
  return files.every(isFoundByNode) ? "node --test" : `node --test ${files.map(quoteWord).join(" ")}`;
}

function runsOnce(value: unknown): boolean {
  const command = task.safeParse(value).data;
  return command !== undefined && !PLACEHOLDER.test(command.trim()) && !WATCHES.test(command);
}

/** A workspace names its manager at the top. */
function managerOf(start: ProjectFolder): string {
  for (const folder of start.lineage()) {
    const manager = /^(npm|pnpm|yarn|bun)@/.exec(read(folder, "package.json").packageManager)?.[1] ??
      Object.entries(LOCK_FILES).find(([, files]) => folder.has(...files))?.[0];
    if (manager) return manager;
  }
  return "npm";
}

/** Reads what it can of a broken file: the check is what will show that it is broken. */
function read(folder: ProjectFolder, name: string): z.infer<typeof manifest> {
  return manifest.safeParse(tryOrUndefined(() => parse(folder.text(name)))).data ??
    { scripts: {}, tasks: {}, packageManager: "" };
}
