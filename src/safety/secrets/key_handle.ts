import { MIN_KNOWN_LENGTH } from "./known_values.ts";
import { maskFor } from "./masks.ts";

/** Wraps one of kolk's API keys so that printing, copying or serialising it reveals only its name. */
export class KeyHandle {
  readonly #value: string;

  constructor(readonly name: string, value: string) {
    this.#value = value;
  }

  /** Call this only to set a request header. */
  reveal(): string {
    return this.#value;
  }

  /** A server's response may quote the key, so mask it before the text is truncated or put in an error. */
  maskIn(text: string): string {
    return this.#value.length < MIN_KNOWN_LENGTH ? text : text.replaceAll(this.#value, this.toString());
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
