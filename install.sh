#!/bin/sh
# Installs the newest release of kolk, after checking its signature and checksum. It needs no root.
#
#   KOLK_RELEASE_URL   the folder that has CHECKSUMS.sig, instead of the one stamped in below
#   KOLK_INSTALL_DIR   where the program goes (default: ~/.local/bin)
#
# The script is wrapped in braces, so a download that is cut off runs nothing.
{
set -eu

# `deno task release` fills these in.
stamped_url=''
stamped_key=''

namespace=kolk-release

fail() {
  printf 'Cannot install kolk: %s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

find_release() {
  url=$(printf '%s\n' "${KOLK_RELEASE_URL:-}" | sed 's/^[[:space:]]*//; s/[[:space:]]*$//')
  url=${url:-$stamped_url}
  url=${url%/}
  case $url in
    https://* | http://* | file://*) ;;
    '') fail "this installer has no release URL. Set KOLK_RELEASE_URL to the folder that has CHECKSUMS.sig, or build kolk in a checkout: npm run dist" ;;
    *) fail "KOLK_RELEASE_URL must start with https://, http:// or file://." ;;
  esac
  shown_url=$(printf '%s\n' "$url" | sed 's|//[^/]*@|//|')
  key=$stamped_key
  # In a checkout, the key is in the file beside this one.
  case $0 in *install.sh) [ -n "$key" ] || key=$(tr -d '\r' 2>/dev/null <"$(dirname -- "$0")/release.pub") || : ;; esac
  [ -n "$key" ] || fail "this installer has no key to verify releases. Use the one at $shown_url/install.sh."
}

find_target() {
  case $(uname -s) in
    Linux) os=linux ;;
    Darwin) os=macos ;;
    MINGW* | MSYS* | CYGWIN*) fail "on Windows, run install.ps1 in PowerShell." ;;
    *) fail "there is no build for $(uname -s), only for Linux, macOS and Windows." ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) fail "there is no build for $(uname -m), only for x64 and arm64." ;;
  esac
  # Under Rosetta, uname reports x86_64 on Apple silicon.
  if [ $os = macos ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then cpu=arm64; fi
  if [ $os = linux ] && ldd --version 2>&1 | grep -q musl; then
    fail "it needs glibc, and this system has musl. Use one with glibc, such as Debian."
  fi
  asset=kolk-$os-$cpu
}

