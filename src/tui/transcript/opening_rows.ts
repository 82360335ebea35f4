import { BLANK, prefixed, type Row, type Span, span } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";

export function welcomeRows({ version, directory }: { version: string; directory: string }, width: number): Row[] {
  return wrap([span("kolk", { role: "accent", bold: true }), span(` ${version} in ${directory}`, "dim")], width);
}

const WAYS: readonly [title: string, steps: string[], note: string][] = [
  [
    "Ollama: free, and all stays on this machine",
    ["ollama serve", "ollama pull qwen3:8b"],
    "Get it at https://ollama.com/download. /localia shows which models fit here.",
  ],
  [
    "A key",
    ["/key", "/key login"],
    "The first takes a key of OpenRouter, OpenAI, Anthropic, Google, Groq or xAI. The second gets one for OpenRouter's free models.",
  ],
  ["A Claude or ChatGPT subscription", ["/plogin"], "It works through your own claude or codex program."],
  [
    "Any OpenAI-compatible server",
    ["kolk --base-url http://localhost:8080/v1"],
    "Such as llama.cpp, LM Studio or vLLM. KOLK_API_KEY holds its key.",
  ],
];

/** For a start with no model: what was looked for, and each way to get one. */
export function setupRows(problem: string, width: number): Row[] {
  const lines = (spans: Span[], indent: string): Row[] => prefixed(wrap(spans, width - indent.length), span(indent));
  return [
    ...lines([span("No model yet. ", { role: "warn", bold: true }), span(problem.replace(/ Start Ollama .*/, ""))], ""),
    ...WAYS.flatMap(([title, steps, note]) => [
      BLANK,
      ...lines([span(title, { bold: true })], ""),
      ...steps.flatMap((step) => lines([span(step, "code")], "  ")),
      ...lines([span(note, "dim")], "  "),
    ]),
    BLANK,
    ...lines([span("kolk keeps looking, and goes on as soon as a model is there.", "dim")], ""),
  ];
}
