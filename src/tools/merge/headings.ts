/** What the first line of a statement says that it is. Two statements with one key are versions of each other. */
export interface Heading {
  key: string;
  kind: "container" | "definition" | "import" | "statement";
  /** The name that it defines. */
  name?: string;
}

const MODIFIERS =
  "(?:(?:export|default|pub(?:\\(\\w+\\))?|async|public|private|protected|static|abstract|final|declare|unsafe|local|readonly|data|open) )*";

/** The last group that matches is the name; all of them are the key. */
const FORMS: readonly [Heading["kind"], RegExp][] = [
  ["import", /^from ([\w.]+) import\b/],
  ["import", /^(?:import|export)\b.*?(?:from )?["']([^"']+)["']/],
  ["import", /^(?:const|let|var) .*= require\(["']([^"']+)["']\)/],
  ["import", /^(?:import|package|use|using|require|# ?include)\b(.*)/],
  ["container", new RegExp(`^${MODIFIERS}(?:class|module|namespace|object|trait) ([\\w$]+)(?![\\w$]| ?=)`)],
  ["container", /^(impl\b.*?)(\w+)(?:<.*>)? ?\{/],
  ["container", new RegExp(`^${MODIFIERS}(?:interface|enum|type) ([\\w$]+)[^()]*\\{$`)],
  ["container", new RegExp(`^${MODIFIERS}(?:const|let|var) ([\\w$]+)[^()]*= [\\w.[\\]]*\\{$`)],
  ["container", new RegExp(`^${MODIFIERS}(struct) (\\w+)[^(]*\\{$`)],
  ["container", /^(?:describe|context|suite)\(["'`](.*?)["'`],/],
  ["definition", /^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) ?)?(\w+)/],
  [
    "definition",
    new RegExp(
      `^${MODIFIERS}(?:function\\*?|def|fn|fun|sub|interface|enum|type|const|let|var|val|#define) \\*?(?:mut )?([\\w$.]+)`,
    ),
  ],
  ["definition", new RegExp(`^${MODIFIERS}(struct) (\\w+)[^(]*$`)],
  ["definition", /^(module\.exports(?:\.\w+)?|exports\.\w+|export default|export \{)/],
  ["definition", /^(?:Deno\.)?(?:test|it)\(["'`](.*?)["'`],/],
  // A method, or a function of the C family or the shell; then a prototype.
  ["definition", /^(?:([gs]et )|(?:[\w:<>,[\]*&]+ )*)[*&]*([\w$#]+) ?(?:<[^>]*>)?\([^"'`]*\)[^;=(]*\{(?:.*\})?$/],
  ["definition", /^(?:[\w:<>,[\]*&]+ )+[*&]*(\w+)\([^"'`=]*\);?$/],
  ["container", /^([\w.-]+):$/],
  ["container", /^["']?([\w.$-]+)["']?(?::[^=()]*=| ?[:=]) ?\{$/],
  ["definition", /^(?:export )?([\w.$-]+) ?(?::[^=]*)?[:?+]?=(?!=)/],
  ["definition", /^(?:pub |readonly )?["']?([\w.-]+)["']?\??: /],
];

/** A rule of a style sheet, or a block of a configuration. It defines no name. */
const SELECTOR = /^(?!.*[-=]>|(?:init|static|get|set) \{)(?:@[\w-]+ .*|(?:[^()]|:[\w-]+\([^()]*\))+)\{$/;

const CONTROL =
  /^(?:if|else|elif|for|while|switch|catch|try|with|return|await|new|throw|assert|case|do|echo|yield|match|loop|select|finally)\b/;
const LONGEST_HEADING = 300;

export function headingOf(line: string): Heading {
  const text = line.trim().replace(/\s+/g, " ");
  const forms = CONTROL.test(text) || text.length > LONGEST_HEADING ? [] : FORMS;
  for (const [kind, form] of forms) {
    const groups = form.exec(text)?.slice(1).filter(Boolean);
    if (!groups?.length) continue;
    return kind === "import"
      ? { kind, key: `import ${groups[0]}` }
      : { kind, key: groups.join(" "), name: groups.at(-1) };
  }
  return { kind: forms.length && SELECTOR.test(text) ? "container" : "statement", key: `'${text}` };
}

/** Every name that a text defines at its outer two levels. */
export function definedNames(text: string): Set<string> {
  const lines = text.split("\n").filter((line) => /^(?: {0,4}|\t)\S/.test(line));
  return new Set(lines.flatMap((line) => headingOf(line).name ?? []));
}
