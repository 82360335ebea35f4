const EXTENSIONS = {
  c: "c",
  // A header may be either, and the C++ grammar reads nearly all C.
  cpp: "cpp cc cxx c++ h hh hpp hxx ipp inl",
  csharp: "cs",
  css: "css",
  go: "go",
  java: "java",
  javascript: "js mjs cjs jsx",
  php: "php phtml",
  python: "py pyi pyw",
  ruby: "rb rake gemspec ru",
  rust: "rs",
  shell: "sh bash bats",
  toml: "toml",
  tsx: "tsx",
  typescript: "ts mts cts",
  yaml: "yaml yml",
};

export type LanguageName = keyof typeof EXTENSIONS;

const BY_EXTENSION = new Map(
  (Object.keys(EXTENSIONS) as LanguageName[]).flatMap((language) =>
    EXTENSIONS[language].split(" ").map((extension) => [extension, language])
  ),
);
const BY_NAME = new Map<string, LanguageName>([["gemfile", "ruby"], ["rakefile", "ruby"], ["pipfile", "toml"]]);
const BY_INTERPRETER = new Map<string, LanguageName>([
  ["sh", "shell"],
  ["bash", "shell"],
  ["dash", "shell"],
  ["python", "python"],
  ["node", "javascript"],
  ["ruby", "ruby"],
  ["php", "php"],
]);

/** Returns a file's language if kolk has a grammar for it. Scripts without an extension are detected by shebang. */
export function languageOf(path: string, text = ""): LanguageName | undefined {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  if (name.includes(".")) return BY_EXTENSION.get(name.slice(name.lastIndexOf(".") + 1));
  return BY_NAME.get(name) ?? BY_INTERPRETER.get(/^#!\s*\S*\/(?:env +(?:-S +)?)?([a-z]+)/.exec(text)?.[1] ?? "");
}
