// What a person waits for, at a usual size (scale 1) and at ten times that.
import type { Reply } from "../wires.ts";

export interface Feature {
  name: string;
  /** It runs in a project of `PROJECT_FILES` times the scale. The others get a small one. */
  inProject?: boolean;
  files?(scale: number): Record<string, string>;
  /** The replies of an untimed turn that comes first. */
  before?(scale: number): Reply[];
  /** What is typed. Without Enter, it is timed in the full screen only. */
  typed: string;
  withoutEnter?: boolean;
  replies?(scale: number): Reply[];
  /** What the screen shows once it is done. The default is a turn's receipt. */
  sign?: RegExp;
}

export const PROJECT_FILES = 5000;

export function code(lines: number, seed = 0): string {
  const part = (n: number): string =>
    `export function step${seed}_${n}(rows: number[]): number {\n  // Adds up the rows of batch ${n}.\n` +
    `  const total = rows.reduce((sum, row) => sum + row * ${n}, 0);\n  return total + "label ${n}".length;\n}\n`;
  return Array.from({ length: lines / 5 }, (_, n) => part(n)).join("");
}

export function projectFiles(count: number): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`src/part${n % 100}/module${n}.ts`, code(10, n)]));
}

const call = (tool: string, args: Record<string, unknown>): Reply[] => [{ tool, args }];
const changeFiles = (scale: number): Reply[] =>
  call("bash", { command: `sed -i s/total/sum/ $(ls m*.ts | head -${10 * scale})` });
const modules = (scale: number): Record<string, string> =>
  Object.fromEntries(Array.from({ length: 10 * scale }, (_, n) => [`m${n}.ts`, code(50, n)]));
const conversation = (scale: number): Reply[] =>
  Array.from({ length: 15 * scale }, (_, n) => call("read", { path: "a.ts", offset: n + 1, limit: 100 })).flat();
const oneFile = (): Record<string, string> => ({ "a.ts": code(500) });

export const FEATURES: readonly Feature[] = [
  {
    name: "an answer with 500 lines of code",
    typed: "Go",
    replies: (scale) => [{ text: `\`\`\`ts\n${code(500 * scale)}\`\`\`` }],
  },
  {
    name: "write 65 kB",
    typed: "Go",
    replies: (scale) => call("write", { path: "new.ts", content: code(1800 * scale) }),
  },
  {
    name: "edit in 1,000 lines",
    files: (scale) => ({ "a.ts": code(1000 * scale) }),
    typed: "Go",
    replies: () => call("edit", { path: "a.ts", old: '"label 150"', new: '"other"' }),
  },
  {
    name: "a command that prints 5,000 lines",
    typed: "Go",
    replies: (scale) => call("bash", { command: `seq ${5000 * scale}` }),
  },
  { name: "mention 100 lines", files: (scale) => ({ "a.ts": code(100 * scale) }), typed: "See @a.ts now" },
  { name: "/diff of 10 files", files: modules, before: changeFiles, typed: "/diff", sign: /\+ +const sum/ },
  { name: "/undo of 10 files", files: modules, before: changeFiles, typed: "/undo", sign: /Restored|Undid/i },
  { name: "/review of 10 files", files: modules, before: changeFiles, typed: "/review" },
  { name: "a prompt after 15 rounds", files: oneFile, before: conversation, typed: "Go" },
  {
    name: "/btw after 15 rounds",
    files: oneFile,
    before: conversation,
    typed: "/btw why",
    replies: () => [{ text: "Because." }],
    sign: /Because/,
  },
  { name: "/context after 15 rounds", files: oneFile, before: conversation, typed: "/context", sign: /window|total/i },
  { name: "code search in 5,000 files", inProject: true, typed: "Why is step4321_1 wrong?" },
  { name: "grep in 5,000 files", inProject: true, typed: "Go", replies: () => call("grep", { pattern: "step4321_" }) },
  {
    name: "glob in 5,000 files",
    inProject: true,
    typed: "Go",
    replies: () => call("glob", { pattern: "**/module432*.ts" }),
  },
  {
    name: "a command in 5,000 files",
    inProject: true,
    typed: "Go",
    replies: () => call("bash", { command: "touch -c absent" }),
  },
  {
    name: "first @ completion in 5,000 files",
    inProject: true,
    typed: "@module4321",
    withoutEnter: true,
    sign: /part21\/module4321\.ts/,
  },
];
