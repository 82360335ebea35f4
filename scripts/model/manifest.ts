import * as z from "zod/mini";

const Layer = z.object({ mediaType: z.string(), digest: z.string(), size: z.number() });

/** How Ollama describes a model, on disk and in its library. */
export const Manifest = z.object({ config: Layer, layers: z.array(Layer) });
export type Manifest = z.infer<typeof Manifest>;
