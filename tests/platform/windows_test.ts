// What kolk decides on Windows. It is all pure, so it runs on any system.
import assert from "node:assert/strict";
import { windowsEssentials, withPosixNames } from "../../src/platform/environment.ts";
import { WINDOWS_PATHS as paths } from "../../src/platform/windows/paths.ts";
import { gitBashCandidates, launchOf, programFiles } from "../../src/platform/windows/programs.ts";

const raw = String.raw;

Deno.test("every spelling of a Windows path comes to one form", () => {
  const spellings = [raw`C:\app\a.ts`, "c:/app/a.ts", raw`\\?\C:\app\a.ts`, "/c/app/a.ts", raw`\app\a.ts`, "/app/a.ts"];
  for (const typed of spellings) assert.equal(paths.fromTyped(typed, "C:/other"), "C:/app/a.ts", typed);
  assert.equal(paths.fromTyped(raw`src\a.ts`, "C:/app"), "src/a.ts");
  assert.equal(paths.fromSystem(raw`\\?\UNC\nas\work\a.ts`), "//nas/work/a.ts");
  assert.deepEqual(["C:/a/b", "//nas/work/a", "/tmp"].map(paths.rootOf), ["C:/", "//nas/work/", "/"]);
  assert.deepEqual([".git. ", "key::$DATA", "..", "a.b"].map(paths.nameOpened), [".git", "key", "..", "a.b"]);
});

Deno.test("paths are joined and compared with forward slashes, whatever their letter case", () => {
  assert.equal(paths.join("C:/app", raw`src\a.ts`), "C:/app/src/a.ts");
  assert.equal(paths.relative("c:/APP", "C:/app/src/a.ts"), "src/a.ts");
  assert.equal(paths.relative("C:/app", "D:/a.ts"), "D:/a.ts");
  assert.deepEqual([paths.resolve("C:/app", "../b"), paths.resolve("/", "tmp/../etc")], ["C:/b", "/etc"]);
  assert.deepEqual(["C:/app", "C:/"].map(paths.dirname), ["C:/", "C:/"]);
  const inside = ["c:/App/a", "C:/app", "C:/apple", "D:/app/a"].map((path) => paths.isWithin("C:/app", path));
  assert.deepEqual(inside, [true, true, false, false]);
});

Deno.test("a backslash parts names in a command and in a rule, except where it escapes", () => {
  assert.equal(paths.fromShell(raw`c:\\app\\\[id]\\*`), raw`C:/app/\[id]/*`);
  assert.equal(paths.fromPattern(raw`c:\app\secrets\**`), "C:/app/secrets/**");
  assert.equal(paths.fromPattern(raw`app/\[id]/a`), raw`app/\[id]/a`);
});

Deno.test("the shell is the bash of Git for Windows, and programs go by their endings", () => {
  for (const git of ["D:/Tools/Git/cmd/git.exe", "D:/Tools/Git/mingw64/bin/git.exe"]) {
    assert.ok(gitBashCandidates(git, {}).includes("D:/Tools/Git/bin/bash.exe"), git);
  }
  const env = { PATH: raw`C:\Windows\System32`, PROGRAMFILES: raw`C:\Program Files`, LOCALAPPDATA: "relative" };
  assert.deepEqual(gitBashCandidates(undefined, env), ["C:/Program Files/Git/bin/bash.exe"]);
  assert.deepEqual(programFiles("C:/npm/claude").filter((file) => !/\.\w+$/.test(file)), []);
  assert.ok(programFiles("C:/npm/claude").includes("C:/npm/claude.cmd"));
  assert.deepEqual(programFiles("C:/a/B.EXE"), ["C:/a/B.EXE"]);
});

Deno.test("variables get the names that kolk reads", () => {
  const env = withPosixNames({ Path: "p", SystemRoot: "r", UserProfile: raw`C:\Users\me`, HOME: "/home/me", key: "k" });
  assert.deepEqual([env.PATH, env.HOME, env.KEY], ["p", "C:/Users/me", "k"]);
  assert.deepEqual(windowsEssentials(env), { SYSTEMROOT: "r" });
});

Deno.test("a script reaches bash whole, by a variable that its programs do not see", () => {
  const script = raw`printf '%s|' 'a\\b' "$1" "$KOLK_SCRIPT"; echo late >&2`;
  const { argv: [, ...args], env } = launchOf(["C:/Git/bin/bash.exe", "-c", script, "sh", "one"], {}, "exec 2>&1; ");
  assert.ok(args.every((arg) => !arg.includes("\\")));
  const { stdout } = new Deno.Command("bash", { args, env }).outputSync();
  assert.equal(new TextDecoder().decode(stdout), raw`a\\b|one||late` + "\n");
  assert.deepEqual(launchOf(["npx", "-c", "x"], {}), { argv: ["npx", "-c", "x"], env: {} });
});
