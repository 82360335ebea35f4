import type { Node } from "web-tree-sitter";
import type { Family } from "./language_families.ts";
import { ancestors } from "./scopes.ts";

const C_LIKE = "break case continue default do else for if return switch while";
const RESERVED: Record<string, string> = {
  "JavaScript": `${C_LIKE} await catch class const debugger delete enum export extends false finally function import in
    instanceof let new null static super this throw true try typeof var void with yield`,
  "Python": `False None True and as assert async await break class continue def del elif else except finally for from
    global if import in is lambda nonlocal not or pass raise return try while with yield`,
  "Go": `break case chan const continue default defer else fallthrough for func go goto if import interface map package
    range return select struct switch type var`,
  "Rust":
    `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move
    mut pub ref return self Self static struct super trait true type unsafe use where while`,
  "Java": `${C_LIKE} abstract assert boolean byte catch char class const double enum extends false final finally float
    goto implements import instanceof int interface long native new null package private protected public short static
    super synchronized this throw throws transient true try void volatile`,
  "C#": `${C_LIKE} abstract as base bool byte catch char checked class const decimal delegate double enum event explicit
    extern false finally fixed float foreach goto implicit in int interface internal is lock long namespace new null
    object operator out override params private protected public readonly ref sealed short sizeof static string struct
    this throw true try typeof uint ulong unsafe using virtual void volatile`,
  "C and C++": `${C_LIKE} auto bool catch char class const delete double enum extern false float goto inline int long
    namespace new operator private protected public register short signed sizeof static struct template this throw true
    try typedef typename union unsigned using virtual void volatile`,
  "Ruby": `alias and begin break case class def do else elsif end ensure false for if in module next nil not or redo
    rescue retry return self super then true undef unless until when while yield`,
  "PHP": `${C_LIKE} abstract array as catch class clone const echo empty extends final fn foreach function global
    implements include interface isset list match namespace new print private protected public require static throw
    trait try unset use var`,
  "shell": "case do done elif else esac fi for function if in select then until while",
};

/** The members of the standard strings, collections, errors and files. */
const STANDARD_MEMBERS: Record<string, string> = {
  "JavaScript":
    `add at call catch clear concat delete entries every filter find flat forEach get has includes indexOf join
    keys length map match message next pop push reduce replace reverse set shift size slice some sort split test then
    toString trim values`,
  "Python": `add append clear close copy count decode encode extend find flush format get index insert items join keys
    lower pop read remove replace reverse sort split strip update upper values write`,
  "Go": "Close Error Len Lock Read String Unlock Write",
  "Rust":
    "clone collect contains default fmt from get insert into is_empty iter len map new next pop push remove unwrap",
  "Java":
    "add append clear close contains equals get hashCode isEmpty iterator length next put remove set size toString",
  "C#": "Add Clear Contains Count Dispose Equals Length Remove ToString Value",
  "C and C++": "at back begin clear count data empty end erase find first front get insert length reset second size",
  "Ruby": "call count delete each fetch find first join keys last length map merge push select size to_s values",
};

/** What a name may contain besides letters, digits and underscores. */
const EXTRA_CHARACTERS: Record<string, RegExp> = {
  JavaScript: /\$/g,
  Ruby: /(?<=.)[?!]$/,
  CSS: /(?<=.)-/g,
  shell: /(?<=.)-/g,
};

export function isStandardMember(name: string, family: Family): boolean {
  return !!STANDARD_MEMBERS[family.name]?.split(/\s+/).includes(name);
}

/** Returns the source of a regular expression that matches the name as a whole word. */
export function wordPattern(name: string): string {
  return `${/^\w/.test(name) ? "\\b" : ""}${RegExp.escape(name)}${/\w$/.test(name) ? "\\b" : ""}`;
}

export function isValidName(name: string, family: Family, isMember: boolean): boolean {
  const extra = EXTRA_CHARACTERS[family.name];
  const plain = extra ? name.replace(extra, "_") : name;
  const mayBeKeyword = isMember && /^(?:JavaScript|PHP)$/.test(family.name);
  return /^[\p{ID_Start}_]\p{ID_Continue}*$/u.test(plain) &&
    (mayBeKeyword || !RESERVED[family.name]?.split(/\s+/).includes(name));
}

/** Handles the few cases in which a name occurs inside a string, a symbol or a macro body. */
export function embeddedRole(node: Node, start: number, name: string): "name" | "member" | undefined {
  const before = node.text.slice(0, start - node.startIndex);
  const after = node.text.slice(before.length + name.length);
  const [holder, outer] = ancestors(node).drop(1).take(2);
  if (node.type === "preproc_arg") {
    const isQuoted = /["']|\/[*/]/.test(before.replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\/\*.*?\*\//gs, ""));
    return isQuoted ? undefined : /(?:\.|->)\s*$/.test(before) ? "member" : "name";
  }
  if (node.type === "simple_symbol") {
    return before === ":" && !after && holder?.childForFieldName("method")?.text.startsWith("attr_")
      ? "member"
      : undefined;
  }
  if (node.type !== "string_content") return undefined;
  const isRustPlaceholder = holder?.type === "token_tree" && /(?<!\{)(?:\{\{)*\{$/.test(before) && /^[:}]/.test(after);
  const isPythonExport = outer?.childForFieldName("left")?.text === "__all__" && !before && !after;
  const isPythonAnnotation = holder?.type === "type" && !/^Literal\b/.test(outer?.parent?.text ?? "");
  return isRustPlaceholder || isPythonExport || isPythonAnnotation ? "name" : undefined;
}
