// Whatever commands, saves, kills and undos follow each other, the user can get back all that there was between turns.
// KOLK_PROPERTY_RUNS and KOLK_PROPERTY_SEED choose a longer or another run.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { History } from "../../src/agent/history.ts";
import { Git } from "../../src/platform/git.ts";
import { realPath } from "../../src/platform/paths.ts";
import { SessionChangeTracker } from "../../src/session/change_tracking.ts";
import { Store } from "../../src/store/store.ts";
import type { Shell } from "../../src/tools/shell/shell.ts";
import { Scratch } from "../support/scratch.ts";

/** Each is replaced by a text that no other file has. */
const NEW = "@";
const FILES = ["a", "b", "d/a", "d/e/f", ".env", "data/x", "data/2025/y", "lib/n"];
const OUTSIDE = ["../far/p", "../far/q"];

const inside = fc.constantFrom(...FILES);
const anywhere = fc.constantFrom(...FILES, ...OUTSIDE);
const folder = fc.constantFrom("d", "d/e", "data", "data/2025", "lib", "moved", "../far/box");
const git = fc.tuple(
  fc.constantFrom("git", "git", "git -C lib"),
  fc.constantFrom(
    ...["init -q", "add -A", "commit -qam Work", "stash -q", "stash -qu", "stash pop -q", "checkout -q -- ."],
    ...["reset -q --hard", "reset -q --hard HEAD~", "clean -qfdx", "switch -qc other", "switch -q -", "rm -qrf d"],
  ),
).map((words) => words.join(" "));
const operation = fc.oneof(
  { weight: 2, arbitrary: anywhere.map((at) => `echo ${NEW} > ${at}`) },
  anywhere.map((at) => `rm -f ${at}`),
  { weight: 3, arbitrary: fc.tuple(anywhere, anywhere).map(([from, to]) => `mv ${from} ${to}`) },
  fc.tuple(anywhere, anywhere).map(([from, to]) => `cp ${from} ${to}`),
  fc.tuple(folder, folder).map(([from, to]) => `mv ${from} ${to}`),
  folder.map((at) => `rm -rf ${at}`),
  fc.oneof(folder, inside).map((at) => `rm -rf ${at}; mkdir -p ${at}`),
  folder.map((at) => `tar cf packed.tar ${at} && rm -r ${at}`),
  fc.constant("tar xf packed.tar && rm packed.tar"),
  fc.tuple(inside, inside).map(([to, at]) => `ln -sfn "$PWD/${to}" ${at}`),
  fc.constantFrom("rm .gitignore", "echo d/ >> .gitignore", "rm -rf .git", "rm -rf lib/.git", "chmod 700 d"),
  { weight: 3, arbitrary: git },
);
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      command: fc.array(operation, { minLength: 1, maxLength: 3 }).map((all) => all.join("; ")),
      savedMeanwhile: fc.option(inside, { freq: 2 }),
      isKilled: fc.integer({ min: 0, max: 7 }).map((n) => n === 7),
    }),
  },
  fc.record({ write: anywhere }),
  fc.record({ save: anywhere }),
);
const action = fc.oneof(
  { weight: 4, arbitrary: fc.record({ turn: fc.array(step, { minLength: 1, maxLength: 3 }) }) },
  fc.record({ save: anywhere }),
  {
    weight: 3,
    arbitrary: fc.record({
      way: fc.constantFrom("undo", "undo", "rewind", "redo" as const),
      count: fc.constantFrom(1, 1, 2, Infinity),
      onConflict: fc.constantFrom("keep", "overwrite" as const),
      killedAfter: fc.option(fc.nat(6), { freq: 2 }),
    }),
  },
);
type Action = typeof action extends fc.Arbitrary<infer Value> ? Value : never;

/** A project, its user, and a kolk that may be killed and resumed. */
class World {
  /** The texts that were in some file at the start or end of a turn, and that the user has not overwritten. */
  readonly owed = new Set<string>();
  readonly #s = new Scratch();
  #count = 0;
  #store!: Store;
  #keeper!: SessionChangeTracker;

