import type { Context } from "hono";
import type * as z from "zod/mini";
import type { AuthorizedRequest, ServerContext } from "./request_context.ts";

type Answer = Response | Promise<Response>;

/** What both the server and its OpenAPI document are made from. */
export interface RouteDescription {
  method: "GET" | "POST";
  path: string;
  summary: string;
  query?: z.ZodMiniObject;
  body?: z.ZodMiniType;
  /** The status of success, if it is not 200. */
  status?: number;
  /** By media type, the schema of the answer, or of one item of a stream. Null where there is none. */
  responses: Record<string, z.ZodMiniType | null>;
  /** Besides those that any request can get. */
  errors?: Record<number, string>;
}

export interface Route extends RouteDescription {
  handle(request: AuthorizedRequest): Answer;
}

/** One that a stranger can reach as well. It gets an `exchange` only for a caller who is known. */
export interface PublicRoute extends RouteDescription {
  handlePublic(c: Context, server: ServerContext, request: AuthorizedRequest | undefined): Answer;
}

export const JSON_TYPE = "application/json";
export const SSE_TYPE = "text/event-stream";
export const NDJSON_TYPE = "application/x-ndjson";
export const PAGE = { "text/html": null };
