// Regenerates the catalog of hosted models from LiteLLM's (MIT licence): deno task catalog [address or file]
import { pathToFileURL } from "node:url";
import { convertCatalog } from "./catalog/convert.ts";

const SOURCE = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const TARGET = new URL("../src/providers/catalog/models.json", import.meta.url);

const [source = SOURCE] = Deno.args;
try {
  const response = await fetch(/^https?:/.test(source) ? source : pathToFileURL(source));
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const services = Object.entries(convertCatalog(await response.json()));
  // One model to a line keeps the diff of a refresh readable.
  const sections = services.map(([service, models]) => {
    const lines = Object.entries(models).map(([name, entry]) =>
      `    ${JSON.stringify(name)}: ${JSON.stringify(entry)}`
    );
    return `  "${service}": {\n${lines.join(",\n")}\n  }`;
  });
  Deno.writeTextFileSync(TARGET, `{\n${sections.join(",\n")}\n}\n`);
  console.log(services.map(([service, models]) => `${service}: ${Object.keys(models).length}`).join(", "));
} catch (error) {
  console.error(`The catalog was not changed. Cannot use ${source}: ${error instanceof Error ? error.message : error}`);
  Deno.exit(1);
}
