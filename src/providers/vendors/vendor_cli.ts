import { type Environment, without } from "../../platform/environment.ts";
import type { PipedGroup } from "../../platform/process_groups.ts";
import { KolkError } from "../../protocol/errors.ts";
import { within } from "../../util/time.ts";
import type { ProviderDeps } from "../provider.ts";
import { JsonLinesProcess } from "./json_lines_process.ts";

const QUERY_TIMEOUT_MS = 20_000;

/** Starts an installed vendor CLI with a filtered environment. */
export class VendorCli {
  /** The working directory outside turns, where no project's settings apply. */
  readonly neutralFolder: string;

  constructor(
    readonly name: string,
    readonly path: string,
    /** The environment variables to remove. */
    readonly without: readonly string[],
    private readonly deps: Pick<ProviderDeps, "env" | "start" | "paths">,
  ) {
    this.neutralFolder = deps.paths.kolkHome;
  }

  async start(args: readonly string[], cwd: string, added: Environment = {}): Promise<JsonLinesProcess> {
    return new JsonLinesProcess(this.name, await this.#spawn(args, cwd, added));
  }

  async run(args: readonly string[], signal: AbortSignal): Promise<{ code: number; stdout: string; stderr: string }> {
    signal.throwIfAborted();
    const group = await this.#spawn(args, this.neutralFolder, {});
    try {
      group.input.close().catch(() => {});
      const all = Promise.all([group.exited, new Response(group.output).text(), new Response(group.errors).text()]);
      const [code, stdout, stderr] = await this.withTimeout(args.join(" "), all, signal);
      return { code, stdout, stderr };
    } finally {
      await group.end();
    }
  }

  async withTimeout<T extends object>(question: string, answer: Promise<T>, signal: AbortSignal): Promise<T> {
    const given = await within(QUERY_TIMEOUT_MS, answer, signal);
    if (given) return given;
    throw new KolkError(
      `${this.name} did not answer '${question}' in ${QUERY_TIMEOUT_MS / 1000} s. Check that it runs on its own.`,
    );
  }

  #spawn(args: readonly string[], cwd: string, added: Environment): Promise<PipedGroup> {
    const env = { ...without(this.deps.env, this.without), PWD: cwd, ...added };
    return this.deps.start([this.path, ...args], { cwd, env });
  }
}
