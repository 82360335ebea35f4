import { isAbsolute, isWithin, join } from "../platform/paths.ts";
import { SCRATCH } from "./floor/system.ts";
import { namesOf } from "./glob.ts";
import type { PolicyPaths } from "./policy.ts";
import { xdgCache } from "./sandbox/caches.ts";
import { GENERATED } from "./walk.ts";

const HOME_CACHES = [
  ...[".cache", "Library/Caches", "Library/Developer/Xcode/DerivedData", "AppData/Local/Temp"],
  ...[".npm", ".pnpm-store", ".local/share/pnpm/store", ".yarn/berry/cache", ".bun/install/cache", ".node-gyp"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".ivy2/cache", ".nuget/packages"],
];

/** Whether a real path lies in a temporary folder, a cache or a folder of installed dependencies. */
export function isDisposable(path: string, places: PolicyPaths): boolean {
  const { root, home, project, env, realPath } = places;
  const base = [root, project, home].find((folder) => folder && isWithin(folder, path)) ?? "";
  if (namesOf(path.slice(base.length)).some((name) => GENERATED.test(name))) return true;
  const folders = [
    ...["/tmp", ...SCRATCH, env.TMPDIR ?? "", env.TEMP ?? "", xdgCache(places)].filter(isAbsolute),
    ...HOME_CACHES.map((name) => join(home, name)),
  ];
  return folders.map(realPath).some((folder) => {
    if (!isWithin(folder, path) || (base && isWithin(folder, base))) return false;
    // A project or a home may itself lie in a temporary folder. What stands beside it there is someone's work too.
    const top = join(folder, namesOf(path.slice(folder.length))[0] ?? "");
    return ![root, project, home].some((own) => own && isWithin(top, own));
  });
}
