import { quoteWord } from "../../util/text.ts";
import type { ProjectFolder } from "./project_folder.ts";

const SCRIPTS = [
  "test.sh",
  "tests.sh",
  "run_tests.sh",
  "run-tests.sh",
  "runtests.sh",
  "scripts/test.sh",
  "scripts/test",
  "script/test",
  "test/run.sh",
  "tests/run.sh",
];

export function goTests(folder: ProjectFolder): string | undefined {
  return folder.has("go.mod") && folder.find(/_test\.go$/, { depth: 6 }).length > 0 ? "go test ./..." : undefined;
}

/** Rust's tests may be in any source file or comment, so they are taken for granted. */
export function cargoTests(folder: ProjectFolder): string | undefined {
  return folder.has("Cargo.toml") ? "cargo test -q" : undefined;
}

export function mavenTests(folder: ProjectFolder): string | undefined {
  if (!folder.has("pom.xml") || !hasJvmTests(folder)) return undefined;
  return `${wrapper(folder, "mvnw") ?? "mvn"} -q -B test`;
}

export function gradleTests(folder: ProjectFolder): string | undefined {
  const isBuild = folder.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts");
  return isBuild && hasJvmTests(folder) ? `${wrapper(folder, "gradlew") ?? "gradle"} test --console=plain` : undefined;
}

export function otherTests(folder: ProjectFolder): string | undefined {
  if (folder.has("mix.exs") && folder.has("test")) return "mix test";
  if (folder.has("Package.swift") && folder.has("Tests")) return "swift test";
  if (folder.has("Gemfile") && folder.has(".rspec", "spec/spec_helper.rb")) return "bundle exec rspec";
  return folder.has("phpunit.xml", "phpunit.xml.dist") ? "vendor/bin/phpunit" : undefined;
}

export function makeTarget(folder: ProjectFolder): string | undefined {
  const text = folder.text(["GNUmakefile", "makefile"].find((name) => folder.has(name)) ?? "Makefile");
  const targets = new Set([...text.matchAll(/^(\w[\w .-]{0,200}):(?!:?=)/gm)].flatMap((rule) => rule[1]!.split(" ")));
  const target = ["test", "tests", "check"].find((name) => targets.has(name));
  return target && `make ${target}`;
}

export function testScript(folder: ProjectFolder): string | undefined {
  const name = SCRIPTS.find((name) => folder.text(name) !== "");
  if (!name) return undefined;
  if (folder.isExecutable(name)) return `./${name}`;
  return name.endsWith(".sh") ? `bash ${name}` : undefined;
}

function hasJvmTests(folder: ProjectFolder): boolean {
  return folder.has("src/test") || folder.find(/(^|\/)src\/test\//, { depth: 8 }).length > 0;
}

function wrapper(start: ProjectFolder, name: string): string | undefined {
  const folder = start.lineage().find((folder) => folder.has(name));
  if (!folder) return undefined;
  const path = quoteWord(folder.path === start.path ? `./${name}` : start.pathTo(folder, name));
  return folder.isExecutable(name) ? path : `sh ${path}`;
}
