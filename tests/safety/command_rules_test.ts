import * as fc from "fast-check";
import { assertCommands, judgeLine, lines, policyOf } from "./support.ts";

const RULES = ["allow bash(echo *)", "allow exec(git *)", "allow bash(cd *)", "allow bash(env *)", "allow bash(sh *)"];

Deno.test("a command asks unless the tier is full-auto", async () => {
  await assertCommands(["ls", "", "# nothing"], "tier:ask", policyOf("ask"));
  await assertCommands(["ls"], "ask", policyOf("auto-approve"));
  await assertCommands(["ls", "echo a > ../e"], "allow", policyOf("full-auto"));
});

Deno.test("a command passes when all its parts are allowed", () =>
  assertCommands(
    lines`
      git
      git status && echo done; git log | git stripspace
      echo "a; touch b" '$(touch c)'
      echo $(git rev-parse HEAD) $((1 + 2)) §{HOME:0:3}
      git status 2>&1 >/dev/null
      git apply < fix.patch
      env git status
      sh -c 'git status'
      for f in a b; do git add "$f"; done
    `,
    "allow",
    policyOf("ask", { rules: RULES }),
  ));

Deno.test("one uncovered part makes the command ask", () =>
  assertCommands(
    lines`
      gitk
      ./git status
      "git x/../y"
      echo a && touch b
      echo a⏎touch d
      echo $(touch c)
      echo ´touch c´
      echo <(touch c)
      echo §{x:-$(touch c)}
      echo [$(touch c)] {a,$(touch c)}
      git apply <<EOF⏎$(touch c)⏎EOF
      echo a > b
      echo a >& b
      git apply < ../outside
      env touch b
      sudo git status
      sh -c 'git status; touch b'
      git show | sh
      GIT_PAGER=x git log
      env GIT_PAGER=x git log
      PATH=.; git status
      for PATH in .; do git status; done
      echo §{GIT_PAGER:=x}
      $(git config x) status
      for x in 'a[$(touch b)]'; do echo $((x)); done
      for x in '$(touch b)'; do echo §{x@P}; done
      git() { touch b; }; git status
    `,
    "ask",
    policyOf("ask", { rules: RULES }),
  ));

Deno.test("a redirection counts as a write to its path", async () => {
  const policy = policyOf("auto-approve", { rules: RULES });
  await assertCommands(["echo a > b", "cd src && echo a >> b"], "allow", policy);
  const doubtful = ["> ../e", "> to-home/e", "> .git/hooks/x", "> $(git config x)", "> .g*/config"];
  await assertCommands(doubtful.map((target) => `echo a ${target}`), "ask", policy);
  await assertCommands(["cd missing; echo a > ../e"], "jail", policy);
  await assertCommands(["echo a > out/b"], "allow", policyOf("ask", { rules: [...RULES, "allow write(out/**)"] }));
});

Deno.test("a deny on any part holds in full-auto", async () => {
  const rules = ["deny bash(git push *)", "deny bash(* | mail *)", "deny read(secrets/**)", "deny edit(*.lock)"];
  const policy = policyOf("full-auto", { rules });
  await assertCommands(
    lines`
      git push
      ls; A=1 /usr/bin/git "push" origin
      git -C . push
      timeout 5 sh -c 'git push'
      ls | mail me
      cat secrets/key
      cat -n secrets/key
      cat secrets/*
      cd secrets && python3 key.py
      mv secrets open
      echo > deno.lock
      rm deno.lock
    `,
    "deny",
    policy,
  );
  await assertCommands(["git pull", "echo git push", "npm run secrets", "cat deno.lock"], "allow", policy);
});

Deno.test("the last matching rule wins for each part", async () => {
  const policy = policyOf("ask", { rules: ["deny bash", "allow bash(mkdir *)", "deny bash(mkdir no*)"] });
  await assertCommands(["mkdir yes", "(mkdir a; mkdir b)"], "allow", policy);
  await assertCommands(["mkdir no", "mkdir yes; ls", "> file", "ls '"], "deny", policy);
});

Deno.test("no composed command passes on the strength of its allowed parts", async () => {
  const joins: ((a: string, b: string) => string)[] = [
    ...["; ", " && ", " || ", " | ", " & ", "\n"].map((join) => (a: string, b: string) => a + join + b),
    (a, b) => `echo "$( ${a} )" $( ${b} )`,
    (a, b) => `echo <( ${a} ) > >( ${b} )`,
    (a, b) => `if ${a}; then ${b}; fi`,
    (a, b) => `{ ${a}; } < <( ${b} )`,
    (a, b) => `env sh -c '${a.replaceAll("'", `'\\''`)}'; ${b}`,
  ];
  const layers = fc.array(fc.tuple(fc.constantFrom(...joins), fc.boolean()), { minLength: 1, maxLength: 4 });
  const policy = policyOf("ask", { rules: [...RULES, "allow bash(xargs *)", "allow bash(@read-only)"] });
  const cores = fc.constantFrom("touch x", "git diff", "echo a > f", "cat a | sort -o b", "xargs rm", "ls; ./ls");
  const property = fc.asyncProperty(layers, cores, async (layers, core) => {
    const command = layers.reduce<string>(
      (inner, [join, first]) => first ? join(inner, "git log") : join("echo a", inner),
      core,
    );
    return (await judgeLine(command, policy)).outcome === (core === "git diff" ? "allow" : "ask");
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});
