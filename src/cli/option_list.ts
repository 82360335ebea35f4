import process from "node:process";
import { PassThrough } from "node:stream";
import { isCancel, select } from "@clack/prompts";
import type { Widget } from "./run_dialog.ts";
import { isControl, isEnter } from "./key_decoder.ts";
import { printable } from "../util/text.ts";

/** A list to pick from with the arrow keys. Esc and Ctrl+D answer null. */
export function optionList(options: readonly string[], answer: (option: string | null) => void): Widget {
  const input = new PassThrough();
  const choices = options.map((value) => ({ value, label: printable(value) }));
  let shown: AbortController | undefined;
  let typing = false;
  return {
    draw() {
      const { signal } = shown = new AbortController();
      select({ input, output: process.stderr, message: "Choose, or Esc for none", options: choices, signal })
        .then((choice) => {
          if (signal.aborted) return;
          shown = undefined;
          answer(isCancel(choice) ? null : choice);
        });
    },
    // clack cannot take a list back, so it is left in the scrollback.
    erase: () => shown?.abort(),
    press(key) {
      if (key.name === "escape" || isControl(key, "d")) return answer(null);
      const moves = key.name === "up" || key.name === "down";
      // The Enter that ends a sentence picks nothing.
      if (moves || (isEnter(key) && !typing)) input.emit("keypress", undefined, { name: moves ? key.name : "return" });
      typing = !moves && !isEnter(key);
    },
  };
}
