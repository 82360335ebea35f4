import type * as z from "zod/mini";
import { sessionCommand } from "../../protocol/commands.ts";
import { asJsonSchema, sessionEvent } from "../../protocol/json_schema.ts";
import { sessionSummary } from "../../protocol/session_summary.ts";
import { OPEN_ROUTES, PAIRING_ROUTE } from "../access/permissions.ts";
import { TOKEN_COOKIE } from "./browser_scope.ts";
import { JSON_TYPE, type RouteDescription } from "./route.ts";
import { chatEvent, chatResult, problem } from "./schemas.ts";

type Document = Record<string, unknown>;

const NAMED: Record<string, z.ZodMiniType> = {
  Event: sessionEvent,
  Command: sessionCommand,
  Session: sessionSummary,
  ChatResult: chatResult,
  ChatEvent: chatEvent,
  Problem: problem,
};

export function openApiDocument(routes: readonly RouteDescription[]): Document {
  const byPath = Map.groupBy(routes, ({ path }) => path.replace(":id", "{id}"));
  return {
    openapi: "3.1.0",
    info: { title: "kolk", version: "1", description: "For a stream, the schema is that of one item." },
    security: [{ token: [] }, { cookie: [] }],
    paths: Object.fromEntries(
      [...byPath].map(([path, all]) => [
        path,
        Object.fromEntries(all.map((route) => [route.method.toLowerCase(), operation(route)])),
      ]),
    ),
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        cookie: { type: "apiKey", in: "cookie", name: TOKEN_COOKIE },
      },
      schemas: Object.fromEntries(Object.entries(NAMED).map(([name, schema]) => [name, asJsonSchema(schema)])),
    },
  };
}

function operation(
  { method, path, summary, query, body, status = 200, responses, errors }: RouteDescription,
): Document {
  const refusal = (description: string): Document => ({ description, content: content({ [JSON_TYPE]: problem }) });
  return {
    summary,
    ...[...OPEN_ROUTES, PAIRING_ROUTE].includes(`${method} ${path}`) && { security: [] },
    parameters: [
      ...path.includes(":id") ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : [],
      ...Object.entries(query?.shape ?? {}).map(([name, schema]) => ({ name, in: "query", schema: schemaOf(schema) })),
      ...query?.shape.after ? [{ name: "Last-Event-ID", in: "header", schema: schemaOf(query.shape.after) }] : [],
    ],
    ...body && { requestBody: { required: !body.safeParse({}).success, content: content({ [JSON_TYPE]: body }) } },
    responses: {
      [status]: { description: "Success", content: content(responses) },
      ...Object.fromEntries(Object.entries(errors ?? {}).map(([code, why]) => [code, refusal(why)])),
      "4XX": refusal("The request was rejected; the response says why"),
    },
  };
}

function content(types: RouteDescription["responses"]): Document {
  return Object.fromEntries(Object.entries(types).map(([type, of]) => [type, of ? { schema: schemaOf(of) } : {}]));
}

function schemaOf(schema: z.core.$ZodType): Document {
  const name = Object.keys(NAMED).find((key) => NAMED[key] === schema);
  return name ? { $ref: `#/components/schemas/${name}` } : asJsonSchema(schema);
}
