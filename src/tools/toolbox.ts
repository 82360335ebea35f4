import { KolkError } from "../protocol/errors.ts";
import type { ToolSpec } from "../protocol/messages.ts";
import { bareName, toolNamed } from "./calls/names.ts";
import type { Tool } from "./tool.ts";

/** Tools that come and go while a session runs. */
export interface ToolSource {
  all(): readonly Tool[];
  /** For a name that only a server which is not ready could have. */
  standIn(name: string): Tool | undefined;
}

/** A session's tools. Only the offered ones cost room in every request; the rare ones are named and reached by `use`. */
export class Toolbox {
  extras: ToolSource | undefined;
  /** Those that are offered in some modes only. */
  modeTools: () => Tool[] = () => [];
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

  /** Those that `use` searches. */
  get searchable(): Tool[] {
    return [...this.#rare, ...this.extras?.all() ?? []];
  }

  get ownNames(): string[] {
    return [...this.#offered, ...this.modeTools(), ...this.#rare].map(({ name }) => name);
  }

  /** The tool that a model means by this name. */
  meant(name: string): Tool | undefined {
    const all = [...this.#offered, ...this.modeTools(), ...this.searchable];
    const found = toolNamed(name, all.map(({ name }) => name));
    return all.find(({ name }) => name === found) ?? this.extras?.standIn(bareName(name));
  }

  find(name: string): Tool | undefined {
    const tool = this.meant(name);
    return tool?.name === name ? tool : undefined;
  }

  /** What a model is told when it names no tool. */
  noSuchTool(name: string): KolkError {
    const others = this.extras?.all().length ? " Find the others with use and a query." : "";
    return new KolkError(`There is no tool ${name}. Use one of: ${this.ownNames.join(", ")}.${others}`);
  }

  offeredSpecs(): ToolSpec[] {
    return [...this.#offered, ...this.modeTools()].map((tool) => tool.spec());
  }
}

/** A tool's arguments in one line, such as `read{path, offset?, limit?}`. */
export function signature({ name, parameters }: ToolSpec): string {
  const required = Array.isArray(parameters.required) ? parameters.required : [];
  const names = Object.keys(parameters.properties ?? {}).map((key) => required.includes(key) ? key : `${key}?`);
  return `${name}{${names.join(", ")}}`;
}
