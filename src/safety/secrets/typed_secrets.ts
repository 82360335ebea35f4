import { looksRandom } from "./heuristics.ts";
import { KnownValues } from "./known_values.ts";
import { applyMasks, firstMask, type Span } from "./masks.ts";

const LABEL = "TYPED_SECRET_";
const TYPED_MASK = /\[(TYPED_SECRET_\d+) hidden\]/g;
/** Only such a value is masked outside the prompt too. A plain word may be all over the source. */
const UNUSUAL = /^(?=.*[a-z])(?=.*\d).{8}/i;

/** Tracks the secrets in the user's prompts. Each gets its own mask, so the model can use it without seeing it. */
export class TypedSecrets {
  readonly #values = new Map<string, string>();
  readonly #known = new KnownValues();

  mask(text: string, spans: readonly Span[]): string {
    const labelled = spans.filter(({ start, end }) => !firstMask(text.slice(start, end)))
      .map((span) => ({ ...span, label: this.#labelOf(text.slice(span.start, span.end)) }));
    return applyMasks(text, labelled);
  }

  find(text: string): Span[] {
    return this.#known.find(text);
  }

  /** Replaces masks with their values. */
  fillIn(text: string): string {
    return text.replace(TYPED_MASK, (mask, label: string) => this.#values.get(label) ?? mask);
  }

  /** Returns the secrets that a command names, as variables, so that no value becomes part of the command's text. */
  variablesFor(command: string): Record<string, string> {
    const names = command.match(new RegExp(`${LABEL}\\d+`, "g")) ?? [];
    return Object.fromEntries(names.flatMap((name) => {
      const value = this.#values.get(name);
      return value === undefined ? [] : [[name, value]];
    }));
  }

  #labelOf(value: string): string {
    for (const [label, known] of this.#values) if (known === value) return label;
    let label: string;
    // The label is random, so that a mask from before a resume does not refer to a newer value.
    do label = LABEL + Math.floor(Math.random() * (10_000 + this.#values.size * 10)); while (this.#values.has(label));
    this.#values.set(label, value);
    if (looksRandom(value) || UNUSUAL.test(value)) this.#known.add({ value, label, isWord: !looksRandom(value) });
    return label;
  }
}

/** Tells the model how to use the masks in a prompt. kolk cannot fill them in when a vendor's CLI writes the files. */
export function maskInstructions(prompt: string, isVendor: boolean): string | undefined {
  const [[mask, label] = []] = prompt.matchAll(TYPED_MASK);
  if (!mask) return undefined;
  const use = isVendor
    ? "Never write it into a file or a command. Tell the user where to put the value."
    : `Write it into a file exactly so, and kolk fills in the value. In a command, use "$${label}".`;
  return `${mask} stands for a secret that the user gave. ${use}`;
}
