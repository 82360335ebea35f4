import { forEachChild, parse } from "unbash";
import type * as Syntax from "unbash";
import { basename } from "../../platform/paths.ts";
import { hasWildcard, unescapeGlob } from "../glob.ts";
import type { PolicyPaths } from "../policy.ts";
import { applyToScope, outputOf } from "./builtins.ts";
import {
  type CommandLine,
  copyOf,
  DOWNLOADED,
  isKnown,
  type Scope,
  type Step,
  TooComplexError,
  UNKNOWN,
} from "./command_line.ts";
import { readFind } from "./find.ts";
import { isOneOf, parseOptions } from "./options.ts";
import { changeFolder } from "./resolve_path.ts";
import { expandHereDoc, expandValue, expandWord, type WordContext } from "./word_expansion.ts";
import { STANDARD_INPUT, unwrap, type Wrapped } from "./wrappers.ts";

const MAX_LENGTH = 256_000;
const MAX_DEPTH = 120;
/** Work is counted in characters of expanded text; each node and each step costs a fixed amount besides. */
const MAX_WORK = 2_000_000;
const NODE_WORK = 10;
const STEP_WORK = 100;

export const INTERPRETER = /^(?:python[\d.]*|node|perl|ruby|php)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

/** The context in which a node runs. */
interface Frame {
  scope: Scope;
  /** The text on standard input. */
  input: string;
  hasInput?: boolean;
  /** Whether the node runs unconditionally in a process of its own. */
  forked?: boolean;
}

/** Finds everything that a command line would run and open, as far as that is known without running it. */
export function parseCommandLine(command: string, places: PolicyPaths): CommandLine {
  const reader = new CommandLineParser(places);
  try {
    if (command.length > MAX_LENGTH) throw new TooComplexError("it is too long");
    if (command.includes("\0") || !isKnown(command)) throw new TooComplexError("it contains a non-text character");
    reader.visit(parse(command), { scope: { cwd: places.cwd, variables: new Map(), open: false }, input: UNKNOWN });
  } catch (error) {
    // The parser recurses, and overflows the stack on some input before its own limit holds.
    if (!(error instanceof TooComplexError || error instanceof RangeError)) throw error;
    reader.line.problem = error instanceof TooComplexError ? error.message : "it is nested too deeply";
  }
  return reader.line;
}

/** Walks the syntax tree in the shell's order of execution, entering every branch. */
class CommandLineParser {
  readonly line: CommandLine = { steps: [], redirections: [], hazards: new Set(), hidesCode: false };
  readonly #places: PolicyPaths;
  readonly #functions = new Map<string, Syntax.SyntaxNode>();
  readonly #runningBodies = new Set<Syntax.SyntaxNode | undefined>();
  /** The output behind the path of each `<(…)`. */
  readonly #pipes = new Map<string, string>();
  #depth = 0;
  #work = 0;

  constructor(places: PolicyPaths) {
    this.#places = places;
  }

  /** Returns what the node prints. */
  visit(node: Syntax.SyntaxNode, frame: Frame): string {
    return this.#nested(NODE_WORK, () => this.#visitByType(node, frame));
  }

