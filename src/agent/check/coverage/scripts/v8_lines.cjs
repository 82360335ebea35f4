// Turns V8's block coverage into the lines of the project's files.
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");
const { resolve, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { Buffer } = require("node:buffer");

/** Each pause takes milliseconds, and a line may be in a loop. */
const MAX_HITS = 30;

module.exports = class V8Lines {
  #session = new Session();
  #maps = new Map();
  #scripts = new Map();

  constructor(root) {
    this.root = resolve(root) + sep;
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => this.#maps.set(params.scriptId, params.sourceMapURL));
    this.#post("Debugger.enable");
    this.#post("Profiler.enable");
    this.#post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }

  /** Calls `listener` just before one of these lines runs. */
  watch(places, listener) {
    for (const { file, line } of places) {
      this.#post("Debugger.setBreakpointByUrl", { urlRegex: `/${file.replace(/\W/g, ".")}$`, lineNumber: line - 1 });
    }
    const hits = new Map();
    this.#session.on("Debugger.paused", ({ params: { hitBreakpoints = [] } }) => {
      for (const breakpointId of hitBreakpoints) {
        hits.set(breakpointId, (hits.get(breakpointId) ?? 0) + 1);
        if (hits.get(breakpointId) >= MAX_HITS) this.#post("Debugger.removeBreakpoint", { breakpointId });
      }
      listener();
      this.#post("Debugger.resume");
    });
  }

  /** The lines that functions have executed since the last call, by path. */
  take() {
    const executed = {};
    for (const { scriptId, url, functions } of this.#post("Profiler.takePreciseCoverage")?.result ?? []) {
      const script = this.#script(scriptId, url);
      if (!script) continue;
      const hits = new Map();
      // Outer ranges come first, so an inner one has the last word.
      for (const { functionName, ranges } of functions) {
        const isModule = !functionName && ranges[0].endOffset - ranges[0].startOffset >= script.length - 4;
        for (const { startOffset, endOffset, count } of isModule ? [] : ranges) {
          let index = firstFrom(script.offsets, startOffset);
          for (; script.offsets[index] < endOffset; index++) hits.set(index, count > 0);
        }
      }
      const lines = [...hits].filter(([, hit]) => hit).map(([index]) => script.lines[index]).filter(Boolean);
      if (lines.length) executed[script.path] = [...new Set(lines)];
    }
    return executed;
  }

  /** Where a script's statements start, and on which lines of its source. */
  #script(scriptId, url) {
    if (!this.#scripts.has(scriptId)) {
      const path = url.startsWith("file:") ? fileURLToPath(url) : url;
      const isOwn = path.startsWith(this.root) && !path.includes(`${sep}node_modules${sep}`, this.root.length - 1);
      const source = isOwn && this.#post("Debugger.getScriptSource", { scriptId })?.scriptSource;
      this.#scripts.set(scriptId, source && { path, ...statementsOf(source, this.#maps.get(scriptId)) });
    }
    return this.#scripts.get(scriptId);
  }

  /** A session on its own thread answers at once. */
  #post(method, params) {
    let answer;
    this.#session.post(method, params, (_, result) => answer = result);
    return answer;
  }
};

function statementsOf(source, mapUrl) {
  const inline = /^data:.*?base64,(.+)/.exec(mapUrl ?? "")?.[1];
  const map = inline && new SourceMap(JSON.parse(Buffer.from(inline, "base64").toString()));
  // Compiled code may have many statements on a line. A line that only closes brackets says nothing.
  const starts = map ? /(?<=^|[;{}]|=>)\s*(?=[^\s})\];/])/g : /(?<=^|=>|\) ?\{)\s*(?=[^\s})\];/*])/g;
  const [offsets, lines] = [[], []];
  let offset = 0;
  for (const [row, text] of source.split("\n").entries()) {
    for (const match of text.matchAll(starts)) {
      const column = match.index + match[0].length;
      offsets.push(offset + column);
      lines.push((map ? map.findEntry(row, column).originalLine : row) + 1);
    }
    offset += text.length + 1;
  }
  return { offsets, lines, length: source.length };
}

function firstFrom(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
