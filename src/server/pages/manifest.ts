import { ICON } from "./layout.ts";

/** The icon is within it, since a browser would fetch one without the cookie. */
export const MANIFEST = {
  id: "/",
  name: "kolk",
  short_name: "kolk",
  start_url: "/",
  display: "standalone",
  background_color: "#111117",
  theme_color: "#5b3fd1",
  icons: [{ src: `data:image/svg+xml,${encodeURIComponent(ICON)}`, sizes: "any", type: "image/svg+xml" }],
};
