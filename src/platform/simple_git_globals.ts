// This must be imported before simple-git, whose dependencies use these globals as they load.
import "./commonjs.ts";

// With DEBUG set, they would print environments and unmasked diffs. Commands keep it, from the captured environment.
Deno.env.delete("DEBUG");
