// Records the lines that each test executes under Node. See ../trace_tests.ts.
const { createHook } = require("node:async_hooks");
const { EventEmitter } = require("node:events");
const { existsSync, openSync, writeSync } = require("node:fs");
const Module = require("node:module");
const { basename, join } = require("node:path");
const process = require("node:process");
const { threadId } = require("node:worker_threads");
const plan = require("./plan.json");
const V8Lines = require("./v8_lines.cjs");

/** These run beside the tests, and coverage would only slow them down. */
const OTHER_TOOL = /^(?:np[mx](?:-cli)?|yarn|pnpm|corepack|tsc|eslint|standard|xo|prettier|nyc|c8)(?:\.c?js)?$/;
/** Tests replace the clocks with mocks. */
const seconds = process.uptime;

class Recorder {
  #records = openSync(join(__dirname, `${process.pid}-${threadId}.jsonl`), "a");
  #v8 = new V8Lines(plan.root);
  #id = process.env.KOLK_TRACED_TEST ?? "";
  #isChild = this.#id !== "";
  #tests = 0;
  #failed = 0;
  #spent = 0;
  #isOn = true;
  #steps = [];

  constructor() {
    this.#v8.watch(plan.breakpoints, () => this.#endStep());
    process.on("exit", (code) => {
      if (!this.#tests) this.#write(process.argv[1] ?? "", code === 0, this.#isChild ? "child" : "process");
    });
  }

  start(title, file) {
    if (this.#isChild) return;
    this.#id = process.env.KOLK_TRACED_TEST = `${process.pid}-${threadId}-${++this.#tests}`;
    const isFailing = this.#failed < plan.maxFailing && plan.failures.some((failure) => failure.endsWith(title));
    // Half of the time is kept for the neighbours of the failing tests, which may come last.
    this.#isOn = isFailing || this.#spent < plan.passingSeconds / (isNear(file) ? 1 : 2);
    this.#endStep();
    this.#steps = [];
  }

  /** Ends a test, or one assertion of a test that goes on. */
  record(title, passed) {
    if (this.#isChild || !this.#isOn || (!passed && this.#failed++ >= plan.maxFailing)) return;
    this.#write(title, passed, "test");
    if (passed) this.#steps = [];
  }

  #write(test, passed, kind) {
    this.#endStep();
    const record = { id: this.#id, kind, test, passed, steps: this.#steps };
    writeSync(this.#records, `${JSON.stringify(record)}\n`);
  }

  #endStep() {
    if (!this.#isOn) return;
    const started = seconds();
    const step = this.#v8.take();
    this.#spent += seconds() - started;
    if (Object.keys(step).length) this.#steps.push(step);
    if (this.#steps.length <= plan.maxSteps) return;
    const [first] = this.#steps;
    for (const [path, lines] of Object.entries(this.#steps.splice(1, 1)[0])) {
      first[path] = [...new Set([...first[path] ?? [], ...lines])];
    }
  }
}

function isNear(file) {
  return !file || plan.report.includes(basename(file));
}

/** In a slow suite, only the files with failing tests are run. */
function isSkipped(file) {
  return !plan.isQuick && plan.breakpoints.length > 0 && !isNear(file);
}

/** Mocha and tape announce their tests as events. */
function followEvents(recorder) {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (event, subject) {
    if (typeof subject?.fullTitle === "function" && this.suite) {
      if (event === "suite" && isSkipped(subject.file)) subject.pending = true;
      if (event === "test" && !subject.isPending()) recorder.start(subject.title, subject.file);
      if (event === "pass" || event === "fail") recorder.record(subject.fullTitle(), event === "pass");
    } else if (typeof this.assertCount === "number") {
      if (event === "prerun") recorder.start(plan.failures.find(() => plan.report.includes(this.name)) ?? this.name);
      if (event === "result" && typeof subject?.ok === "boolean") recorder.record(this.name, subject.ok);
    }
    return emit.apply(this, arguments);
  };
}

/** Importing `node:test` for its hooks would start its reporter in every process. Each test is an async resource. */
function followNodeTest(recorder) {
  createHook({
    init(_id, type, _trigger, test) {
      if (type !== "Test" || test.constructor.name !== "Test" || !test.run || !test.postRun) return;
      const { run, postRun } = test;
      test.run = function () {
        recorder.start(this.name, this.loc?.file);
        return run.apply(this, arguments);
      };
      test.postRun = function () {
        if (this.parent && !this.skipped && !this.isTodo && !this.subtests?.length) {
          recorder.record(this.name, this.passed === true);
        }
        return postRun.apply(this, arguments);
      };
    },
  }).enable();
}

/** Jest tells the test environment of each test. */
function followJest(recorder) {
  const load = Module._load;
  const patched = new WeakSet();
  Module._load = function (request) {
    const exports = load.apply(this, arguments);
    const prototype = /jest-environment-(?:node|jsdom)\b/.test(request) && (exports?.default ?? exports)?.prototype;
    if (prototype && !patched.has(prototype)) {
      patched.add(prototype);
      const { handleTestEvent } = prototype;
      prototype.handleTestEvent = function ({ name, test }) {
        if (name === "test_start") recorder.start(test.name);
        if (name === "test_done") recorder.record(test.name, test.errors.length === 0);
        return handleTestEvent?.apply(this, arguments);
      };
    }
    return exports;
  };
}

/** A Vitest worker keeps its current task in a global. */
function followVitest(recorder) {
  const onSet = (object, key, listener) => {
    let value = object[key];
    const set = (next) => {
      if (next !== value) listener(next, value);
      value = next;
    };
    Object.defineProperty(object, key, { configurable: true, get: () => value, set });
  };
  const followTasks = (state) =>
    onSet(state, "current", (task, previous) => {
      const outcome = previous?.type === "test" && previous.result?.state;
      if (outcome === "pass" || outcome === "fail") recorder.record(previous.name, outcome === "pass");
      if (task?.type === "test") recorder.start(task.name, task.file?.filepath);
    });
  const { defineProperty } = Object;
  Object.defineProperty = function (object, key, descriptor) {
    if (key === "__vitest_worker__" && descriptor.value) followTasks(descriptor.value);
    return defineProperty(object, key, descriptor);
  };
}

/** Jest and Vitest both take parts of paths, and a pattern for the names of tests. */
function addFilters() {
  process.argv.push(...new Set(plan.breakpoints.map(({ file }) => file)));
  const titles = plan.failures.map((name) => name.split(/ [›>] /).at(-1).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (plan.only === "test") process.argv.push(`--testNamePattern=(?:${titles.join("|")})$`);
}

/** Node's runner starts a process for each file, which takes time even if that process exits at once. */
function nameFailingFiles() {
  const printed = plan.report.match(/[^\s('"]+\.[cm]?[jt]sx?(?=:\d)/g) ?? [];
  const files = printed.filter((path) => plan.breakpoints.some(({ file }) => path.endsWith(file))).flatMap((path) => {
    // The command may have changed to a package's folder.
    const parts = path.split("/").filter(Boolean);
    return parts.map((_, index) => parts.slice(index).join("/")).find((rest) => existsSync(rest)) ?? [];
  });
  if (files.length) process.argv.splice(1, Infinity, ...new Set(files));
}

/** Skips what the plan does not select: other tests, or with Node's own runner only other files. */
function select(script) {
  if (/^(?:jest|vitest)(?:\.m?js)?$/.test(basename(script))) return addFilters();
  if (process.env.NODE_TEST_CONTEXT && !process.env.KOLK_TRACED_TEST && !isNear(script)) process.exit(0);
  if (process.env.NODE_TEST_CONTEXT) process.env.KOLK_TRACED_TEST = "selected";
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (event, subject) {
    if (event === "suite" && typeof subject?.fullTitle === "function" && this.suite) {
      for (const test of subject.tests) {
        test.pending ||= plan.only === "test"
          ? !plan.failures.some((name) => name.endsWith(test.title))
          : !isNear(test.file);
      }
    }
    return emit.apply(this, arguments);
  };
}

function main() {
  const script = process.argv[1] ?? "";
  if (OTHER_TOOL.test(basename(script))) return;
  if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT && !plan.isQuick) nameFailingFiles();
  if (plan.only) return select(script);
  if (process.env.NODE_TEST_CONTEXT && !process.env.KOLK_TRACED_TEST && isSkipped(script)) process.exit(0);
  const recorder = new Recorder();
  followEvents(recorder);
  followNodeTest(recorder);
  followJest(recorder);
  if (process.env.VITEST) followVitest(recorder);
}

try {
  main();
} catch {
  // This process has no inspector, like the parent under `node --test`, and must run as it would without tracing.
}
