import { BLANK, prefixed, type Row, type Span, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";

type Way = readonly [title: string, steps: string[], note: string];

const OLLAMA_TITLE = "Ollama: free, and everything stays on this machine";
const START_OLLAMA: Way = [
  OLLAMA_TITLE,
  ["ollama serve", "ollama pull qwen3:8b"],
  "Get it at https://ollama.com/download. /localia shows which models fit here.",
];
const PULL_MODEL: Way = [
  OLLAMA_TITLE,
  ["/localia", "/localia pull <model>"],
  "Ollama is running. /localia recommends a model that fits this machine.",
];
const OTHER_WAYS: readonly Way[] = [
  [
    "An API key",
    ["/key", "/key login"],
    "/key stores a key for Anthropic, OpenAI, Google, OpenRouter and others. /key login gets one for OpenRouter's free models.",
  ],
  ["A Claude or ChatGPT subscription", ["/plogin"], "This uses your installed claude or codex CLI."],
  [
    "Any OpenAI-compatible server",
    ["kolk --base-url http://localhost:8080/v1"],
    "Such as llama.cpp, LM Studio or vLLM. Set KOLK_API_KEY if it needs a key.",
  ],
];

/** Explains that no model was found, and lists the ways to get one. */
export function setupRows(problem: string, width: number): Row[] {
  const lines = (spans: Span[], indent: string): Row[] => prefixed(wrap(spans, width - indent.length), span(indent));
  const isOllamaRunning = /Ollama at \S+ has no /.test(problem);
  return [
    ...lines([span("No model yet. ", { role: "warn", bold: true }), span(problem.replace(/ Start Ollama .*/, ""))], ""),
    ...[isOllamaRunning ? PULL_MODEL : START_OLLAMA, ...OTHER_WAYS].flatMap(([title, steps, note]) => [
      BLANK,
      ...lines([span(title, { bold: true })], ""),
      ...steps.flatMap((step) => lines([span(step, "code")], "  ")),
      ...lines([span(note, "dim")], "  "),
    ]),
    BLANK,
    ...lines([span("kolk keeps looking, and continues as soon as a model is available.", "dim")], ""),
  ];
}
