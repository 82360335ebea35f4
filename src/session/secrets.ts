import type { Environment } from "../platform/environment.ts";
import { absolutePath, basename } from "../platform/paths.ts";
import type { Message, ToolCall } from "../protocol/messages.ts";
import type { PolicyPaths } from "../safety/policy.ts";
import { findSecrets, type Scrub, scrubberFor } from "../safety/scrubber.ts";
import { findOldValues, randomParts, valuesIn } from "../safety/secrets/file_values.ts";
import type { KeyHandle } from "../safety/secrets/key_handle.ts";
import type { Span } from "../safety/secrets/masks.ts";
import { isSecretFile } from "../safety/secrets/secret_files.ts";
import { TypedSecrets } from "../safety/secrets/typed_secrets.ts";
import type { CallSecrets } from "../tools/pipeline/pipeline.ts";
import { type SecretFile, SecretFiles } from "./secret_files.ts";

type Call = Pick<ToolCall, "name" | "args">;

const WRITES_FILE = /(?<![\d&])>(?!&| ?\/dev\/)|\bsed -i|\btee /;
const OLD_VERSION = /^git (?:show|cat-file -p) \S*:(\S+)(?: 2>\S+)?(?: *\| *(?:head|tail|grep|sort|cat)\b[^;&|]*)*$/;
const RUNS_GIT = /\bgit\b/;
const CHANGES_FOLDER = /\b(?:cd|pushd) +(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))/g;

/** Collects the secrets that a session and its subagents know of, and provides the scrubber that masks them. */
export class SessionSecrets implements CallSecrets {
  readonly scrub: Scrub;
  readonly files: SecretFiles;
  readonly typed = new TypedSecrets();
  readonly #keys: KeyHandle[] = [];
  /** Literals that the model wrote. Masking them would hide nothing from it. */
  readonly #own = new Set<string>();

  constructor(private readonly env: Environment, private readonly places: Pick<PolicyPaths, "root" | "cwd" | "home">) {
    this.files = new SecretFiles(places);
    this.scrub = this.#scrubberWith([]);
  }

  conceal(key: KeyHandle): void {
    if (!this.#keys.some((known) => known.equals(key))) this.#keys.push(key);
  }

  /** Masks what the user typed, in a way that `typed` can reverse. */
  maskTyped(text: string): string {
    // A pasted log may have the values of any package's files.
    if (text.includes("\n")) this.files.finishSearch();
    return this.scrub(this.typed.mask(text, this.#find(text, [])));
  }

  variablesFor({ args: { command } }: Call): Record<string, string> {
    return typeof command === "string" ? this.typed.variablesFor(command) : {};
  }

  beforeCall(call: Call, cwd: string): Scrub {
    this.files.finishSearch();
    const { command } = call.args;
    const words = typeof command === "string" ? command.split(/[\s"'`=<>|;&()*:]+/).filter(isSecretFile) : [];
    const folders = [cwd];
    for (const [, ...spellings] of words.length ? String(command).matchAll(CHANGES_FOLDER) : []) {
      folders.push(absolutePath(spellings.join(""), { cwd: folders.at(-1) ?? cwd, home: this.places.home }));
    }
    const named = words.flatMap((word) => [
      ...folders.flatMap((folder) => this.#fileAt(word, folder) ?? []),
      ...this.files.named(basename(word)),
    ]);
    this.files.refresh(0);
    // A lucky guess does not uncover a secret.
    for (const value of this.#literalsIn(call, cwd)) if (!this.#isKnown(value)) this.#own.add(value);
    const old = OLD_VERSION.exec(String(command))?.[1];
    if (old) return (text) => this.scrub(text, old);
    if (!RUNS_GIT.test(String(command))) return named.length ? this.#scrubberWith(named) : this.scrub;
    const isSecretName = (name: string): boolean => words.length > 0 || this.files.names.has(name);
    return this.#scrubberWith(named, (text) => findOldValues(text, isSecretName));
  }

  afterCall(changed: readonly string[]): void {
    for (const path of changed) this.files.at(path);
    this.files.refresh(0);
  }

  /** Records the literals that the model wrote before the session was resumed. */
  resume(messages: readonly Message[]): void {
    for (const call of messages.flatMap((message) => message.role === "assistant" ? message.calls : [])) {
      for (const value of this.#literalsIn(call, this.places.cwd)) this.#own.add(value);
    }
  }

  #scrubberWith(named: readonly SecretFile[], findMore?: (text: string) => Span[]): Scrub {
    return scrubberFor(this.env, this.#keys, (text, path) => this.#find(text, named, path, findMore?.(text)));
  }

  #find(text: string, named: readonly SecretFile[], path?: string, more: readonly Span[] = []): Span[] {
    this.files.refresh();
    const file = path === undefined ? undefined : this.#fileAt(path, this.places.cwd);
    const found = [
      ...more,
      ...this.typed.find(text),
      ...findSecrets(text, file?.format),
      ...this.files.values.find(text),
      ...[file, ...named].flatMap((one) => one?.lines?.find(text) ?? []),
    ];
    if (!this.#own.size) return found;
    const own = found.filter(({ start, end }) => this.#own.has(text.slice(start, end)));
    const ownEnds = new Map(own.map(({ start, end }) => [start, end]));
    return found.filter(({ start, end }) => ownEnds.get(start) !== end);
  }

  #fileAt(path: string, cwd: string): SecretFile | undefined {
    return this.files.at(absolutePath(path, { cwd, home: this.places.home }));
  }

  #isKnown(value: string): boolean {
    return this.files.values.find(value).length > 0 || this.typed.find(value).length > 0;
  }

  /** What would be masked of the text that a call puts into a file. */
  #literalsIn({ name, args: { path, content, command, new: replacement } }: Call, cwd: string): string[] {
    const isCommand = name === "bash" && WRITES_FILE.test(String(command));
    const text = isCommand ? command : name === "write" ? content : name === "edit" ? replacement : undefined;
    if (typeof text !== "string") return [];
    const format = typeof path === "string" && !path.includes("\0") ? this.#fileAt(path, cwd)?.format : undefined;
    const lines = isCommand ? text.replace(/["']|\\n| >/g, "\n").replace(/^echo /gm, "") : "";
    const values = [
      ...findSecrets(text, format).map(({ start, end }) => text.slice(start, end)),
      ...valuesIn(lines, "env").filter(({ from, start }) => from < start).map(({ start, end }) =>
        lines.slice(start, end)
      ),
    ];
    return values.flatMap((value) => [value, ...randomParts(value)]);
  }
}
