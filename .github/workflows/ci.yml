# Tests every change, and runs its build on each target. A tag such as v1.2.3 also publishes that build.
name: ci

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  DENO_VERSION: 2.9.6
  NO_COLOR: "1"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - run: deno task check
      - if: runner.os != 'Windows'
        run: deno task test && deno task test:shipping
      # The other tests need a POSIX system.
      - if: runner.os == 'Windows'
        run: deno test -A --frozen --no-check tests/platform/self_replace_test.ts tests/release/checksums_test.ts

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - name: Make a key for this run alone
        if: github.ref_type != 'tag'
        run: ssh-keygen -q -t ed25519 -N '' -f "$RUNNER_TEMP/key"
      - name: Take the release key, and hold it and the tag against the checkout
        if: github.ref_type == 'tag'
        env:
          KEY: ${{ secrets.KOLK_RELEASE_KEY }}
        run: |
          fail() { echo "::error::$1 See docs/dev/releasing.md."; exit 1; }
          [ "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)" ] || fail "The tag is not the version in deno.json."
          (umask 077 && printf '%s\n' "$KEY" >"$RUNNER_TEMP/key")
          [ "$(ssh-keygen -y -f "$RUNNER_TEMP/key" | cut -d ' ' -f 1,2)" = "$(cut -d ' ' -f 1,2 release.pub)" ] ||
            fail "The secret KOLK_RELEASE_KEY is not the private half of release.pub."
      # The older release is only for testing an update. It is never published.
      - run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/latest/download"
          deno task release --key "$RUNNER_TEMP/key" --url "$url" --out "$RUNNER_TEMP/built/older" --version 0.0.1
          deno task release --key "$RUNNER_TEMP/key" --url "$url" --out "$RUNNER_TEMP/built/release"
      - uses: actions/upload-artifact@v4
        with:
          name: built
          path: ${{ runner.temp }}/built
          retention-days: 3

  end-to-end:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - uses: actions/download-artifact@v5
        with:
          name: built
      - run: KOLK_RELEASE=release KOLK_OLDER_RELEASE=older deno task test:e2e
      - if: runner.os != 'Windows'
        run: KOLK_RELEASE_URL="file://$PWD/release" sh release/install.sh
      - if: runner.os == 'Windows'
        shell: powershell
        run: |
          $env:KOLK_RELEASE_URL = ([Uri] "$PWD\release").AbsoluteUri
          .\release\install.ps1
      - run: |
          export PATH="$HOME/.local/bin:$PATH"
          kolk -p /help </dev/null
          echo yes | kolk uninstall
          [ ! -e "$HOME/.local/bin/kolk" ]
          [ ! -e "$HOME/.kolk" ]

  publish:
    if: github.ref_type == 'tag'
    needs: [test, end-to-end]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: built
      - env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: >-
          gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY"
          --verify-tag --generate-notes --prerelease="$PRERELEASE"
