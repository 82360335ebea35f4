#!/bin/sh
# `go test -exec` starts this in place of a package's test binary. Go writes one coverage profile for each run, so the
# binary is run once for each test. See ../tracers.ts.
folder=$(dirname "$0")
binary=$1
shift
runs=0

# The command's own flags stay, so that no test runs which it leaves out. Those for coverage would mix the runs.
selection=
for flag; do
  shift
  case $flag in -test.run=*) selection=${flag#*=} ;; esac
  case $flag in -test.gocoverdir=* | -test.coverprofile=* | -test.testlogfile=*) ;; *) set -- "$@" "$flag" ;; esac
done

# Runs the test or subtest in $name with the given flags, and keeps the blocks that it executed.
trace() {
  runs=$((runs + 1))
  pattern=$(printf '%s\n' "$name" | sed -e 's/[][\\.*+?(){}|^$]/\\&/g' -e 's|/|$/^|g')
  file="$folder/$$-$runs"
  verdict=pass
  "$binary" "$@" -test.run="^$pattern\$" -test.timeout=20s -test.coverprofile="$file.all" \
    >/dev/null 2>&1 </dev/null || verdict=fail
  [ -f "$file.all" ] && printf '%s\n' "$verdict" "$name" "$PWD" | cat - "$file.all" | grep -v ' 0$' >"$file.profile"
  rm -f "$file.all"
}

# The tests and subtests with this verdict that have no subtests of their own.
leaves() {
  sed -n 's/^ *--- \([A-Z]*\): \([^ ]*\) .*/\1 \2/p' "$log" |
    awk -v verdict="$1" 'index($2, name "/") != 1 && was == verdict { print name }
      { was = $1; name = $2 } END { if (was == verdict) print name }'
}

tests=$("$binary" -test.list='^(Test|Example|Fuzz)' | grep -E '^(Test|Example|Fuzz)')
failing=$(printf '%s\n' "$tests" | grep -Fxf "$folder/failing.txt") || exit 0
log="$folder/$$.log"
if [ -n "$selection" ]; then tests=; else selection="^($(printf '%s' "$failing" | tr '\n' '|'))\$"; fi
"$binary" "$@" -test.v=true -test.run="$selection" -test.timeout=20s >"$log" 2>&1

set -f
for name in $(leaves FAIL | head -n "$KOLK_MAX_FAILING"); do trace "$@"; done
deadline=$(($(date +%s) + KOLK_PASSING_SECONDS))
for name in $({ leaves PASS | head -n 60 && printf '%s\n' "$tests" | grep -Fxvf "$folder/failing.txt"; } |
  head -n "$KOLK_MAX_PASSING"); do
  [ "$(date +%s)" -lt "$deadline" ] || break
  trace "$@"
done
