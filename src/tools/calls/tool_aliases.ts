/** Other agents' names for each tool, without case or separators. Names are never matched by similarity. */
const ALIASES: Record<string, string> = {
  read: "readfile fileread readtextfile view viewfile cat openfile",
  write: "writefile filewrite writetofile create createfile createnewfile savefile",
  edit:
    "editfile fileedit multiedit replace strreplace stringreplace searchreplace searchandreplace replaceinfile replacestringinfile",
  bash:
    "exec execute sh shell localshell shellcommand run runcommand runshellcommand runterminalcmd runterminalcommand " +
    "runinterminal terminal execcommand executecommand executebash",
  list: "ls listdir listdirectory listfiles",
  glob: "findfiles filesearch globfiles",
  grep: "rg ripgrep search grepsearch searchfiles searchfilecontent",
  symbols: "symbol findsymbol outline findreferences finddefinition",
  fetch: "webfetch fetchurl",
  notebook: "notebookedit editnotebook",
  web_search: "searchweb googlewebsearch",
  todo: "todowrite writetodos updateplan",
  ask: "askuser askfollowupquestion",
  use: "skill",
};

/** Other agents have a single editor tool, whose `command` argument selects the operation. */
const EDITORS = ["strreplaceeditor", "strreplacebasededittool", "texteditor"];

export function normalizeName(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** Strips what chat templates leave on a name, as in `functions.write:0` or `write<|channel|>commentary`. */
export function bareName(name: string): string {
  return name.trim()
    .replace(/^(?:\[TOOL_CALLS\]\s*|<[\w|]+>\s*)+/, "")
    .replace(
      /^(?:to=|name=|<function=)?["'`]?(?:(?:functions?|tools?|default_api|container|repo_browser|call)[.:/])*/i,
      "",
    )
    .replace(/[^\w.-].*$/s, "");
}

export function resolveToolName(name: string, tools: readonly string[]): string | undefined {
  if (tools.includes(name)) return name;
  const key = normalizeName(bareName(name));
  if (!key) return undefined;
  return tools.find((tool) => normalizeName(tool) === key) ??
    tools.find((tool) => Object.hasOwn(ALIASES, tool) && ALIASES[tool]?.split(" ").includes(key)) ??
    onlyOne(tools, (tool) => tool.startsWith("mcp__") && normalizeName(tool) === `mcp${key}`) ??
    onlyOne(tools, (tool) => tool.startsWith("mcp__") && normalizeName(tool.replace(/^mcp__.+?__/, "")) === key);
}

/** An MCP tool may be named without `mcp__` or its server's name if that is unambiguous. */
function onlyOne(tools: readonly string[], fits: (tool: string) => boolean): string | undefined {
  const [first, second] = tools.filter(fits);
  return second ? undefined : first;
}

export function isEditor(name: string): boolean {
  return EDITORS.includes(normalizeName(bareName(name)));
}
