import type { Environment } from "../platform/environment.ts";
import type { ThemeName } from "../protocol/choices.ts";
import type { Role, Style } from "./text/row.ts";

export type ColourDepth = 256 | 16 | "none";

/** Each role's colour in the 256-colour and 16-colour palettes. Undefined keeps the terminal's default. */
type Palette = Partial<Record<Role, [number, number | undefined]>>;

/** Each of the 256 colours here has a contrast of at least 3 to 1 against both black and white. */
export const PALETTES: Record<ThemeName, Palette> = {
  kolkrabbi: {
    dim: [244, 8],
    accent: [134, 5],
    good: [28, 2],
    bad: [167, 1],
    warn: [136, 3],
    code: [31, 6],
    keyword: [134, 5],
    string: [64, 2],
    number: [166, 3],
    name: [32, 6],
  },
  nord: {
    dim: [244, 8],
    accent: [67, 6],
    good: [65, 2],
    bad: [131, 1],
    warn: [137, 3],
    code: [66, 6],
    keyword: [68, 12],
    string: [65, 2],
    number: [132, 5],
    name: [67, 6],
  },
  quiet: { dim: [244, 8], string: [242, undefined] },
};

/** These roles are bold when they have no colour. */
const STRONG: readonly Role[] = ["accent", "bad", "warn", "keyword"];

export function colourDepth({ NO_COLOR, TERM = "", COLORTERM }: Environment): ColourDepth {
  if (NO_COLOR) return "none";
  return COLORTERM || /256|direct|kitty|alacritty|wezterm|foot|ghostty/.test(TERM) ? 256 : 16;
}

export interface CellStyle extends Omit<Style, "role"> {
  colour: number | undefined;
}

export function cellStyle({ role, ...style }: Style, theme: ThemeName, depth: ColourDepth): CellStyle {
  const colour = role && depth !== "none" ? PALETTES[theme][role]?.[depth === 256 ? 0 : 1] : undefined;
  return { ...style, colour, bold: style.bold || (colour === undefined && role && STRONG.includes(role)) };
}
