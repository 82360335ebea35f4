// What a read-only turn adds to its prompt. It goes into the latest message, so that the start of the prompt stays cached.

export const READ_ONLY_INSTRUCTIONS = {
  plan: "For this message, only read and change nothing. Answer with a short numbered plan that names the files.",
  report: "Only read, and change nothing.",
};

/** The instruction holds for one turn, so a summary must not repeat it as the user's wish. */
export function withoutReadOnlyInstruction(prompt: string): string {
  const ending = Object.values(READ_ONLY_INSTRUCTIONS).find((text) => prompt.endsWith(`\n\n${text}`));
  return ending ? prompt.slice(0, -ending.length).trimEnd() : prompt;
}
