import { KolkError } from "../../protocol/errors.ts";
import type { Snapshot } from "../../store/snapshots/scanner.ts";
import { CallRefused } from "../../tools/pipeline/permission_gate.ts";
import type { TrackingContext } from "../../tools/pipeline/pipeline.ts";
import { formatSize, listed } from "../../util/text.ts";

/** Why a call could not be undone. */
export interface Obstacle {
  /** Completes a sentence after "because". */
  cause: string;
  /** The setting with which kolk stops asking. */
  remedy: string;
}

const ANSWERS = { once: "Run it anyway", session: "Run it, and do not ask again in this session", no: "Do not run it" };
export const TURN_OFF = 'set "undo" to false';

export function obstacleOf(unsaved: Snapshot["unsaved"]): Obstacle | undefined {
  if (!unsaved.length) return undefined;
  const described = unsaved.map(({ path, entry: { state, size } }) =>
    `${path} (${
      state === "too large"
        ? `too large, at ${formatSize(size)}`
        : path.includes("\ufffd")
        ? "its name is not UTF-8"
        : state
    })`
  );
  return { cause: `kolk cannot save ${listed(described)}`, remedy: 'list those paths in "undo.exclude"' };
}

/** Asks the user before running a call that could not be undone. */
export class NoSnapshotConsent {
  readonly #accepted = new Set<string>();

  /** Throws unless the call may run. */
  async require(
    subject: string,
    { cause, remedy }: Obstacle,
    { user, signal, emit }: TrackingContext,
  ): Promise<void> {
    if (this.#accepted.has(cause)) return;
    const problem = `${subject} could not be undone because ${cause}.`;
    if (!user) {
      emit("warning", { message: `${problem} It was not run. To run it anyway, ${remedy} in the settings.` });
      throw new CallRefused(
        "needs_approval",
        `It was not run. ${problem}\n\nDo not try it another way; tell the user.`,
      );
    }
    const question = `${problem} To stop being asked, ${remedy} in the settings.`;
    const answer = await user.choose(question, Object.values(ANSWERS), signal);
    if (answer === ANSWERS.session) this.#accepted.add(cause);
    else if (answer !== ANSWERS.once) throw new KolkError(`The user declined to run it. ${problem}`);
  }
}
