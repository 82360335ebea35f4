export const ON_WINDOWS: boolean = Deno.build.os === "windows";
