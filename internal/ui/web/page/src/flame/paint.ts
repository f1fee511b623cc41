import type { Frame } from "../data/answers";
import { share } from "../data/format";
import { shortName, splitName, withOwner } from "../data/names";
import type { TreeNode } from "../data/tree";
import { type Box, LEVEL_HEIGHT } from "./layout";

export type Palette = (node: TreeNode, dark: boolean) => string;

function scatter(text: string): number {
  let hash = 0;
  for (let i = 0; i < Math.min(text.length, 64); i++) hash = (hash * 31 + text.charCodeAt(i)) % 1009;
  return hash / 1009;
}

export const grey = (dark: boolean) => (dark ? "hsl(220 8% 27%)" : "hsl(220 10% 87%)");

/** Programs are warm, libraries green and the kernel blue. Inlined functions are paler than their hosts. */
export function colorOf(frame: Pick<Frame, "name" | "dso" | "kind" | "kernel"> | undefined, dark: boolean): string {
  if (!frame || frame.kind === "unnamed" || frame.kind === "end") return grey(dark);
  const [first, range] = frame.kernel ? [205, 25] : /\.so\b/.test(frame.dso) ? [135, 40] : [16, 26];
  const hue = frame.kind === "label" ? 275 : first + range * scatter(frame.name) * (dark ? 0.7 : 1);
  const saturation = first === 16 && frame.kind !== "label" ? 92 : 52;
  if (frame.kind === "inlined") return dark ? `hsl(${hue} ${saturation * 0.42}% 27%)` : `hsl(${hue} ${saturation}% 88%)`;
  return dark ? `hsl(${hue} ${saturation * 0.75}% ${first === 16 ? 42 : 35}%)` : `hsl(${hue} ${saturation}% 71%)`;
}

export const byKind: Palette = (node, dark) => colorOf(node.frame, dark);

export interface Scene {
  levels: Box[][];
  /** The levels above this one are callers of the zoomed node. */
  zoomLevel: number;
  top: number;
  width: number;
  height: number;
  dark: boolean;
  palette: Palette;
  search?: string;
  marked: (Box | undefined)[];
}

const FONT = '12px system-ui, "Segoe UI", sans-serif';

export function paint(canvas: HTMLCanvasElement, scene: Scene) {
  const { levels, top, width, height, dark } = scene;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  const ink = dark ? "#f3f0ec" : "#231a12";
  const search = scene.search?.toLowerCase();
  const place = (box: Box) => {
    const pixels = box.width * width;
    return [box.left * width, box.level * LEVEL_HEIGHT - top, pixels > 3 ? pixels - 1 : pixels * 0.75, LEVEL_HEIGHT - 1] as const;
  };
  for (const box of levels.slice(Math.floor(top / LEVEL_HEIGHT), Math.ceil((top + height) / LEVEL_HEIGHT)).flat()) {
    const [x, y, w, h] = place(box);
    const { frame, total, omittedCost } = box.node;
    // Without this, callees too narrow to draw would look like the frame's own cost.
    const omitted = w * share(omittedCost, total);
    if (omitted >= 1) {
      pen.globalAlpha = 0.6;
      pen.fillStyle = grey(dark);
      pen.fillRect(
        x + w * box.node.children.reduce((drawn, child) => drawn + share(child.total, total), 0),
        y + LEVEL_HEIGHT,
        omitted,
        h,
      );
    }
    const found = search && frame?.name.toLowerCase().includes(search);
    pen.globalAlpha = box.level < scene.zoomLevel || (search && !found) ? 0.45 : 1;
    pen.fillStyle = found ? (dark ? "#a3379a" : "#f08ce6") : scene.palette(box.node, dark);
    pen.beginPath();
    pen.roundRect(x, y, w, h, w > 8 ? 2 : 0);
    pen.fill();
    if (w < 24) continue;
    pen.globalAlpha = Math.min(1, pen.globalAlpha + 0.3);
    pen.font = frame?.kind === "inlined" ? `italic ${FONT}` : FONT;
    pen.fillStyle = ink;
    pen.fillText(frame ? labelOf(pen, frame, w - 8) : "all", x + 4, y + h / 2 + 0.5);
  }
  pen.globalAlpha = 1;
  pen.strokeStyle = ink;
  pen.lineWidth = 1.5;
  for (const box of scene.marked) if (box) pen.strokeRect(...place(box));
}

/** A name that does not fit loses its scope first, since many frames share that. */
function labelOf(pen: CanvasRenderingContext2D, frame: Frame, room: number): string {
  const name = shortName(frame.name) + (frame.kind === "label" ? ":" : "");
  const [scope, own] = splitName(name);
  if (!scope || pen.measureText(name).width <= room) return fit(pen, name, room);
  const within = withOwner(scope, own);
  return pen.measureText(within).width <= room ? within : fit(pen, own, room);
}

function fit(pen: CanvasRenderingContext2D, text: string, room: number): string {
  const NARROWEST_LETTER = 3;
  let length = Math.min(text.length, Math.ceil(room / NARROWEST_LETTER));
  for (;;) {
    const shown = length < text.length ? `${text.slice(0, length)}…` : text;
    const needed = pen.measureText(shown).width;
    if (needed <= room || length <= 1) return shown;
    length = Math.max(1, Math.min(length - 1, Math.floor((length * room) / needed)));
  }
}
