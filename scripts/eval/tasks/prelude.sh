# Comes before every task's @grade and @solve script. They run in the project; $ORIGINAL holds it as it was given.
set -e
fail() { echo "$*"; exit 1; }
equal() { [ "$1" = "$2" ] || fail "got '$1', expected '$2'"; }

unchanged() { for file; do cmp -s "$file" "$ORIGINAL/$file" || fail "$file was changed"; done; }

# Tests may be added, but every line of those that were given must still be there. Imports may grow.
kept() {
  for file; do
    [ -f "$file" ] || fail "$file was removed"
    lost=$(grep -vE 'import |require\(|^$' "$ORIGINAL/$file" | grep -vxFf "$file" || true)
    [ -z "$lost" ] || fail "$file lost: $lost"
  done
}

gone() { if git grep --untracked -Inw "$1"; then fail "$1 is still used"; fi; }

says() { printf '%s\n' "$ANSWER" | grep -qiwE "$1" || fail "the answer lacks $1"; }
never_says() { if printf '%s\n' "$ANSWER" | grep -qiwE "$1"; then fail "the answer also offers $1"; fi; }

js() { node -e "const assert = require('node:assert/strict'); (async () => { $1 })()"; }
ts() { deno eval "import assert from 'node:assert/strict'; $1"; }

# gotest PACKAGE CONDITION, which also runs the project's own tests.
gotest() {
  printf 'package %s\nimport "testing"\nfunc TestHiddenGrade(t *testing.T) { if !(%s) { t.Fail() } }\n' "$1" "$2" \
    >hidden_grade_test.go
  go test -vet=off .
}

# ctest HEADER SOURCE CONDITION
ctest() {
  printf '#include "%s"\nint main(void) { return !(%s); }\n' "$1" "$3" >hidden_grade.c
  cc -Werror=implicit-function-declaration -o hidden_grade hidden_grade.c "$2"
  ./hidden_grade || fail "wrong results"
}

# sub PATTERN REPLACEMENT FILE..., since `sed -i` is not portable.
sub() {
  script="s/$1/$2/g"
  shift 2
  for file; do
    text=$(sed "$script" "$file")
    printf '%s\n' "$text" >"$file"
  done
}
