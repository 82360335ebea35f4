import { KolkError } from "../protocol/errors.ts";
import type { ToolSpec } from "../protocol/messages.ts";
import { bareName, resolveToolName } from "./calls/tool_aliases.ts";
import type { Tool } from "./tool.ts";

/** Tools that come and go while a session runs. */
export interface ToolSource {
  all(): readonly Tool[];
  /** Returns a placeholder for a tool that may belong to a server that is not ready yet. */
  placeholderFor(name: string): Tool | undefined;
}

/** Holds a session's tools. Offered tools are sent with every request, and deferred ones are reached through `use`. */
export class Toolbox {
  extras: ToolSource | undefined;
  /** The tools that only some modes offer. */
  modeTools: () => Tool[] = () => [];
  #offered: Tool[] = [];
  #deferred: Tool[] = [];

  offer(...tools: Tool[]): void {
    this.#offered.push(...tools);
  }

  defer(...tools: Tool[]): void {
    this.#deferred.push(...tools);
  }

  keepOnly(isWanted: (name: string) => boolean): void {
    this.#offered = this.#offered.filter(({ name }) => isWanted(name));
    this.#deferred = this.#deferred.filter(({ name }) => isWanted(name));
  }

  get deferred(): readonly Tool[] {
    return this.#deferred;
  }

  /** The tools that `use` searches. */
  get searchable(): Tool[] {
    return [...this.#deferred, ...this.extras?.all() ?? []];
  }

  get builtinNames(): string[] {
    return [...this.#offered, ...this.modeTools(), ...this.#deferred].map(({ name }) => name);
  }

  /** Finds the tool that a model means by this name, which may be an alias. */
  resolve(name: string): Tool | undefined {
    const all = [...this.#offered, ...this.modeTools(), ...this.searchable];
    const found = resolveToolName(name, all.map(({ name }) => name));
    return all.find(({ name }) => name === found) ?? this.extras?.placeholderFor(bareName(name));
  }

  find(name: string): Tool | undefined {
    const tool = this.resolve(name);
    return tool?.name === name ? tool : undefined;
  }

  unknownToolError(name: string): KolkError {
    const others = this.extras?.all().length ? " Find the others with use and a query." : "";
    return new KolkError(`There is no tool ${name}. Use one of: ${this.builtinNames.join(", ")}.${others}`);
  }

  offeredSpecs(): ToolSpec[] {
    return [...this.#offered, ...this.modeTools()].map((tool) => tool.spec());
  }

  /** All the built-in tools, described in full. */
  fullSpecs(): ToolSpec[] {
    return [...this.#offered, ...this.modeTools(), ...this.#deferred].map((tool) => {
      const spec = tool.spec();
      return tool.details ? { ...spec, description: `${spec.description} ${tool.details}` } : spec;
    });
  }
}

/** Formats a tool's arguments in one line, such as `read{path, offset?, limit?}`. */
export function signature({ name, parameters }: ToolSpec): string {
  const required = Array.isArray(parameters.required) ? parameters.required : [];
  const names = Object.keys(parameters.properties ?? {}).map((key) => required.includes(key) ? key : `${key}?`);
  return `${name}{${names.join(", ")}}`;
}
