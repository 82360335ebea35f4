import { formatSize, plural, printable } from "../util/text.ts";
import { prepareUninstall, type Uninstallation } from "../session/uninstall.ts";
import { EXIT } from "./exit_codes.ts";
import { type Launch, workingDirectory } from "./open.ts";

const LONGEST_ANSWER = 200;
const MAX_STRANGERS = 12;
const NEWLINE = 10;

const WHAT_REMAINS: Partial<Record<Uninstallation["installation"]["kind"], string>> = {
  npm: "npm manages the program itself. To remove it, run: npm uninstall -g kolk",
  checkout: "This kolk runs from a checkout, which stays, and so does its Deno.",
};

/** `kolk uninstall`: lists, asks once, and deletes. */
export async function uninstall({ invocation: { keepData }, env, terminal }: Launch): Promise<number> {
  const plan = await prepareUninstall({ env, cwd: workingDirectory(), keepData });
  const say = (...lines: (string | undefined)[]): void => terminal.answer(`${lines.filter(Boolean).join("\n")}\n`);
  const remains = WHAT_REMAINS[plan.installation.kind];
  for (const section of describe(plan)) say(`${section}\n`);
  if (!plan.toDelete.length && !plan.keychainItems.length) {
    say("There is nothing to delete.", remains);
    return EXIT.ok;
  }

  const size = formatSize(plan.toDelete.reduce((sum, { bytes }) => sum + bytes, 0));
  if (plan.toDelete.some(({ role }) => role === "data")) say("To spare keys, settings and sessions, add --keep-data.");
  terminal.answer(`Delete ${plural(plan.toDelete.length, "path")} (${size}) for good? [y/N] `);
  await terminal.flush();
  const answer = await readLine();
  // A terminal has shown the end of the line that was typed.
  if (!Deno.stdin.isTerminal() || !answer.endsWith("\n")) terminal.answer("\n");
  if (!/^y(es)?$/i.test(answer.trim())) {
    say("Nothing was deleted.");
    return EXIT.failed;
  }

  const failures = await plan.execute();
  for (const failure of failures) terminal.note(`kolk: ${failure}`, "red");
  if (failures.length) say("The rest is deleted, but the program is still there. Mend that, and run it again.");
  else say(remains ? "Deleted." : "kolk is uninstalled.", remains);
  return failures.length ? EXIT.failed : EXIT.ok;
}

function describe({ toDelete: doomed, kept, foreign: strangers, keychainItems }: Uninstallation): string[] {
  const rowsOf = (belongings: Uninstallation["toDelete"]): string[][] =>
    belongings.map(({ path, description: holds, bytes }) => [formatSize(bytes), path, holds]);
  const others = strangers.slice(0, MAX_STRANGERS).map(({ path, why }) => ["", path, why]);
  if (strangers.length > others.length) others.push(["", `and ${strangers.length - others.length} more`]);
  const items = keychainItems.map((account) => ["", `keychain item ${account}`, "one of your keys"]);
  const sections = { "To be deleted:": [...rowsOf(doomed), ...items], "Kept:": rowsOf(kept), "Left alone:": others };
  const width = Math.max(...Object.values(sections).flat().map(([, path = ""]) => path.length));
  return Object.entries(sections).filter(([, rows]) => rows.length).map(([title, rows]) => {
    const lines = rows.map(([size = "", path = "", about = ""]) =>
      printable(`${size.padStart(11)}  ${path.padEnd(width)}  ${about}`.trimEnd()).replaceAll("\n", "\\n")
    );
    return [title, ...lines].join("\n");
  });
}

/** Byte by byte, so that the rest of a piped script stays for its shell. An input that fails is an empty one. */
async function readLine(): Promise<string> {
  const bytes: number[] = [];
  const byte = new Uint8Array(1);
  while (bytes.at(-1) !== NEWLINE && await Deno.stdin.read(byte).catch(() => null)) {
    if (bytes.push(...byte) > LONGEST_ANSWER) return "";
  }
  return new TextDecoder().decode(Uint8Array.from(bytes));
}