find_folder() {
  [ -n "${KOLK_INSTALL_DIR:-${HOME:-}}" ] || fail "HOME is not set. Set KOLK_INSTALL_DIR to a folder for the program."
  folder=${KOLK_INSTALL_DIR:-$HOME/.local/bin}
  case $folder in
    /*) ;;
    \~ | \~/*)
      [ -n "${HOME:-}" ] || fail "HOME is not set. Set KOLK_INSTALL_DIR to a full path."
      folder=$HOME${folder#?}
      ;;
    \~*) fail "cannot expand $folder. Set KOLK_INSTALL_DIR to a full path." ;;
    *) folder=$PWD/$folder ;;
  esac
  folder=${folder%/}
  case $folder in *:*) fail "$folder has a colon, so it cannot be on a PATH. Set KOLK_INSTALL_DIR to another folder." ;; esac
  [ ! -d "$folder/kolk" ] || fail "$folder/kolk is a folder. Set KOLK_INSTALL_DIR to another folder."
}

# is_kolk FILE: checks the content, because an unknown program must not be run. A release is self-extracting or compiled.
is_kolk() {
  [ -f "$1" ] || return 1
  if LC_ALL=C sed 1q "$1" | LC_ALL=C grep -q '^#!'; then
    LC_ALL=C sed 2q "$1" | LC_ALL=C grep -q '^# kolk, self-extracting'
  else
    LC_ALL=C grep -q "signature by kolk's release key" "$1"
  fi
}

refuse_another_program() {
  { [ ! -e "$folder/kolk" ] && [ ! -L "$folder/kolk" ]; } || is_kolk "$folder/kolk" ||
    fail "$folder/kolk is another program, or a kolk that this installer did not put there. Remove it, or set KOLK_INSTALL_DIR to another folder."
}

# download NAME FILE MOST_BYTES
download() {
  if has curl; then
    curl -gfsSL --connect-timeout 30 --speed-limit 1 --speed-time 60 --max-filesize "$3" -o "$2" "$url/$1"
  elif has wget; then
    wget -q -T 60 -t 2 -O "$2" "$url/$1"
  else
    fail "it needs curl or wget. Install one of them."
  fi || fail "the download of $shown_url/$1 failed. Check the network, that address, and that the disk has room."
}

# The openssl in macOS lacks Ed25519, and small Linux images have no ssh-keygen. Either is enough.
is_signed() {
  if has ssh-keygen && ssh-keygen '-?' 2>&1 | grep -q -e '-Y verify'; then
    printf 'kolk %s\n' "$key" >"$work/signers"
    ssh-keygen -Y verify -f "$work/signers" -I kolk -n $namespace -s "$work/signature" <"$work/checksums" >/dev/null 2>&1
  elif has openssl && openssl pkeyutl -help 2>&1 | grep -q -e -rawin; then
    # The key in DER, the bare signature, and the bytes that OpenSSH signs.
    { printf '\060\052\060\005\006\003\053\145\160\003\041\000' &&
      printf %s "${key#* }" | openssl base64 -d -A | tail -c 32; } >"$work/key"
    grep -v -e '^-----' "$work/signature" | tr -d '\n' | openssl base64 -d -A | tail -c 64 >"$work/bare"
    { printf 'SSHSIG\000\000\000\014%s\000\000\000\000\000\000\000\006sha512\000\000\000\100' $namespace &&
      openssl dgst -sha512 -binary <"$work/checksums"; } >"$work/signed"
    openssl pkeyutl -verify -pubin -keyform DER -inkey "$work/key" -rawin -in "$work/signed" -sigfile "$work/bare" >/dev/null 2>&1
  else
    fail "checking the signature needs ssh-keygen (OpenSSH 8.1 or later) or OpenSSL 3. Install one of them."
  fi
}

sha256() {
  if has sha256sum; then sha256sum; elif has shasum; then shasum -a 256; else openssl dgst -sha256 -r; fi | cut -c 1-64
}

read_release() {
  download CHECKSUMS.sig "$work/download" 100000
  LC_ALL=C tr -d '\r\357\273\277' <"$work/download" >"$work/both"
  LC_ALL=C sed '/^-----BEGIN SSH SIGNATURE-----$/,$d' "$work/both" >"$work/checksums"
  LC_ALL=C sed -n '/^-----BEGIN SSH SIGNATURE-----$/,$p' "$work/both" >"$work/signature"
  is_signed ||
    fail "$shown_url/CHECKSUMS.sig does not have a valid signature by kolk's release key. Check that address, and notify its publisher."
  version=$(sed -n '1s/^kolk //p' "$work/checksums")
  checksum=$(sed -n "s/^\([0-9a-f]\{64\}\)  $asset\$/\1/p" "$work/checksums")
  [ -n "$checksum" ] || fail "release $version has no build for $os-$cpu. Build kolk in a checkout: npm run dist"
}

# The download goes next to its destination, so that one rename installs it.
put_in_place() {
  { mkdir -p "$folder" && draft=$(mktemp "$folder/.kolk-new-XXXXXXXX"); } 2>/dev/null ||
    fail "$folder cannot be written. Set KOLK_INSTALL_DIR to a folder of your own."
  printf 'Downloading kolk %s for %s.\n' "$version" "$os-$cpu"
  download "$asset" "$draft" 500000000
  [ "$(sha256 <"$draft")" = "$checksum" ] ||
    fail "$shown_url/$asset does not match its signed checksum. Try again; if it keeps failing, notify the publisher."
  chmod 755 "$draft"
  [ "$("$draft" --version </dev/null)" = "kolk $version" ] ||
    fail "release $version does not start on this machine. Check that the disk has room, and that $folder allows executables."
  refuse_another_program
  mv -f "$draft" "$folder/kolk"
  printf 'Installed kolk %s as %s.\n' "$version" "$folder/kolk"
}

# is_installed FILE: compares files, not paths. dash, bash, busybox and POSIX.1-2024 have -ef.
is_installed() {
  # shellcheck disable=SC3013
  [ "$1" -ef "$folder/kolk" ]
}

is_on_path() {
  rest=$PATH:
  while [ -n "$rest" ]; do
    if is_installed "${rest%%:*}/kolk"; then return; fi
    rest=${rest#*:}
  done
  return 1
}

advise_on_path() {
  quoted=\'$(printf '%s\n' "$folder" | sed "s/'/'\\\\''/g")\'
  case ${SHELL:-}:$os in
    */fish:*)
      printf 'That folder is not on your PATH. Run:\n\n  fish_add_path %s\n\n' "$quoted"
      return
      ;;
    */zsh:*) file=.zshrc ;;
    */bash:macos) file=.bash_profile ;;
    */bash:*) file=.bashrc ;;
    *) file=.profile ;;
  esac
  printf 'That folder is not on your PATH. Run this line, and add it to ~/%s:\n\n' $file
  printf '  export PATH=%s:"%s"\n\n' "$quoted" "\$PATH"
}

advise() {
  first=$(command -v kolk) || :
  if ! is_on_path; then
    advise_on_path
  elif ! is_installed "$first"; then
    printf 'Another kolk comes before it on your PATH: %s. Remove that one.\n' "$first"
  fi
  echo "Start it in a project with: kolk"
}

find_release
find_target
find_folder
refuse_another_program
draft=''
work=$(mktemp -d "${TMPDIR:-/tmp}/kolk-install-XXXXXXXX") || fail "there is no temporary folder. Set TMPDIR to one."
trap 'rm -rf "$work" ${draft:+"$draft"}' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
read_release
put_in_place
advise
}
