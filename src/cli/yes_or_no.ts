import type { Widget } from "./run_dialog.ts";
import { isControl } from "./key_decoder.ts";
import type { Keyboard } from "./keyboard.ts";
import { LineEditor } from "./line_editor.ts";

/** `letter` is one of the further ways to agree. */
export type Verdict = { yes: true; letter?: string } | { yes: false; reason?: string };

/** Only a whole line of `y`, `yes` or one of `letters` agrees, so that no letter of a sentence can. Esc and Ctrl+D are a no. */
export function yesOrNo(
  keyboard: Keyboard,
  prompt: string,
  answer: (verdict: Verdict) => void,
  letters: string[] = [],
): Widget {
  const { terminal } = keyboard;
  // After a pause in "sorr", the next line may well be "y".
  let mayEndSentence = keyboard.midSentence;
  const editor = new LineEditor(terminal, prompt, (line) => {
    const letter = letters.find((offered) => offered === line.trim().toLowerCase());
    const yes = letter !== undefined || /^y(es)?$/i.test(line.trim());
    const no = /^(?:no?(?:[\s,.:;!]+(.*))?)?$/is.exec(line.trim());
    if (no) return answer({ yes: false, reason: no[1] || undefined });
    if (yes && !mayEndSentence) return answer({ yes, letter });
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
