import type xterm from "@xterm/headless";

const CELL = { width: 8.4, height: 18 };
const MARGIN = 14;
const BASIC =
  "000000 cd3131 0dbc79 b5a000 2472c8 bc3fbc 11a8cd e5e5e5 767676 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db ffffff"
    .split(" ");
const SCHEMES = { dark: { paper: "#14151a", ink: "#dcdfe4" }, light: { paper: "#ffffff", ink: "#1f2328" } };

/** A terminal's screen as an SVG, cell for cell. */
export function pictureOf(terminal: xterm.Terminal, scheme: keyof typeof SCHEMES = "dark"): string {
  const { paper, ink } = SCHEMES[scheme];
  const { active } = terminal.buffer;
  const parts: string[] = [];
  for (let y = 0; y < terminal.rows; y++) {
    const runs: { look: string; left: string; text: string }[] = [];
    for (let x = 0; x < terminal.cols; x++) {
      const cell = active.getLine(active.baseY + y)?.getCell(x);
      if (!cell?.getChars().trim()) continue;
      const fill = cell.isFgDefault() ? ink : colourOf(cell.getFgColor());
      const look = `fill="${fill}"${cell.isBold() ? ' font-weight="bold"' : ""}${
        cell.isUnderline() ? ' text-decoration="underline"' : ""
      }`;
      const [left, text, last] = [(MARGIN + x * CELL.width).toFixed(1), cell.getChars(), runs.at(-1)];
      const isNext = active.getLine(active.baseY + y)?.getCell(x - 1)?.getChars().trim() && x > 0;
      if (last?.look === look && isNext) last.text += text;
      else runs.push({ look, left, text });
    }
    const baseline = MARGIN + (y + 0.75) * CELL.height;
    parts.push(
      ...runs.map(({ look, left, text }) => `<text x="${left}" y="${baseline}" ${look}>${escaped(text)}</text>`),
    );
  }
  const [width, height] = [terminal.cols * CELL.width + 2 * MARGIN, terminal.rows * CELL.height + 2 * MARGIN].map(
    Math.round,
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-size="14"`,
    ` font-family="'DejaVu Sans Mono', Menlo, 'Liberation Mono', monospace">`,
    `<rect width="100%" height="100%" rx="8" fill="${paper}"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n");
}

/** The usual colour of a number among 256, as `#rrggbb`. */
export function colourOf(index: number): string {
  if (index < 16) return `#${BASIC[index]}`;
  const level = (step: number): number => step && 55 + 40 * step;
  const cube = [36, 6, 1].map((place) => level(Math.floor((index - 16) / place) % 6));
  return `#${new Uint8Array(index < 232 ? cube : Array(3).fill(8 + 10 * (index - 232))).toHex()}`;
}

function escaped(text: string): string {
  return text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
}
