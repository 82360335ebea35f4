import { prepareUninstall, type Uninstallation } from "../session/uninstall.ts";
import { formatSize, plural, printable } from "../util/text.ts";
import { EXIT } from "./exit_codes.ts";
import { type Launch, workingDirectory } from "./launch.ts";

const MAX_ANSWER_BYTES = 200;
const MAX_FOREIGN = 12;
const NEWLINE = 10;

const WHAT_REMAINS: Partial<Record<Uninstallation["installation"]["kind"], string>> = {
  npm: "kolk was installed with npm. To remove it, run: npm uninstall -g kolk",
  checkout: "kolk is running from a checkout. The checkout and its Deno are not removed.",
};

/** `kolk uninstall`: lists, asks once, and deletes. */
export async function uninstall({ invocation: { keepData }, env, terminal }: Launch): Promise<number> {
  const plan = await prepareUninstall({ env, cwd: workingDirectory(), keepData });
  const say = (...lines: (string | undefined)[]): void => terminal.print(`${lines.filter(Boolean).join("\n")}\n`);
  const remains = WHAT_REMAINS[plan.installation.kind];
  for (const section of describe(plan)) say(`${section}\n`);
  if (!plan.toDelete.length && !plan.keychainItems.length) {
    say("Nothing to delete.", remains);
    return EXIT.ok;
  }

  const size = formatSize(plan.toDelete.reduce((sum, { bytes }) => sum + bytes, 0));
  if (plan.toDelete.some(({ role }) => role === "data")) say("To keep keys, settings and sessions, add --keep-data.");
  terminal.print(`Permanently delete ${plural(plan.toDelete.length, "path")} (${size})? [y/N] `);
  await terminal.flush();
  const answer = await readLine();
  // A terminal has already echoed the newline.
  if (!Deno.stdin.isTerminal() || !answer.endsWith("\n")) terminal.print("\n");
  if (!/^y(es)?$/i.test(answer.trim())) {
    say("Nothing was deleted.");
    return EXIT.failed;
  }

  const failures = await plan.execute();
  for (const failure of failures) terminal.note(`kolk: ${failure}`, "red");
  if (failures.length) {
    say("Everything else was deleted, but kolk is still installed. Fix the errors above and try again.");
  } else say(remains ? "Deleted." : "kolk is uninstalled.", remains);
  return failures.length ? EXIT.failed : EXIT.ok;
}

function describe({ toDelete, kept, foreign, keychainItems }: Uninstallation): string[] {
  const rowsOf = (items: Uninstallation["toDelete"]): string[][] =>
    items.map(({ path, description, bytes }) => [formatSize(bytes), path, description]);
  const others = foreign.slice(0, MAX_FOREIGN).map(({ path, why }) => ["", path, why]);
  if (foreign.length > others.length) others.push(["", `and ${foreign.length - others.length} more`]);
  const items = keychainItems.map((account) => ["", `keychain item ${account}`, "one of your keys"]);
  const sections = { "To be deleted:": [...rowsOf(toDelete), ...items], "Kept:": rowsOf(kept), "Left alone:": others };
  const width = Math.max(...Object.values(sections).flat().map(([, path = ""]) => path.length));
  return Object.entries(sections).filter(([, rows]) => rows.length).map(([title, rows]) => {
    const lines = rows.map(([size = "", path = "", about = ""]) =>
      printable(`${size.padStart(11)}  ${path.padEnd(width)}  ${about}`.trimEnd()).replaceAll("\n", "\\n")
    );
    return [title, ...lines].join("\n");
  });
}

/** Reads byte by byte, so that the rest of a piped script is left for its shell. A failed read counts as empty. */
async function readLine(): Promise<string> {
  const bytes: number[] = [];
  const byte = new Uint8Array(1);
  while (bytes.at(-1) !== NEWLINE && await Deno.stdin.read(byte).catch(() => null)) {
    if (bytes.push(...byte) > MAX_ANSWER_BYTES) return "";
  }
  return new TextDecoder().decode(Uint8Array.from(bytes));
}