  #visitByType(node: Syntax.SyntaxNode, frame: Frame): string {
    switch (node.type) {
      case "Script":
        this.line.problem ??= node.errors?.[0]?.message;
        return this.#visitChildren(node, frame);
      case "Statement":
        return this.visit(node.command, node.background ? { ...subshell(frame), forked: true } : frame);
      case "Pipeline":
        if (node.commands.length < 2) return this.#visitChildren(node, frame);
        return node.commands.reduce(
          (input, command, i) =>
            this.visit(command, { ...subshell(frame), input, hasInput: frame.hasInput || i > 0, forked: true }),
          frame.input,
        );
      case "Subshell":
      case "Coproc":
        return this.#visitChildren(node, subshell(frame));
      case "CommandExpansion":
      case "ArithmeticCommandExpansion":
      case "ProcessSubstitution":
        return this.#substitute(node, frame);
      case "Redirected":
        return this.visit(node.command, this.#redirect(node.redirects, frame));
      case "Command":
        return this.#visitCommand(node, frame);
      case "Function":
        this.#functions.set(node.name.value, node.body);
        // A function's folder and variables are unknown until it is called.
        this.#call(node.name.value, [UNKNOWN], {
          scope: { ...copyOf(frame.scope), cwd: UNKNOWN, open: true },
          input: UNKNOWN,
        });
        return "";
      case "For":
      case "Select":
        return this.#visitLoop(node, { ...frame, forked: false });
      case "If":
      case "While":
      case "Case":
        return this.#visitChildren(node, { ...frame, forked: false }) + UNKNOWN;
      default:
        if (evaluatesVariables(node)) this.#hideCode(frame.scope);
        return this.#visitChildren(node, frame);
    }
  }

  #visitChildren(node: Syntax.SyntaxNode, frame: Frame): string {
    let output = "";
    forEachChild(node, (child) => {
      output += this.visit(child, frame);
    });
    return output;
  }

  #substitute(
    node: Syntax.CommandExpansionPart | Syntax.ArithmeticCommandExpansion | Syntax.ProcessSubstitutionPart,
    frame: Frame,
  ): string {
    if (!node.script) throw new TooComplexError("it is nested too deeply");
    // The parser reads the text again at each level.
    this.#spend(node.end - node.pos);
    const output = this.visit(node.script, subshell(frame));
    if (node.type !== "ProcessSubstitution") return output.trimEnd();
    const path = `/dev/fd/${63 + this.#pipes.size}`;
    this.#pipes.set(path, output);
    return path;
  }

  #visitLoop({ name, wordlist, body }: Syntax.For | Syntax.Select, frame: Frame): string {
    const values = wordlist?.flatMap((word) => expandWord(word, this.#wordContext(frame))) ?? [];
    // A loop over PATH or its like changes what the commands in it mean.
    if (/^[A-Z_]{2}/.test(name.value) || name.value in this.#places.env) this.line.hidesCode = true;
    return [...new Set(values.length > 0 ? values : [UNKNOWN])].map((value) => {
      frame.scope.variables.set(name.value, [value]);
      return this.visit(body, frame);
    }).join("");
  }

  #visitCommand(node: Syntax.Command, frame: Frame): string {
    const context = this.#wordContext(frame);
    const assignments = node.prefix.filter((item) => item.type === "Assignment");
    const written = node.name ? [node.name, ...node.args] : [];
    const words = written.flatMap((word) =>
      word.type === "Word" ? expandWord(word, context) : this.#assign(word, frame)
    );
    const redirected = this.#redirect(node.redirects, frame);
    const { variables } = frame.scope;
    const before = assignments.map(({ name }) => ({ name, value: variables.get(name) }));
    const settings = assignments.map((assignment) => this.#assign(assignment, frame));
    const source = [...assignments, ...written].map(({ text }) => text).join(" ");
    if (source === "") return UNKNOWN;
    const output = this.#run(words, settings, redirected, source);
    // Variables set in front of a program apply only to that program.
    for (const { name, value } of words.length > 0 ? before : []) {
      if (value) variables.set(name, value);
      else variables.delete(name);
    }
    return output;
  }

  /** Returns the assignment as one word. */
  #assign({ name, value, append, index }: Syntax.Assignment, frame: Frame): string {
    const context = this.#wordContext(frame);
    let values = value.type === "Word"
      ? [expandValue(value, context)]
      : value.elements.flatMap((word) => expandWord(word, context));
    if (index) this.visit(index, frame);
    if (append || index) {
      const before = frame.scope.variables.get(name) ?? [UNKNOWN];
      values = value.type === "Word" && !index ? [before.join("") + values.join("")] : [...before, ...values];
    }
    frame.scope.variables.set(name, values);
    return `${name}=${values.join(" ")}`;
  }

  /** Notes the files that are opened, and returns the frame with its new input. */
  #redirect(redirects: readonly Syntax.Redirection[], frame: Frame): Frame {
    const context = this.#wordContext(frame);
    let { input } = frame;
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") {
        input = expandHereDoc(redirect, context);
      } else if (redirect.type === "HereString") {
        input = redirect.target ? unescapeGlob(expandValue(redirect.target, context)) : "";
      } else {
        const use = redirect.operator === "<" || redirect.operator === "<&" ? "read" : "write";
        for (const word of redirect.target ? expandWord(redirect.target, context) : []) {
          if (redirect.operator.endsWith("&") && /^(?:\d+-?|-)$/.test(word)) continue;
          if (use === "read") input = this.#pipes.get(word) ?? UNKNOWN;
          this.line.redirections.push({ use, word, cwd: frame.scope.cwd });
        }
      }
    }
    const hasInput = frame.hasInput || redirects.some(({ operator }) => operator.startsWith("<<"));
    return { ...frame, input, hasInput };
  }

  /** Records one program, follows what it starts, and returns what it prints. */
  #run(words: readonly string[], settings: readonly string[], frame: Frame, source?: string): string {
    const [path = "", ...args] = words;
    const { scope, input, hasInput } = frame;
    // macOS finds `RM` as readily as `rm`.
    const program = basename(unescapeGlob(path)).toLowerCase();
    const expanded = unescapeGlob([...settings, path.replaceAll(" ", "\\\\ "), ...args].join(" ")).trim();
    const step: Step = { program, args, spellings: source ? [source, expanded] : [expanded], cwd: scope.cwd, hasInput };
    this.line.steps.push(step);
    if (!isKnown(path)) this.line.hidesCode = true;
    if (hasWildcard(basename(path))) this.line.problem ??= "the name of a program is a glob";
    if (runsDownload(step, path, input)) this.line.hazards.add("runs download");

    return this.#nested(STEP_WORK + expanded.length + input.length / 10, () => {
      if (frame.forked && args.length === 0 && this.#runningBodies.has(this.#functions.get(path))) {
        this.line.hazards.add("fork bomb");
      }
      // The program of that name is followed too, because the function definition may never have run.
      const called = this.#call(path, args, frame);
      if (program === "find") {
        for (const words of readFind(args, scope.cwd, this.#places).commands) this.#run(words, [], subshell(frame));
      }
      const wrapped = unwrap(program, args, input);
      if (wrapped) {
        return this.#enter(
          wrapped,
          isOneOf(program, "eval source . command builtin") ? frame : subshell(frame),
          program,
        );
      }
      applyToScope(step, input, scope, this.#places);
      return called ?? (program === "" ? "" : outputOf(step, input, this.#places));
    });
  }

  #enter(wrapped: Wrapped, frame: Frame, program: string): string {
    const { scope } = frame;
    if (wrapped.kind === "command") {
      if (wrapped.folder) scope.cwd = changeFolder(scope.cwd, wrapped.folder);
      const start = wrapped.words.findIndex((word) => !ASSIGNMENT.test(word));
      if (start < 0) return UNKNOWN;
      const settings = wrapped.words.slice(0, start);
      for (const [, name = "", value = ""] of settings.map((word) => ASSIGNMENT.exec(word) ?? [])) {
        scope.variables.set(name, [value]);
      }
      return this.#run(wrapped.words.slice(start), settings, frame);
    }
    if (wrapped.kind === "script file") {
      const text = wrapped.path === STANDARD_INPUT ? frame.input : this.#pipes.get(wrapped.path);
      if (text !== undefined) {
        return this.#enter(
          { kind: "script", text, args: [program, ...wrapped.args] },
          { ...frame, input: UNKNOWN },
          program,
        );
      }
      scope.open = true;
      return UNKNOWN;
    }
    if (wrapped.text.includes(DOWNLOADED)) this.line.hazards.add("runs download");
    if (!isKnown(wrapped.text)) this.#hideCode(scope);
    // These run later, when more may have been set.
    if (isOneOf(program, "trap alias")) scope.open = true;
    if (wrapped.args) scope.variables.set("0", wrapped.args.slice(0, 1)).set("@", wrapped.args.slice(1));
    this.#spend(wrapped.text.length);
    return this.visit(parse(wrapped.text), frame);
  }

  /** Follows the function of that name, if there is one and it is not running already. */
  #call(name: string, args: readonly string[], frame: Frame): string | undefined {
    const body = this.#functions.get(name);
    if (!body || this.#runningBodies.has(body)) return undefined;
    const { variables } = frame.scope;
    const outerArgs = variables.get("@") ?? [UNKNOWN];
    this.#runningBodies.add(body);
    variables.set("@", args);
    const output = this.visit(body, { ...frame, forked: false });
    variables.set("@", outerArgs);
    this.#runningBodies.delete(body);
    return output;
  }

  #wordContext(frame: Frame): WordContext {
    return {
      scope: frame.scope,
      places: this.#places,
      spend: (characters) => this.#spend(characters),
      substitute: (node) => {
        const output = this.visit(node, frame);
        return node.type === "CommandExpansion" || node.type === "ProcessSubstitution" ? output : UNKNOWN;
      },
    };
  }

  #hideCode(scope: Scope): void {
    this.line.hidesCode = true;
    scope.open = true;
  }

  #nested(work: number, read: () => string): string {
    this.#spend(work);
    if (++this.#depth > MAX_DEPTH) throw new TooComplexError("it is nested too deeply");
    const output = read();
    this.#depth--;
    return output;
  }

  #spend(work: number): void {
    this.#work += work;
    if (this.#work > MAX_WORK) throw new TooComplexError("its expansion is too large");
  }
}

function subshell(frame: Frame): Frame {
  return { ...frame, scope: copyOf(frame.scope) };
}

function runsDownload({ program, args }: Step, path: string, input: string): boolean {
  if (path.includes(DOWNLOADED)) return true;
  if (!input.includes(DOWNLOADED) || !INTERPRETER.test(program)) return false;
  const options = parseOptions(args, "", true);
  return !options.has("-c -e -E -m -p -r --eval --print") && (options.operands[0] ?? "-") === "-";
}

/** Whether bash may run a variable's text as code here, as in `x='a[$(…)]'; echo $((x))`, or set a variable. */
function evaluatesVariables(node: Syntax.SyntaxNode): boolean {
  switch (node.type) {
    case "ArithmeticWord":
      return !/^\d+$/.test(node.value);
    case "TestUnary":
    case "TestBinary":
      return /^-(?:v|eq|ne|[lg][te])$/.test(node.operator);
    case "ParameterExpansion":
      return node.prefix === "!" || !/^(?:\d*|[@*])$/.test(node.index?.text ?? "") ||
        /^\$\{\w+(?:\[.*\])?(?::?=|@P|:[^-+?][^}]*[a-z_$]|:[a-z_$])/i.test(node.text);
    default:
      return false;
  }
}
