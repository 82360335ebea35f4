import type { Dialog } from "./dialog.ts";

/** An approval or a question that the session waits on. */
export interface OpenQuestion {
  id: string;
  dialog: Dialog;
  /** Ends it for someone who has answered in words. True if the words have gone with that. */
  brushOff(words: string): boolean;
}

/** A turn and a slash command can both be asking. One is shown at a time, and the others wait behind it. */
export class OpenQuestions {
  #all: OpenQuestion[] = [];

  /** `onShown` is called whenever another one takes the front. */
  constructor(private readonly onShown: () => void) {}

  /** The newest, except that nothing takes the keys from a secret that is being typed. */
  get shown(): OpenQuestion | undefined {
    return this.#all.find(({ dialog }) => dialog.takesAtOnce) ?? this.#all.at(-1);
  }

  add(question: OpenQuestion): void {
    this.#set([...this.#all, question]);
  }

  remove(id: string): void {
    this.#set(this.#all.filter((question) => question.id !== id));
  }

  #set(all: OpenQuestion[]): void {
    const before = this.shown;
    this.#all = all;
    if (this.shown && this.shown !== before) this.onShown();
  }
}
