import type { ToolSpec } from "../protocol/messages.ts";
import type { Tool } from "./tool.ts";

/** A session's tools. Only the offered ones cost room in every request; the rare ones are named and reached by `use`. */
export class Toolbox {
  readonly #offered: Tool[] = [];
  readonly #rare: Tool[] = [];

  offer(...tools: Tool[]): void {
    this.#offered.push(...tools);
  }

  keepInReach(...tools: Tool[]): void {
    this.#rare.push(...tools);
  }

  get rare(): readonly Tool[] {
    return this.#rare;
  }

  get names(): string[] {
    return [...this.#offered, ...this.#rare].map(({ name }) => name);
  }

  find(name: string): Tool | undefined {
    return [...this.#offered, ...this.#rare].find((tool) => tool.name === name);
  }

  offeredSpecs(): ToolSpec[] {
    return this.#offered.map((tool) => tool.spec());
  }
}

/** A tool's arguments in one line, such as `read{path, offset?, limit?}`. */
export function signature({ name, parameters }: ToolSpec): string {
  const required = Array.isArray(parameters.required) ? parameters.required : [];
  const names = Object.keys(parameters.properties ?? {}).map((key) => required.includes(key) ? key : `${key}?`);
  return `${name}{${names.join(", ")}}`;
}
