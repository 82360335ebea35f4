import { SHORTEST_KNOWN } from "./known_values.ts";
import { maskFor } from "./masks.ts";

/** One of kolk's own keys. However it is printed, copied or serialised, only its name comes out. */
export class KeyHandle {
  readonly #value: string;

  constructor(readonly name: string, value: string) {
    this.#value = value;
  }

  /** Only for the code that sets a request's header. */
  reveal(): string {
    return this.#value;
  }

  /** For a server's answer, which may quote the key, before it is cut or put into an error. */
  maskIn(text: string): string {
    return this.#value.length < SHORTEST_KNOWN ? text : text.replaceAll(this.#value, this.toString());
  }

  equals(other: KeyHandle): boolean {
    return this.#value === other.#value;
  }

  toString(): string {
    return maskFor(this.name);
  }

  toJSON(): string {
    return this.toString();
  }
}
