import type { Widget } from "./run_dialog.ts";
import { isControl } from "./key_decoder.ts";
import type { Keyboard } from "./keyboard.ts";
import { LineEditor } from "./line_editor.ts";

export type Verdict = { yes: true } | { yes: false; reason?: string };

/** Only a whole line of `y` or `yes` agrees, so that no letter of a sentence can. Esc and Ctrl+D are a no. */
export function yesOrNo(keyboard: Keyboard, prompt: string, answer: (verdict: Verdict) => void): Widget {
  const { terminal } = keyboard;
  // After a pause in "sorr", the next line may well be "y".
  let mayEndSentence = keyboard.midSentence;
  const editor = new LineEditor(terminal, prompt, (line) => {
    const yes = /^y(es)?$/i.test(line.trim());
    const no = /^(?:no?(?:[\s,.:;!]+(.*))?)?$/is.exec(line.trim());
    if (no) return answer({ yes: false, reason: no[1] || undefined });
    if (yes && !mayEndSentence) return answer({ yes });
    terminal.note(yes ? "You were typing when this came up, so answer once more." : "Answer y or n.", "yellow");
    mayEndSentence = false;
    terminal.setFooter(editor);
  });
  return {
    draw: () => editor.draw(),
    erase: () => editor.erase(),
    press: (key) => key.name === "escape" || isControl(key, "d") ? answer({ yes: false }) : editor.press(key),
  };
}