  async start(hasGit: boolean) {
    const s = this.#s;
    s.write({
      ".gitignore": ".env\ndata/\n",
      ...Object.fromEntries([...FILES, ...OUTSIDE].map((at) => [at, this.#text()])),
    });
    if (hasGit) this.#sh("git init -q; git add -A; git commit -qm A; cd lib; git init -q; git add n; git commit -qm N");
    s.write({ a: this.#text(), "lib/n": this.#text(), untracked: this.#text() });
    await this.#resume();
    this.#store.sessions.create({ id: "s", project: s.project, cwd: s.project, title: "", choices: {} } as never);
  }

  async act(action: Action) {
    this.#noteBoundary();
    if ("save" in action) this.#save(action.save);
    else if ("turn" in action) await this.#turn(action.turn);
    else await this.#travel(action);
    this.#noteBoundary();
  }

  /** Takes back all turns, and gives the texts that are then in no plain file. */
  async missing(): Promise<string[]> {
    const timeline = await this.#keeper.undoStack();
    await timeline.finish(true);
    if ((await timeline.undo(Infinity, "overwrite")).isUnfinished) await timeline.finish(true);
    const found = this.#textsIn(["project", "far", "home/.kolk/rescued"]);
    return [...this.owed.difference(found)];
  }

  async end() {
    await this.#keeper.close();
    this.#store.db.close();
    await this.#s.dispose();
  }

  async #turn(steps: Extract<Action, { turn: unknown }>["turn"]) {
    const setting = { emit: () => {}, signal: new AbortController().signal, user: undefined };
    await this.#keeper.beginTurn(`turn ${++this.#count}`, "Go", false);
    for (const step of steps) {
      if ("save" in step) this.#save(step.save);
      else if ("write" in step) {
        const path = realPath(this.#s.path(step.write));
        await this.#keeper.track({ kind: "write", path }, setting, () => (this.#write(path), { text: "" }));
      } else {
        const command = step.command.replaceAll(NEW, () => this.#text().trim());
        await this.#keeper.track({ kind: "command", command }, setting, () => {
          this.#sh(command);
          if (step.savedMeanwhile) this.#save(step.savedMeanwhile);
          if (step.isKilled) this.#store.db.close();
          return { text: "" };
        });
        if (step.isKilled) return await this.#resume();
      }
    }
    await this.#keeper.endTurn();
  }

  /** A kill is played by closing the database, and failing every later change to a file. */
  async #travel({ way, count, onConflict, killedAfter }: Extract<Action, { way: unknown }>) {
    const timeline = await this.#keeper.undoStack();
    const real = { renameSync: Deno.renameSync, removeSync: Deno.removeSync, chmodSync: Deno.chmodSync };
    let left = killedAfter ?? Infinity;
    for (const [name, call] of Object.entries(real)) {
      const mortal = (...args: unknown[]) => {
        if (left-- === 0) this.#store.db.close();
        if (left < 0) throw new Error("killed");
        return (call as (...args: unknown[]) => void)(...args);
      };
      Object.assign(Deno, { [name]: mortal });
    }
    try {
      await timeline.finish(onConflict === "keep") ?? await timeline[way](count, onConflict);
    } catch (error) {
      if (left >= 0) throw error;
    } finally {
      Object.assign(Deno, real);
    }
    if (left < 0) await this.#resume();
  }

  async #resume() {
    const { home, kolkHome, project: root, env } = this.#s;
    await this.#keeper?.close();
    const store = this.#store = await Store.open(join(kolkHome, "kolk.db"));
    this.#keeper = new SessionChangeTracker({
      store,
      sessionId: "s",
      places: { home, kolkHome, ownFiles: [], root, cwd: root, env, realPath },
      history: new History(store, "s", store.sessions.get("s")?.head ?? null),
      shell: { jobs: new Map() } as unknown as Shell,
      git: new Git(root, env),
      settings: {},
      workingDirectory: { update: () => {} },
      warn: () => {},
    });
  }

  #save(path: string) {
    this.owed.delete(this.#s.read(path) ?? "");
    this.#write(this.#s.path(path));
  }

  #write(path: string) {
    try {
      Deno.writeTextFileSync(path, this.#text());
    } catch { /* A folder is in its place, or its own folder is gone. */ }
  }

  #noteBoundary() {
    for (const text of this.#textsIn(["project", "far"])) this.owed.add(text);
  }

  #textsIn(folders: string[]): Set<string> {
    const below = (folder: string): string[] =>
      readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".git").flatMap((entry) =>
        entry.isDirectory() ? below(join(folder, entry.name)) : entry.isFile() ? join(folder, entry.name) : []
      );
    const files = folders.map((name) => join(this.#s.root, name)).filter((path) => existsSync(path)).flatMap(below);
    return new Set(files.map((path) => Deno.readTextFileSync(path)).filter((text) => /^text-\d+\n$/.test(text)));
  }

  #text(): string {
    return `text-${++this.#count}\n`;
  }

  #sh(script: string) {
    const { project: cwd, env, root } = this.#s;
    new Deno.Command("sh", {
      args: ["-c", script],
      cwd,
      env: { ...env, GIT_CEILING_DIRECTORIES: root },
      clearEnv: true,
    })
      .outputSync();
  }
}

Deno.test(
  { name: "no content from between turns is ever lost", sanitizeOps: false, sanitizeResources: false },
  () =>
    fc.assert(
      fc.asyncProperty(fc.boolean(), fc.array(action, { minLength: 2, maxLength: 7 }), async (hasGit, actions) => {
        const world = new World();
        try {
          await world.start(hasGit);
          for (const action of actions) await world.act(action);
          assert.ok(world.owed.size > 5);
          assert.deepEqual(await world.missing(), []);
        } finally {
          await world.end();
        }
      }),
      {
        seed: Number(Deno.env.get("KOLK_PROPERTY_SEED") ?? 1),
        numRuns: Number(Deno.env.get("KOLK_PROPERTY_RUNS") ?? 60),
      },
    ),
);
