import { abortable, sleep } from "../util/time.ts";
import { isControl, type Key } from "./key_decoder.ts";
import type { Keyboard } from "./keyboard.ts";
import type { Footer } from "./terminal.ts";

/** Counted in steps, so that time in which no key could be read is not taken for quiet. */
const QUIET_STEPS = 5;
const STEP_MS = 100;

export interface Widget extends Footer {
  press(key: Key): void;
}

/**
 * Shows a widget once the keyboard has been quiet for a moment. Keys before that were meant for something else,
 * and are passed on. Undefined on Ctrl+C, or when `signal` aborts.
 */
export async function runDialog<T>(
  keyboard: Keyboard,
  build: (answer: (value: T) => void) => Widget,
  signal?: AbortSignal,
  quietSteps = QUIET_STEPS,
): Promise<T | undefined> {
  const { terminal } = keyboard;
  const interrupt = new AbortController();
  const ended = signal ? AbortSignal.any([signal, interrupt.signal]) : interrupt.signal;
  let widget: Widget | undefined;
  let quiet = 0;
  const stopListening = keyboard.listen((key, passOn) => {
    if (isControl(key, "c")) interrupt.abort();
    else if (widget) return widget.press(key);
    quiet = 0;
    passOn();
  });
  try {
    while (quiet++ < quietSteps) await sleep(STEP_MS, ended);
    const { promise, resolve } = Promise.withResolvers<T>();
    terminal.endLine();
    terminal.setFooter(widget = build(resolve));
    return await abortable(promise, ended);
  } catch (error) {
    if (!ended.aborted) throw error;
    return undefined;
  } finally {
    terminal.setFooter(undefined);
    stopListening();
  }
}
