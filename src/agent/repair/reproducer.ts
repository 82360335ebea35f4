import { isTestFile } from "../../code/file_names.ts";
import type { Region } from "../../context/locate/types.ts";
import type { Completer } from "../../providers/completion.ts";
import { indentOf } from "../../tools/edits/splice.ts";
import { clip } from "../../tools/output.ts";
import { fenced } from "../../util/text.ts";
import type { CheckRun } from "../check/check_runner.ts";
import type { Diagnosis } from "../check/diagnosis.ts";
import { RETRY_TEMPERATURE } from "../check/progress.ts";
import { findChecks, type ProjectCheck } from "../check/project_check.ts";
import type { AgentServices } from "../services.ts";
import type { Turn } from "../turn.ts";
import { reportUsage } from "../usage.ts";
import { relative } from "../../platform/paths.ts";
import { type Complete, openIndent, sentence } from "./prompts.ts";
import type { RepairerDeps } from "./services.ts";
import { type ReproductionScript, scriptFor, testFolderAmong } from "./reproduction_script.ts";
import { functionBody } from "./statements.ts";

/** A test of a reported bug, which fails. */
export interface Reproduction {
  red: CheckRun;
  diagnosis: Diagnosis;
  /** The project's own check, which a fix must pass too. */
  check: ProjectCheck | undefined;
  file: { path: string; content: string };
}

const TEMPERATURES = [0, RETRY_TEMPERATURE];
const MAX_TOKENS = 200;
const REQUEST_BYTES = 1500;
const CODE_BYTES = 2500;
const SECONDS = 20;
const ASSERTION = /\bassert/;
const WHOLE_ASSERTION = /^\s*(?:self\.)?assert.*[^\s,([{:]\s*$/;
/** The test itself is wrong: it does not parse, or uses names or arguments that do not exist. */
const BROKEN_TEST =
  /\b(?:SyntaxError|IndentationError|ImportError|ModuleNotFoundError|ERR_MODULE_NOT_FOUND)\b|is not a (?:function|constructor)|required positional|unexpected keyword/;

/** Has the model write a short test for a bug that the user has described, and confirms that it fails. */
export class Reproducer {
  constructor(
    private readonly turn: Turn,
    private readonly services: AgentServices,
    private readonly deps: RepairerDeps,
  ) {}

  /** Returns undefined if the bug's code is not found, or no test fails for the right reason. */
  async reproduce(request: string, completer: Completer): Promise<Reproduction | undefined> {
    const {
      turn: { signal, emit },
      services: { context, check: { configured, workspace }, resolver },
      deps: { files, verifier },
    } = this;
    const locator = context.codeLocator();
    const ranking = await locator.rank({ text: request, signal });
    const project = locator.projectOf(ranking);
    const regions = ranking.regions.slice(0, ranking.worthShowing).filter(({ path }) => !isTestFile(path));
    const path = regions[0]?.path ?? "";
    const [text, outline] = [project.text(path), await project.outline(path)];
    if (!text || !outline) return undefined;
    const [check] = await findChecks(configured, workspace, [relative(workspace.root, resolver.resolve(path))]);
    const testFolder = testFolderAmong((await project.paths()).filter(isTestFile), path);
    const script = scriptFor({
      path,
      text,
      outline,
      check: check?.command ?? "",
      testFolder,
      manifest: files.text("package.json") ?? "",
    });
    if (!script) return undefined;

    const prompt =
      `${path}\n${fenced(codeOf(text, regions))}\n\nBug report: ${
        this.services.scrub(clip(request, REQUEST_BYTES))
      }\n\n` +
      "Say in one sentence what the code should do once the bug is fixed. Then write a short test which asserts that.";
    for (const temperature of TEMPERATURES) {
      emit("search.progress", { site: `a test for the bug in ${path}`, tested: 0 });
      const body = await this.#write(completer, script, prompt, temperature);
      if (!body.some((line) => ASSERTION.test(line))) continue;
      const directory = relative(workspace.root, workspace.cwd) || ".";
      const test = { directory, command: script.command(body), detected: false };
      const red = await (await verifier.runner()).run(test, { timeout: SECONDS });
      if (typeof red === "string") return undefined;
      if (red.passed || !failsInTheCode(red.output, path)) continue;
      const file = script.file(body);
      const tests = [{ path: file.path, code: body.join("\n") }];
      return {
        red,
        check,
        file,
        diagnosis: {
          failure: { output: red.output },
          hints: request,
          ranking: { ...ranking, regions },
          project,
          tests,
        },
      };
    }
    return undefined;
  }

  /** A small model goes on to assert things that the report does not say, so it is stopped after the first assertion. */
  async #write(
    completer: Completer,
    script: ReproductionScript,
    prompt: string,
    temperature: number,
  ): Promise<string[]> {
    const { opening, language, indent: { outer, inner } } = script;
    const start = openIndent(inner);
    const bodyOf = (text: string): string[] | undefined => {
      const lines = (start + text).split("\n").slice(0, -1);
      const last = lines.findIndex((line) => indentOf(line) === inner && WHOLE_ASSERTION.test(line));
      return last < 0 ? functionBody(start + text, outer) : lines.slice(0, last + 1);
    };
    const complete: Complete = async (request) => {
      const started = performance.now();
      const completion = await completer.complete(request, this.turn.signal);
      const { usage } = completion;
      reportUsage(this.turn, {
        model: this.deps.model,
        usage,
        started,
        iteration: 0,
        pass: "correction",
        toolCallCount: 0,
      });
      return completion;
    };
    // Without this, it asserts what the code does now.
    const expected = await sentence(complete, { prompt, prefill: "Once the bug is fixed,", temperature });
    const prefill = `${expected}\`\`\`${language}\n${opening}${start}`;
    const { text } = await complete({
      prompt,
      prefill,
      temperature,
      maxTokens: MAX_TOKENS,
      isEnough: (text) => !!bodyOf(text),
    });
    return (bodyOf(text) ?? []).join("\n").trimEnd().split("\n");
  }
}

/** An assertion has failed, or the code under test has raised an error. */
function failsInTheCode(output: string, path: string): boolean {
  return /\bAssertionError\b/.test(output) || (output.includes(path) && !BROKEN_TEST.test(output));
}

function codeOf(text: string, regions: readonly Region[]): string {
  if (text.length <= CODE_BYTES) return text.trimEnd();
  const own = regions.filter(({ path }) => path === regions[0]?.path);
  return clip(
    own.map(({ lines: [first, last] }) => text.split("\n").slice(first - 1, last).join("\n")).join("\n...\n"),
    CODE_BYTES,
  );
}
