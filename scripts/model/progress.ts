import { formatSize } from "../../src/util/text.ts";
import type { Log } from "./context.ts";

export type Progress = (bytesDone: number) => void;

const WORTH_REPORTING_BYTES = 20e6;

/** Logs each tenth of a large download. Whole lines read as well in a CI log as on a terminal. */
export function progressOf(totalBytes: number, log: Log): Progress {
  let reported = 0;
  return (bytesDone) => {
    const tenths = Math.floor(10 * bytesDone / totalBytes);
    if (totalBytes < WORTH_REPORTING_BYTES || tenths <= reported) return;
    reported = tenths;
    log(`  ${10 * tenths}% of ${formatSize(totalBytes)}`);
  };
}
