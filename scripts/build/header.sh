#!/bin/sh
# kolk, self-extracting: a gzipped tar of Deno and kolk's code follows this script, and is unpacked once.
# Once it is, only shell builtins run before the final exec. Names start with kolk_ to spare the caller's variables.
kolk_hash=@HASH@

# Checks every file, since cache cleaners remove the unused ones first.
kolk_is_whole() {
  for kolk_file in @FILES@; do
    [ -s "$1/$kolk_file" ] || return 1
  done
  [ -x "$1/deno" ]
}

kolk_is_ours() {
  [ -d "$1" ] && [ -O "$1" ] && [ ! -L "$1" ]
}

kolk_find() {
  kolk_dir=$kolk_cache/$kolk_hash
  [ -n "$kolk_cache" ] && kolk_is_whole "$kolk_dir" && return
  for kolk_root in "$kolk_temp"/kolk-cache-*; do
    kolk_dir=$kolk_root/$kolk_hash
    kolk_is_ours "$kolk_root" && kolk_is_whole "$kolk_dir" && return
  done
  return 1
}

kolk_stage_in() {
  kolk_root=$1
  kolk_stage=$(mktemp -d "$kolk_root/.unpacking.XXXXXX")
}

# The temporary folder serves where there is no cache, or one that cannot be written.
kolk_make_stage() {
  [ -n "$kolk_cache" ] && mkdir -p "$kolk_cache" && kolk_stage_in "$kolk_cache" && return
  kolk_root=$kolk_temp/kolk-cache-$(id -u)
  mkdir -m 700 "$kolk_root"
  kolk_is_ours "$kolk_root" && kolk_stage_in "$kolk_root"
}

kolk_extract() {
  # What a kill -9 left behind.
  find "$kolk_root/." -maxdepth 1 -name '.unpacking.*' -mmin +60 -exec rm -rf {} +
  tail -n +@PAYLOAD_LINE@ <"$kolk_self" | tar -xzof - -C "$kolk_stage" || return
  kolk_is_whole "$kolk_stage/$kolk_hash" || return
  kolk_dir=$kolk_root/$kolk_hash
  if [ -e "$kolk_dir" ] && ! kolk_is_whole "$kolk_dir"; then mv -f "$kolk_dir" "$kolk_stage/damaged"; fi
  # Naming the parent makes this one rename, which fails rather than nests when another run has won.
  mv -f "$kolk_stage/$kolk_hash" "$kolk_root/"
  kolk_is_whole "$kolk_dir"
}

kolk_fail() {
  printf 'kolk: %s\n' "$2" >&2
  exit "$1"
}

kolk_unpack() {
  kolk_stage= kolk_stopped= kolk_path=$PATH
  PATH=/usr/bin:/bin:$PATH
  trap 'kolk_stopped=129' HUP
  trap 'kolk_stopped=130' INT
  trap 'kolk_stopped=143' TERM
  { kolk_make_stage && kolk_extract; } </dev/null >/dev/null 2>&1
  kolk_status=$?
  [ -z "$kolk_stage" ] || rm -rf "$kolk_stage" 2>/dev/null
  trap - HUP INT TERM
  [ -z "$kolk_stopped" ] || kolk_fail "$kolk_stopped" "interrupted while unpacking. Run it again."
  [ -n "$kolk_stage" ] ||
    kolk_fail 1 "cannot write to ${kolk_cache:+$kolk_cache or }$kolk_temp. Set XDG_CACHE_HOME to a folder of your own."
  [ "$kolk_status" = 0 ] ||
    kolk_fail 1 "cannot unpack into $kolk_root. Free @MEGABYTES@ MB there, or set XDG_CACHE_HOME to a folder that has room and may hold programs. If neither helps, download kolk again."
  PATH=$kolk_path
}

[ -d "$PWD" ] || kolk_fail 2 "The working directory no longer exists. Change to an existing directory."

# A relative folder would let the project in the working directory supply the program.
kolk_cache= kolk_temp=/tmp
case $HOME in /*) kolk_cache=$HOME/.cache/kolk ;; esac
case $XDG_CACHE_HOME in /*) kolk_cache=$XDG_CACHE_HOME/kolk ;; esac
case $TMPDIR in /*) kolk_temp=$TMPDIR ;; esac
case $0 in /*) kolk_self=$0 ;; *) kolk_self=$PWD/$0 ;; esac

kolk_find || kolk_unpack

export KOLK_EXECUTABLE="$kolk_self"
export KOLK_SET_ASIDE="@SET_ASIDE@"
for kolk_name in $KOLK_SET_ASIDE; do
  eval "[ -z \"\${$kolk_name+set}\" ] || export KOLK_OUTER_$kolk_name=\"\$$kolk_name\""
  unset "$kolk_name"
done
# DENO_DIR holds V8's code cache. The shim would put a fake `node` on the PATH of a machine that has none.
export DENO_DIR="$kolk_dir/cache" DENO_NO_UPDATE_CHECK=1 DENO_DISABLE_NODE_SHIM=1

exec "$kolk_dir/deno" @RUN_ARGUMENTS@ --preload "$kolk_dir/preload.js" "$kolk_dir/app/main.js" "$@"
