// A pipeline has the exit code of its last command, so `pytest | tail` succeeds even if the tests fail.
import { PIPELINE_NOTE } from "../../protocol/event_text.ts";

/** 141 only means that a later command, such as `head`, stopped reading. */
const REPORT = `{ set -- "\${PIPESTATUS[@]}"; set +x; } 2>/dev/null; while [ $# -gt 1 ]; do ` +
  `case $1 in 0|141) ;; *) printf "\\n[${PIPELINE_NOTE} %s.]\\n" $1 >&2; break;; esac; shift; done`;

/** Has bash report an earlier failure in the command's last pipeline. The exit code stays as it is. */
export function reportingPipeline(command: string, shell: string): string {
  return /[^|]\|[^|]/.test(command) && /bash(?:\.exe)?$/.test(shell) ? `trap '${REPORT}' EXIT; ${command}` : command;
}
