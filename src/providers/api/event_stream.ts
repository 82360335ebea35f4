import { createParser } from "eventsource-parser";
import { parseJson } from "../../util/validate.ts";
import { classify, ProviderError } from "../errors.ts";

/** Splits a response into the data of its server-sent events. A server that does not stream sends one JSON object. */
export class EventStream {
  readonly #parser = createParser({
    onEvent: ({ event, data }) => event === "error" ? this.fail(data) : this.onData(data),
    // Some llama.cpp builds send errors in a nonstandard `error` field.
    onError: ({ field, value }) => field === "error" && this.fail(value),
  });
  /** Buffers the body while it may still be plain JSON. */
  #plainBody: string | undefined = "";

  constructor(private readonly server: string, private readonly onData: (data: string) => void) {}

  feed(piece: string): void {
    const unread = (this.#plainBody ?? "") + piece;
    if (this.#plainBody !== undefined && /^\s*</.test(unread)) {
      throw new ProviderError(
        "rejected",
        `${this.server} returned a web page instead of a model response. Check --base-url.`,
      );
    }
    this.#plainBody = this.#plainBody !== undefined && /^\s*(\{|$)/.test(unread) ? unread : undefined;
    if (this.#plainBody === undefined) this.#parser.feed(unread);
  }

  get empty(): boolean {
    return this.#plainBody?.trim() === "";
  }

  /** Passes on what is left. After a reply that `isComplete`, an unfinished event is ignored. */
  end(isComplete: boolean): void {
    if (this.#plainBody !== undefined) this.onData(this.#plainBody);
    else if (!isComplete) this.#parser.feed("\n\n");
  }

  fail(data = ""): never {
    throw classify({ server: this.server, body: parseJson(data) ?? data });
  }
}
