// Shell completion scripts. They contain every word, so that completing starts no process.
import { BUILTIN_COMMANDS } from "../session/commands/registry.ts";
import { quoteWord } from "../util/text.ts";
import { FLAG_LIST, type ShellName, spellingsOf, VERB_NAMES, VERBS } from "./flags.ts";

type Described = readonly [word: string, meaning: string];

const verbs = (): Described[] => Object.entries(VERBS);
const slashCommands = (): Described[] => BUILTIN_COMMANDS.map(({ name, summary }) => [`/${name}`, summary]);
const helpTopics = (): string => [...new Set([...VERB_NAMES, ...BUILTIN_COMMANDS.map(({ name }) => name)])].join(" ");

function flagsOf(verb: string | undefined): Described[] {
  return FLAG_LIST.filter((flag) => flag.verb === verb).map(({ name, help }) => [`--${name}`, help]);
}

export function completionScript(shell: ShellName): string {
  return { bash, zsh, fish }[shell]();
}

/** The branches of a `case` over the word before the cursor, for the flags that take a value. */
function valueBranches(offer: (words: readonly string[]) => string, offerSlashCommands: string): string {
  return FLAG_LIST.filter(({ value }) => value).map((flag) => {
    const action = flag.name === "prompt" ? offerSlashCommands : offer(flag.choices ?? []);
    return `    ${spellingsOf(flag).join("|")}) ${action} ;;`;
  }).join("\n");
}

function bash(): string {
  const names = (described: Described[]): string => described.map(([word]) => word).join(" ");
  const ownFlags = VERB_NAMES.map((verb) => `    *" ${verb} "*) flags="$flags ${names(flagsOf(verb))}" ;;`);
  return `# In ~/.bashrc: eval "$(kolk help --completions bash)"
_kolk() {
  local word=\${COMP_WORDS[COMP_CWORD]} before=\${COMP_WORDS[COMP_CWORD - 1]} offers each
  local flags='${names(flagsOf(undefined))}'
  local slash='${names(slashCommands())}'
  # bash makes three words of --mode=chat.
  if [ "$word" = = ]; then word=; elif [ "$before" = = ]; then before=\${COMP_WORDS[COMP_CWORD - 2]}; fi
  word=\${word#[\\"\\']}
  case " \${COMP_WORDS[*]:1:COMP_CWORD-1} " in
${ownFlags.join("\n")}
  esac
  case $before in
${valueBranches((words) => `offers='${words.join(" ")}'`, "offers=$slash")}
    *) case $word in -*) offers=$flags ;; /*) offers=$slash ;; *)
      [ "$COMP_CWORD" = 1 ] && offers='${names(verbs())}'
      [ "$COMP_CWORD $before" = "2 help" ] && offers='${helpTopics()}' ;; esac ;;
  esac
  COMPREPLY=()
  for each in $offers; do case $each in "$word"*) COMPREPLY+=("$each") ;; esac; done
}
complete -F _kolk kolk
`;
}

function zsh(): string {
  const list = (described: Described[]): string => described.map((pair) => quoteWord(pair.join(":"))).join(" ");
  const ownFlags = VERB_NAMES.map((verb) => `  (( \${words[(I)${verb}]} )) && flags+=(${list(flagsOf(verb))})`);
  const offerSlashCommands = "_describe 'slash command' slash";
  return `#compdef kolk
# In ~/.zshrc, after compinit: eval "$(kolk help --completions zsh)"
_kolk() {
  local before=$words[CURRENT-1]
  local -a verbs=(${list(verbs())})
  local -a flags=(${list(flagsOf(undefined))})
  local -a slash=(${list(slashCommands())})
${ownFlags.join("\n")}
  compset -P '--*=' && before=\${IPREFIX%=}
  case $before in
${valueBranches((words) => `compadd -- ${words.join(" ")}`, offerSlashCommands)}
    *) case $PREFIX in -*) _describe option flags ;; /*) ${offerSlashCommands} ;; *)
      if (( CURRENT == 2 )); then _describe command verbs
      elif [[ "$CURRENT $before" == "3 help" ]]; then compadd -- ${helpTopics()}
      fi ;; esac ;;
  esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _kolk "$@"; else compdef _kolk kolk; fi
`;
}

function fish(): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const offer = (when: string) => ([word, meaning]: Described): string => `-n ${when} -a ${word} -d ${quote(meaning)}`;
  const flags = FLAG_LIST.map(({ name, short, value, choices, verb, help }) =>
    [
      verb && `-n '__fish_seen_subcommand_from ${verb}'`,
      short && `-s ${short}`,
      `-l ${name}`,
      value && "-x",
      choices && `-a '${choices.join(" ")}'`,
      `-d ${quote(help)}`,
    ].filter(Boolean).join(" ")
  );
  const rules = [
    "-f",
    ...flags,
    ...verbs().map(offer("__fish_use_subcommand")),
    `-n __kolk_wants_topic -a '${helpTopics()}'`,
    ...slashCommands().map(offer("__kolk_wants_slash")),
    ...slashCommands().map(([word, meaning]) =>
      `-s p -l prompt -x -n __kolk_wants_slash -a ${word} -d ${quote(meaning)}`
    ),
  ];
  return `# In ~/.config/fish/config.fish: kolk help --completions fish | source
function __kolk_wants_slash
  string match -qr -- '^[\\x22\\x27]?/' (commandline -ct)
end
function __kolk_wants_topic
  set -l words (commandline -opc)
  test "$words[2..-1]" = help
end
${rules.map((rule) => `complete -c kolk ${rule}`).join("\n")}
`;
}
