import * as z from "zod/mini";
import { APIS, EFFORTS, MODEL_SIZES } from "../protocol/choices.ts";

/** An object schema whose keys are all optional. */
function section<Shape extends z.core.$ZodShape>(shape: Shape): ReturnType<typeof z.partial<z.ZodMiniObject<Shape>>> {
  return z.partial(z.object(shape));
}

const name = z.string().check(z.minLength(1));
const count = z.int().check(z.positive());
const amount = z.number().check(z.nonnegative());
const flag = z.boolean();
const table = z.record(z.string(), z.unknown());

/** In US dollars per million tokens. */
const rates = z.object({
  input: amount,
  output: amount,
  cacheRead: z.optional(amount),
  cacheWrite: z.optional(amount),
});

const modelOptions = section({
  num_ctx: z.int().check(z.gte(512)),
  temperature: amount,
  top_p: amount.check(z.lte(1)),
  top_k: z.int().check(z.nonnegative()),
  min_p: amount.check(z.lte(1)),
  presence_penalty: z.number(),
  repeat_penalty: amount,
  maxOutput: count,
  price: rates,
  size: z.enum(MODEL_SIZES),
  guided: flag,
  vision: flag,
  thinking: z.union([flag, z.enum(["low", "medium", "high", "max"])], "expected true, false, low, medium, high or max"),
});

const orchestration = section({
  enabled: flag,
  autoOrchestrate: flag,
  maxConcurrent: count,
  subagentMaxIterations: count,
  defaultModel: name,
  approvals: z.enum(["refuse", "ask"]),
});

const sandbox = section({
  enabled: flag,
  network: z.enum(["allow", "deny"]),
  writable: z.array(name),
  autoAllow: flag,
});

const endpoint = z.union(
  [
    name,
    z.object({
      baseUrl: name,
      provider: z.optional(z.enum(["ollama", "openai"])),
      api: z.optional(z.enum(APIS)),
      apiKeyEnv: z.optional(name),
      headers: z.optional(z.record(z.string(), z.string())),
      billing: z.optional(z.enum(["paid", "free", "local"])),
      // The router validates this and `slots` itself, and only warns about bad values.
      concurrency: z.optional(z.unknown()),
    }),
  ],
  'expected an address, or an object such as {"baseUrl": "http://gpu:8000/v1", "apiKeyEnv": "GPU_KEY"}',
);

export const settingsSchema = section({
  $schema: z.string(),
  models: section({
    provider: z.enum(["ollama", "openai"]),
    baseUrl: name,
    default: name,
    keepLoadedMinutes: amount,
    options: z.record(z.string(), modelOptions),
  }),
  effort: section({
    default: z.enum(EFFORTS),
    tiers: section({ low: name, medium: name, high: name, max: name, ultra: name }),
  }),
  agent: section({ maxToolIterations: count }),
  session: section({ compactionThreshold: count, compactionKeepRecent: count }),
  storage: section({ dbPath: name }),
  security: section({
    allowRules: z.array(
      z.union(
        [z.string(), z.object({ tool: name, pattern: z.string() })],
        'expected a rule such as "allow bash(git *)"',
      ),
    ),
    passEnv: z.array(name),
    rateLimits: section({
      enabled: flag,
      perTool: z.record(z.string(), section({ perMinute: amount, perSession: amount })),
    }),
  }),
  memory: section({
    semantic: section({
      enabled: flag,
      provider: name,
      embeddingModel: name,
      rankingWeights: section({ similarity: amount, importance: amount, recency: amount }),
      recencyHalflifeDays: amount,
      maxMemories: count,
      availabilityCheckTtlMs: amount,
      autoBackfillOnStart: flag,
    }),
  }),
  index: section({ enabled: flag, maxFiles: count }),
  acp: orchestration,
  orchestration,
  mcpServers: table,
  hooks: table,
  endpoints: z.record(z.string(), endpoint),
  slots: table,
  ladders: z.record(z.string(), z.array(name)),
  continuity: section({
    mode: z.union([flag, z.enum(["on", "off"])], "expected on or off"),
    select: z.enum(["ask", "auto"]),
    resume: z.enum(["auto", "manual"]),
    preferred: z.union([name, z.array(name)], "expected a list of models"),
  }),
  sandbox: z.union(
    [flag, sandbox],
    'expected true, false or an object such as {"enabled": true, "network": "deny", "writable": ["~/out"], "autoAllow": true}',
  ),
  undo: z.union(
    [flag, section({ exclude: z.array(name) })],
    'expected true, false or an object such as {"exclude": ["data/"]}',
  ),
  subagent_network: z.enum(["auto", "on", "off"]),
  saga: section({ maxChapters: count, maxCost: amount, timeoutMinutes: count, maxFruitless: count }),
  webSearch: z.object({
    provider: z.enum(["searxng", "brave", "tavily"]),
    url: z.optional(name),
    apiKeyEnv: z.optional(name),
  }),
  diagnostics: flag,
  keybindings: z.record(z.string(), z.union([name, z.array(name)], 'expected keys such as "ctrl+o"')),
  vim: flag,
  theme: name,
  check: z.union([name, z.literal(false)], "expected a command or false"),
});

export type Settings = z.infer<typeof settingsSchema>;
export type Rates = z.infer<typeof rates>;
export type ModelOptions = z.infer<typeof modelOptions>;
