/** A failure whose message says all that the user needs, so it is shown without a stack trace. */
export class Failure extends Error {
  override readonly name = "Failure";
}

/** Runs a script's work and exits with the code that it returns, or with 1 after a `Failure`. */
export async function exitWith(work: () => Promise<number>): Promise<never> {
  try {
    Deno.exit(await work());
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    Deno.exit(1);
  }
}
