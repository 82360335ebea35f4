import type { Context } from "hono";
import type * as z from "zod/mini";
import type { AuthorizedRequest, ServerContext } from "./request_context.ts";

type Answer = Response | Promise<Response>;

/** Both the server and its OpenAPI document are built from these. */
export interface RouteDescription {
  method: "GET" | "POST";
  path: string;
  summary: string;
  query?: z.ZodMiniObject;
  body?: z.ZodMiniType;
  status?: number;
  /** Maps each media type to the schema of the response, or of one streamed item. Null if there is none. */
  responses: Record<string, z.ZodMiniType | null>;
  errors?: Record<number, string>;
}

export interface Route extends RouteDescription {
  handle(request: AuthorizedRequest): Answer;
}

/** A route that needs no token. `request` is set only for an authenticated caller. */
export interface PublicRoute extends RouteDescription {
  handlePublic(c: Context, server: ServerContext, request: AuthorizedRequest | undefined): Answer;
}

export const JSON_TYPE = "application/json";
export const SSE_TYPE = "text/event-stream";
export const NDJSON_TYPE = "application/x-ndjson";
export const PAGE = { "text/html": null };
