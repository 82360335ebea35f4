import type { Input } from "./terminal/input_decoder.ts";

/** Every key of the interface, by what it does. The `keybindings` setting overrides an action's keys. */
const BINDINGS = {
  send: ["enter"],
  newLine: ["shift+enter", "ctrl+j", "alt+enter", "ctrl+enter"],
  escape: ["escape"],
  interrupt: ["ctrl+c"],
  deleteOrQuit: ["ctrl+d"],
  suspend: ["ctrl+z"],
  redraw: ["ctrl+l"],
  unfold: ["ctrl+o"],
  unfoldAll: ["alt+o"],
  editor: ["ctrl+g"],
  search: ["ctrl+r"],
  complete: ["tab"],
  pasteImage: ["ctrl+v", "alt+v"],
  nextTier: ["shift+tab"],
  pageUp: ["pageup"],
  pageDown: ["pagedown"],
  lineUp: ["shift+up"],
  lineDown: ["shift+down"],
  top: ["ctrl+home"],
  bottom: ["ctrl+end"],
  up: ["up", "ctrl+p"],
  down: ["down", "ctrl+n"],
  left: ["left", "ctrl+b"],
  right: ["right", "ctrl+f"],
  wordLeft: ["alt+b", "ctrl+left", "alt+left"],
  wordRight: ["alt+f", "ctrl+right", "alt+right"],
  lineStart: ["home", "ctrl+a"],
  lineEnd: ["end", "ctrl+e"],
  backspace: ["backspace", "shift+backspace", "ctrl+h"],
  delete: ["delete"],
  killToStart: ["ctrl+u"],
  killToEnd: ["ctrl+k"],
  killArgument: ["ctrl+w"],
  killWordLeft: ["alt+backspace", "ctrl+backspace"],
  killWordRight: ["alt+d"],
  yank: ["ctrl+y"],
  transpose: ["ctrl+t"],
  undo: ["ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-"],
} as const satisfies Record<string, readonly string[]>;

export type Action = keyof typeof BINDINGS;
export const ACTIONS = Object.keys(BINDINGS) as Action[];

const HELP: readonly (readonly [Action, string])[] = [
  ["send", "send, or steer the turn"],
  ["complete", "queue for after the turn"],
  ["newLine", "new line"],
  ["escape", "interrupt; twice goes back"],
  ["nextTier", "permissions and plan mode"],
  ["unfold", "expand one entry at a time"],
  ["unfoldAll", "expand everything"],
  ["pasteImage", "paste an image"],
  ["search", "search earlier prompts"],
  ["editor", "edit in $EDITOR"],
  ["pageUp", "scroll up"],
  ["bottom", "jump to the end"],
  ["undo", "undo an edit"],
  ["suspend", "suspend"],
  ["interrupt", "stop or clear; twice quits"],
];

const MODIFIERS = ["ctrl", "alt", "shift"];
const NAMED_KEY = /^(?:enter|escape|tab|backspace|delete|home|end|up|down|left|right|pageup|pagedown)$/;
const SHORT_NAMES: Readonly<Record<string, string>> = { escape: "Esc", pageup: "PgUp", pagedown: "PgDn" };

export class Keymap {
  /** What is wrong with the user's bindings. Those are ignored. */
  readonly problems: string[] = [];
  readonly #actions = new Map<string, Action>();

  constructor(own: Readonly<Record<string, string | string[]>> = {}) {
    const chosen = new Map(Object.entries(own).flatMap(([name, keys]) => this.#read(name, [keys].flat())));
    for (const action of ACTIONS.filter((action) => !chosen.has(action))) {
      for (const key of BINDINGS[action]) this.#actions.set(key, action);
    }
    for (const [action, keys] of chosen) for (const key of keys) this.#actions.set(key, action);
  }

  actionOf(input: Input): Action | undefined {
    return input.kind === "key" ? this.#actions.get(input.name) : undefined;
  }

  /** Names the first key of an action, such as "Ctrl+O". */
  label(action: Action): string | undefined {
    const [key] = this.#actions.entries().find(([, bound]) => bound === action) ?? [];
    return key?.replace(/[a-z]+/g, (word) => SHORT_NAMES[word] ?? word.charAt(0).toUpperCase() + word.slice(1));
  }

  get help(): [keys: string, meaning: string][] {
    const bound = HELP.map(([action, meaning]): [string, string] => [this.label(action) ?? "", meaning]);
    return [["/ @ !", "command, file, shell"], ...bound.filter(([keys]) => keys)];
  }

  #read(name: string, written: string[]): [Action, string[]][] {
    const action = ACTIONS.find((known) => known.toLowerCase() === name.toLowerCase());
    const keys = written.map(keyNamed);
    const invalid = written[keys.indexOf(undefined)];
    if (action && invalid === undefined) return [[action, keys as string[]]];
    const why = action
      ? `"${invalid}" is not a key. Write one such as "ctrl+o", "alt+enter" or "pageup"`
      : `there is no such action. Use one of: ${ACTIONS.join(", ")}`;
    this.problems.push(`keybindings.${name} is ignored, because ${why}.`);
    return [];
  }
}

/** Returns the name that the input decoder gives a key. A character needs Ctrl or Alt, or it could not be typed. */
function keyNamed(written: string): string | undefined {
  const parts = written.toLowerCase().replace(/\s/g, "").replace(/\besc$/, "escape").split(/\+(?!$)/);
  const base = parts.pop() ?? "";
  const held = MODIFIERS.filter((name) => parts.includes(name));
  const isKey = NAMED_KEY.test(base) || ([...base].length === 1 && held.some((name) => name !== "shift"));
  return isKey && held.length === parts.length ? [...held, base].join("+") : undefined;
}
