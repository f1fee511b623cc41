import { ROW_HEIGHT } from "../parts/list";
import type { Listing } from "./model";

export interface Jump {
  from: number;
  to: number;
  /** From 0, the nearest to the code. Undefined for a jump that is drawn only while it is selected. */
  lane?: number;
}

const LANES = 6;
const LANE_WIDTH = 7;
const WIDTH = (LANES + 2) * LANE_WIDTH;
const LONGEST_DRAWN = 80;

/** Gives short jumps lanes once, the shortest innermost, so that arrows hold still while the pane scrolls. */
export function routeJumps(listing: Listing): Jump[] {
  const jumps: Jump[] = [];
  for (const { instruction, heading, index } of listing.assembly) {
    const to = listing.rowAt.get(instruction.jump ?? "");
    if (to !== undefined && !heading) jumps.push({ from: index, to });
  }
  const length = (jump: Jump) => Math.abs(jump.to - jump.from);
  const taken = new Uint8Array(listing.assembly.length);
  for (const jump of jumps.filter((j) => length(j) <= LONGEST_DRAWN).sort((a, b) => length(a) - length(b))) {
    const rows = taken.subarray(Math.min(jump.from, jump.to), Math.max(jump.from, jump.to) + 1);
    const used = rows.reduce((all, row) => all | row, 0);
    const lane = Math.log2(~used & (used + 1));
    if (lane >= LANES) continue;
    jump.lane = lane;
    for (const [i, row] of rows.entries()) rows[i] = row | (1 << lane);
  }
  return jumps;
}

export function Arrows({ jumps, first, end, selected }: { jumps: Jump[]; first: number; end: number; selected: number }) {
  const y = (row: number) => (Math.max(first - 1, Math.min(end, row)) - first + 0.5) * ROW_HEIGHT;
  const paths = { plain: "", loop: "", selected: "" };
  for (const { from, to, lane } of jumps) {
    if (Math.max(from, to) < first || Math.min(from, to) >= end) continue;
    const isSelected = from === selected || to === selected;
    const turn = to < from ? -3 : 3;
    if (lane !== undefined || isSelected) {
      const x = WIDTH - ((lane ?? LANES) + 1.5) * LANE_WIDTH;
      paths[isSelected ? "selected" : to < from ? "loop" : "plain"] +=
        `M${WIDTH},${y(from)}H${x + 3}q-3,0 -3,${turn}V${y(to) - turn}q0,${turn} 3,${turn}H${WIDTH}m-4,-3l4,3l-4,3`;
    } else if (from >= first && from < end) {
      paths.plain += `M${WIDTH},${y(from)}h-4v${2.5 * turn}m-2.5,${-turn}l2.5,${turn}l2.5,${-turn}`;
    }
  }
  return (
    <svg
      class="arrows"
      aria-hidden="true"
      width={WIDTH + 1}
      height={(end - first) * ROW_HEIGHT}
      style={{ top: `${first * ROW_HEIGHT}px` }}
    >
      {Object.entries(paths).map(([kind, path]) => (
        <path key={kind} class={kind} d={path} />
      ))}
    </svg>
  );
}
