import type { Input } from "./terminal/input_decoder.ts";

/** Every key of the interface, by what it does. */
const BINDINGS = {
  send: ["enter"],
  newLine: ["shift+enter", "alt+enter", "ctrl+enter", "ctrl+j"],
  escape: ["escape"],
  interrupt: ["ctrl+c"],
  deleteOrQuit: ["ctrl+d"],
  suspend: ["ctrl+z"],
  redraw: ["ctrl+l"],
  unfold: ["ctrl+o"],
  editor: ["ctrl+g"],
  search: ["ctrl+r"],
  complete: ["tab"],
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

const ACTIONS = new Map(
  Object.entries(BINDINGS).flatMap(([action, keys]) => keys.map((key): [string, Action] => [key, action as Action])),
);

export function actionOf(input: Input): Action | undefined {
  return input.kind === "key" ? ACTIONS.get(input.name) : undefined;
}

export const KEY_HELP = [
  ["Enter", "Send, or steer a running turn"],
  ["Shift+Enter, Ctrl+J", "Insert a new line"],
  ["/ @ !", "Pick a command, attach a file, run a shell command"],
  ["Esc", "Interrupt the turn"],
  ["Esc Esc", "Go back to an earlier turn"],
  ["Shift+Tab", "Change the permission tier"],
  ["Up, Down, Ctrl+R", "Browse or search earlier prompts"],
  ["Ctrl+G", "Edit the draft in $EDITOR"],
  ["Ctrl+O, click", "Expand output and reasoning"],
  ["Wheel, PgUp, PgDn", "Scroll; Ctrl+End jumps to the end"],
  ["Drag", "Select and copy"],
  ["Ctrl+_", "Undo an edit to the draft"],
  ["Ctrl+Z", "Suspend kolk"],
  ["Ctrl+C", "Stop the turn or clear the draft; press again to quit"],
  ["Ctrl+D", "Quit, if the draft is empty"],
];
