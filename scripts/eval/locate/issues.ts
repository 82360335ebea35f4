// Issue texts with their fixes, in SWE-bench's format.
import * as z from "zod/mini";
import { fileError } from "../../../src/platform/files.ts";
import { tryOrUndefined } from "../../../src/util/attempt.ts";
import { usageError } from "../../../src/protocol/errors.ts";
import { languageOf } from "../history/candidates.ts";
import { hasCommit, type Repository } from "../history/repository.ts";
import { faultsOf } from "./shown.ts";

const instance = z.object({
  instance_id: z.string().check(z.regex(/^\w[\w.-]*$/, "expected letters, digits, dots and dashes")),
  base_commit: z.string().check(z.regex(/^[\da-f]{40}([\da-f]{24})?$/i, "expected a full commit id")),
  problem_statement: z.string().check(z.regex(/\S/, "expected text")),
  patch: z.string().check(
    z.refine((patch) => tryOrUndefined(() => faultsOf(patch).length), "expected a patch that edits a file"),
  ),
}, "expected an object");

export type Instance = z.infer<typeof instance>;

export interface Issue {
  id: string;
  set: "issues";
  repository: Repository;
  parent: string;
  language: string;
  prompt: string;
  patch: string;
}

/** The file is a JSON array, or has one instance on each line. */
export function readInstances(path: string, ids?: string[]): Instance[] {
  const instances = valuesIn(path).map((value, index) => {
    const { data, error } = instance.safeParse(value);
    if (data) return data;
    const { path: field, message } = error.issues[0]!;
    throw usageError(`${[path, `instance ${index + 1}`, ...field].join(", ")}: ${message}. Use SWE-bench's format.`);
  });
  const unknown = ids?.find((id) => !instances.some(({ instance_id }) => instance_id === id));
  if (unknown) throw usageError(`${path} has no instance "${unknown}".`);
  return instances.filter(({ instance_id }) => !ids || ids.includes(instance_id));
}

function valuesIn(path: string): unknown[] {
  try {
    const text = Deno.readTextFileSync(path).trim();
    return text.startsWith("[") ? JSON.parse(text) : text.split(/\s*\n/).map((line) => JSON.parse(line));
  } catch (error) {
    if (error instanceof SyntaxError) throw usageError(`${path} is neither JSON nor JSON Lines: ${error.message}`);
    throw fileError(`read ${path}`, error);
  }
}

/** An instance belongs to the repository that has its commit, whatever the clone is called. */
export async function issuesIn(instances: Instance[], repositories: Repository[], limit = Infinity): Promise<Issue[]> {
  const issues: Issue[] = [];
  const missing: string[] = [];
  for (const { instance_id: id, base_commit: parent, problem_statement: prompt, patch } of instances) {
    const has = await Promise.all(repositories.map((repository) => hasCommit(repository, parent)));
    const repository = repositories[has.indexOf(true)];
    const language = faultsOf(patch).map(({ path }) => languageOf(path)).find(Boolean) ?? "other";
    if (!repository) missing.push(id);
    else if (issues.filter((issue) => issue.repository === repository).length < limit) {
      issues.push({ id, set: "issues", repository, parent, language, prompt, patch });
    }
  }
  if (!issues.length) throw usageError("No --repo has the base_commit of any instance. Use full clones.");
  if (missing.length) console.error(`Skipping ${missing.length}, such as ${missing[0]}: no --repo has their commit.`);
  return issues;
}
