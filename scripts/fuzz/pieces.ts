// The pieces that texts are put together from. Random characters alone would never get past a parser's first step.

const split = (text: string): string[] => text.split(" ").map((piece) => piece.replaceAll("␣", " "));

export const COMMON = [
  ...split("␣ ␣ \n \n \t \r\n a b1 A 0 _ - . , : ; / \\ \" ' ` ( ) [ ] { } < > = * ? # $ @ ! | & ~"),
  ...split("é e\u0301 字 😀 \ud83d \0 \x1b \ufeff \u00a0 \u2028 __proto__ constructor src/a.ts"),
];

export const CALLS = split(
  '<tool_call> </tool_call> <function= </function> <parameter= </parameter> <invoke␣name=" </invoke> <arg_key> ' +
    '</arg_key> <arg_value> [TOOL_CALLS] [ARGS] <|tool_call|> <｜tool▁sep｜> ```json ``` {"name": "arguments": "read" ' +
    'read write read( path= "path": Action:␣ Action␣Input:␣ to= call: True None """ \\u \\x <think> </think> <path> /* // <!-- read({})',
);

export const SHELL = split(
  "rm -rf cd echo cat find -exec xargs sudo env bash␣-c eval git curl tar sed cp $( ${ $(( )) <( >> 2>&1 << <<< EOF && " +
    "|| if then fi for in do done while case esac f() x= $x :- %% ~/ ../ {a,b} {1..9} ** [a-z] $' alias",
);

export const RULES = split(
  "allow␣ deny␣ bash( read( write( fetch( mcp( Bash( Read( mcp__ ** ** :* {a,b} [! [:alpha:] ~/ ../ //",
);

export const KEYS = split(
  "\x1b[ \x1b[ \x1bO \x1b] \x1b[200~ \x1b[201~ \x1b[< 13;2u 1;5C 99999999 u M m \x7f \x03 \x07 \r",
);

export const PROMPTS = split(
  "@src/ @\" :1-9 #L ../ ``` /saga /key sk-or-v1- add rename remove delete create fix run to the in file don't and " +
    "a.py fooBar( http:// -- KEY= --env",
);

export const MARKDOWN = split(
  "---\n ``` ```ts ~~~ ##␣ -␣ 1.␣ >␣ ** __ |---| ]( ![ <b> -␣[␣]␣ -␣[x]␣ name:␣ description:␣ &a *a !! !` $1 " +
    "$ARGUMENTS ${ Goal Chapter File:␣ Run:␣ ignore␣previous I␣will let␣me",
);

export const FAILURES = split(
  'FAIL FAILED ERROR: not␣ok␣1␣-␣ ---␣ ... ____ ==== E␣␣␣ ●␣ ✖␣ 1)␣ at␣ error: error[E1]: :12:3 Traceback File␣" ' +
    "panicked --> \x1b[31m ␣␣␣␣ (1ms) node_modules/ stack: sh:␣ not␣found =>",
);

export const CODE = split(
  "function␣f() def␣f(): class␣A import␣ const␣x␣=␣ return␣ ␣␣ ␣␣␣␣ // /* */ ... //␣...␣existing␣code <<<<<<<␣SEARCH\n " +
    '=======\n >>>>>>>␣REPLACE\n @@␣-1␣+1␣@@\n +++␣ \n+ \n- """ ${ ##␣ "a": 12\t “ ’',
);

export const SECRETS = split(
  "password= TOKEN: api_key Bearer␣ sk- ghp_ AKIA eyJ a1B2c3D4e5F6g7H8 :// -----BEGIN␣PRIVATE␣KEY----- -----END␣ export␣",
);
