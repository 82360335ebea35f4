import { CHAT_ROUTES } from "./chat_routes.ts";
import { openApiDocument } from "./openapi.ts";
import { HOME_ROUTE, PAGE_ROUTES } from "./page_routes.ts";
import { PAIR_ROUTE, PAIRING_ROUTES } from "./pairing_routes.ts";
import { type DoorRoute, JSON_TYPE, type Route } from "./route.ts";
import { health } from "./schemas.ts";
import { SESSION_ROUTES } from "./session_routes.ts";

export const ROUTES: readonly (Route | DoorRoute)[] = [
  {
    method: "GET",
    path: "/health",
    summary: "Whether the server is up",
    gives: { [JSON_TYPE]: health },
    greet: (c) => c.json({ status: "ok" }),
  },
  ...SESSION_ROUTES,
  ...CHAT_ROUTES,
  PAIR_ROUTE,
  ...PAIRING_ROUTES,
  {
    method: "GET",
    path: "/openapi.json",
    summary: "This document",
    gives: { [JSON_TYPE]: null },
    handle: ({ c }) => c.json(openApiDocument(ROUTES)),
  },
  HOME_ROUTE,
  ...PAGE_ROUTES,
];
