// Follows calls from a failing test into the source. Names are matched without types, so each step is a weighted guess.
import { ancestorsOf, type Definition, type Reference } from "../../../code/definitions.ts";
import type { ProjectCode } from "../project_code.ts";
import { type FailedTest, isTestCode } from "./failed_tests.ts";
import { ImportGraph } from "./import_graph.ts";

export interface Step {
  path: string;
  definition: Definition;
  /** The confidence, from 0 to 1. */
  weight: number;
  /** The source definition that leads here. Undefined if the test itself does. */
  via: Definition | undefined;
}

type Target = Pick<Step, "path" | "definition">;

const CALL = 0.7;
const TEST_HELPER = 0.9;
/** The names on and just above a test's failing line weigh most. */
const FAR_LINE = 0.45;
const LINE_DECAY = 0.8;
const SPECIAL_METHOD = 0.3;
const MIN_WEIGHT = 0.04;
const MAX_STEPS = 250;
const CONSTRUCTOR = /^(?:__init__|__new__|__post_init__|__construct|constructor|initialize|new)$/;
const SET_UP = /^(?:set_?up|before)/i;

/** Returns the source definitions that these tests lead to, through aliases, imports, re-exports and calls. */
export async function reachableFrom(project: ProjectCode, tests: readonly FailedTest[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const [path, own] of [...Map.groupBy(tests, (test) => test.path)].slice(0, 3)) {
    const graph = await ImportGraph.around(project, path);
    steps.push(...await new CallGraphWalker(project, graph, await graph.reach(path)).walk(own));
  }
  return steps.filter(({ path, definition }) => !isTestCode(path, definition));
}

/** Walks the call graph best first, starting from the failing tests. */
class CallGraphWalker {
  readonly #open = new Map<Definition, Step>();
  readonly #done = new Map<Definition, Step>();
  readonly #named = new Map<string, Promise<Target[]>>();

  constructor(
    private readonly project: ProjectCode,
    private readonly graph: ImportGraph,
    private readonly reach: ReadonlyMap<string, number>,
  ) {}

  async walk(tests: readonly FailedTest[]): Promise<Step[]> {
    for (const test of tests) await this.#start(test);
    while (this.#open.size && this.#done.size < MAX_STEPS) {
      this.project.signal.throwIfAborted();
      const step = [...this.#open.values()].reduce((best, one) => one.weight > best.weight ? one : best);
      this.#open.delete(step.definition);
      this.#done.set(step.definition, step);
      await this.#expand(step);
    }
    return [...this.#done.values()];
  }

  async #start({ path, definition, lines: [first, last], line: failed }: FailedTest): Promise<void> {
    for (const { name, line } of await this.project.references(path)) {
      if (line < first || line > last) continue;
      const weight = failed
        ? Math.max(FAR_LINE, LINE_DECAY ** (line > failed ? 2 * (line - failed) : failed - line))
        : 1;
      await this.#follow(path, name, weight, undefined);
    }
    for (const setUp of definition ? ancestorsOf(definition).flatMap(({ children }) => children) : []) {
      if (SET_UP.test(setUp.name)) this.#offer({ path, definition: setUp, weight: FAR_LINE, via: undefined });
    }
  }

  async #expand({ path, definition, weight, via: earlier }: Step): Promise<void> {
    const isHelper = isTestCode(path, definition);
    const via = isHelper ? earlier : definition;
    const isContainer = definition.kind === "class" || definition.kind === "module";
    const members = isContainer ? definition.children : [];
    // Constructors and operators are called without being named.
    for (const member of members.filter(({ kind }) => kind === "function")) {
      const isConstructor = CONSTRUCTOR.test(member.name) || member.name === definition.name;
      const share = isConstructor ? CALL : /^__\w+__$|^operator/.test(member.name) ? SPECIAL_METHOD : 0;
      this.#offer({ path, definition: member, weight: weight * share, via: earlier });
    }
    const isOwn = ({ start }: Reference): boolean =>
      start >= definition.start && start < definition.end && !members.some((m) => start >= m.start && start < m.end);
    const names = new Set((await this.project.references(path)).filter(isOwn).map(({ name }) => name));
    const share = isHelper || (definition.kind === "variable" && names.size <= 3) ? TEST_HELPER : CALL;
    for (const name of names) await this.#follow(path, name, weight * share, via);
  }

  async #follow(from: string, name: string, weight: number, via: Definition | undefined): Promise<void> {
    if (weight < MIN_WEIGHT) return;
    const imported = await this.#imported(from, name, 0);
    const targets = imported ?? await this.#named.getOrInsertComputed(name, () => this.#definitionsOf(name));
    const closeness = ({ path }: Target): number => imported || path === from ? 1 : 0.9 * (this.reach.get(path) ?? 0);
    const usable = targets.filter(({ path, definition }) =>
      (definition.parent?.kind !== "function" || path === from || !definition.parent.parent) &&
      // Source code does not call the tests' helpers.
      (!via || !isTestCode(path, definition))
    );
    const rivals = usable.reduce((sum, target) => sum + closeness(target) ** 2, 0);
    for (const target of usable) {
      this.#offer({ ...target, weight: weight * closeness(target) / Math.sqrt(Math.max(1, rivals)), via });
    }
  }

  #offer(step: Step): void {
    const known = this.#open.get(step.definition)?.weight ?? MIN_WEIGHT;
    if (step.weight > known && !this.#done.has(step.definition)) this.#open.set(step.definition, step);
  }

  async #definitionsOf(name: string): Promise<Target[]> {
    const paths = [...this.reach.keys()].filter((path) => this.project.text(path)?.includes(name));
    return (await Promise.all(paths.map((path) => this.#definedIn(path, name)))).flat();
  }

  async #definedIn(path: string, ...names: string[]): Promise<Target[]> {
    const definitions = (await this.project.outline(path))?.definitions ?? [];
    return definitions.filter(({ name }) => names.includes(name)).map((definition) => ({ path, definition }));
  }

  /** Resolves an imported name. Returns undefined if it is not imported, or is not defined in the project. */
  async #imported(from: string, local: string, hops: number): Promise<Target[] | undefined> {
    for (const { module, bindings } of (await this.project.outline(from))?.imports ?? []) {
      const name = bindings.find((binding) => binding.local === local)?.name;
      if (!name) continue;
      const found: Target[] = [];
      for (const path of this.graph.resolve(from, module)) {
        const isWhole = name === "*" || name === "default";
        const names = isWhole ? [this.#defaultExportOf(path) ?? local, "default", "module.exports"] : [name];
        const own = (await this.#definedIn(path, ...names)).filter(({ definition }) => isWhole || !definition.parent);
        found.push(...own.length || hops > 3 ? own : await this.#imported(path, names[0]!, hops + 1) ?? []);
      }
      if (found.length) return found;
      if (name !== local) return await this.#definitionsOf(name);
    }
    return undefined;
  }

  #defaultExportOf(path: string): string | undefined {
    const exported =
      /\b(?:module\.exports\s*=|export default)\s*(?:exports\s*=\s*)?(?:(?:async|function|class)\s+)*([\w$]+)/;
    return exported.exec(this.project.text(path) ?? "")?.[1];
  }
}
