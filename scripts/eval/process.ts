import { ProcessGroups } from "../../src/platform/process_groups.ts";
import { within } from "../../src/util/time.ts";

export interface Limited {
  /** Standard output and error together. */
  output: string;
  /** Undefined if the time ran out. */
  code: number | undefined;
  seconds: number;
}

interface Limits {
  cwd: string;
  env: Record<string, string>;
  limit: number;
  /** Ends the program early, once its output so far is enough. */
  until?: (output: string) => boolean;
}

const DRAIN_MS = 1000;

/** Runs a program for at most `limit` seconds. Its whole process group ends with it, also if we are killed. */
export async function runLimited(
  argv: string[],
  { limit, until, ...place }: Limits,
): Promise<Limited> {
  const groups = new ProcessGroups();
  try {
    const group = await groups.start(argv, place);
    const started = performance.now();
    let output = "";
    const drained = (async () => {
      for await (const text of group.output.pipeThrough(new TextDecoderStream())) {
        output += text;
        if (until?.(output)) await group.end();
      }
    })();
    const code = await within(limit * 1000, group.exited);
    const seconds = Math.round((performance.now() - started) / 100) / 10;
    await group.end();
    // A process that left the group could hold the pipe open for ever.
    await within(DRAIN_MS, drained);
    return { output, code, seconds };
  } finally {
    await groups.close();
  }
}
