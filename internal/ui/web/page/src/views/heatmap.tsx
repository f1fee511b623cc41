import { useMemo, useRef, useState } from "preact/hooks";
import type { HeatMap } from "../data/answers";
import { source, useEvent, useFiltered } from "../data/ask";
import { duration, period } from "../data/format";
import { go, useRoute, view } from "../data/route";
import { Panel } from "../parts/controls";
import { Loaded, NoSamples, Notice } from "../parts/states";
import { parseRange } from "../parts/timeline";
import { onKey, useFirstFocus } from "../parts/viewport";

/** Each second as a column, so that what happens periodically lines up. */
export function HeatMapView() {
  const { time } = useRoute();
  return (
    <Panel
      title="Heat map"
      tools={
        <>
          <span class="muted">Time runs down each column. A stall is a gap, and one that recurs is a stripe.</span>
          <span class="spacer" />
          {time && <a href={view("flame")}>Flame graph of the range</a>}
        </>
      }
    >
      <Loaded asked={useFiltered("heat", { time: undefined })}>
        {(map) => {
          if (map.periods.length === 0) return <Notice title="This profile has no times">A heat map needs them.</Notice>;
          return map.periods.some(Boolean) ? <Cells map={map} /> : <NoSamples />;
        }}
      </Loaded>
    </Panel>
  );
}

/** Cells of one shade share a path, since a long recording has tens of thousands. */
function shadesOf({ periods, rows }: HeatMap) {
  const SHADES = 12;
  const peak = periods.reduce((most, value) => Math.max(most, value), 1);
  const paths = new Map<number, string>();
  for (const [i, value] of periods.entries()) {
    const shade = Math.ceil((SHADES * value) / peak) / SHADES;
    if (value > 0) paths.set(shade, `${paths.get(shade) ?? ""}M${Math.floor(i / rows)},${i % rows}h1v1h-1z`);
  }
  return [...paths].map(([shade, path]) => <path key={shade} d={path} opacity={shade} />);
}

/** The outline of the cells from one to another, which spans columns as a selected text spans lines. */
function stretch(first: number, last: number, rows: number) {
  let path = "";
  for (let column = Math.floor(first / rows); column <= Math.floor(last / rows); column++) {
    const top = Math.max(0, first - column * rows);
    path += `M${column},${top}h1V${Math.min(rows, last + 1 - column * rows)}h-1z`;
  }
  return path;
}

function Cells({ map }: { map: HeatMap }) {
  const { periods, rows, cell } = map;
  const event = useEvent();
  const box = useRef<HTMLDivElement>(null);
  useFirstFocus(box);
  const shades = useMemo(() => shadesOf(map), [map]);
  const columns = Math.ceil(periods.length / rows);
  const [cursor, setCursor] = useState(0);
  const [anchor, setAnchor] = useState<number>();
  const clamp = (at: number) => Math.max(0, Math.min(periods.length - 1, at));
  const cellAt = (pointer: PointerEvent) => {
    const { left, top, width, height } = (pointer.currentTarget as Element).getBoundingClientRect();
    const row = Math.max(0, Math.min(rows - 1, Math.floor((rows * (pointer.clientY - top)) / height)));
    return clamp(Math.floor((columns * (pointer.clientX - left)) / width) * rows + row);
  };
  const begin = (at: number) => source.live && setAnchor(at);
  function finish(at: number) {
    if (anchor === undefined) return;
    go({ time: `${Math.min(anchor, at) * cell}-${(Math.max(anchor, at) + 1) * cell - 1}` });
    setAnchor(undefined);
  }
  const range = parseRange(useRoute().time)?.map((end) => clamp(Math.floor(end / cell)));
  const [first, last] = anchor === undefined ? (range ?? []) : [Math.min(anchor, cursor), Math.max(anchor, cursor)];
  const keys = {
    ArrowUp: () => setCursor(clamp(cursor - 1)),
    ArrowDown: () => setCursor(clamp(cursor + 1)),
    ArrowLeft: () => setCursor(clamp(cursor - rows)),
    ArrowRight: () => setCursor(clamp(cursor + rows)),
    Enter: () => (anchor === undefined ? begin(cursor) : finish(cursor)),
    Escape: () => (anchor === undefined ? go({ time: undefined }) : setAnchor(undefined)),
  };
  const MOST_TICKS = 12;
  const tickStep = Math.ceil(columns / MOST_TICKS);
  const ticks = Array.from({ length: Math.ceil(columns / tickStep) }, (_, i) => i * tickStep);
  return (
    <>
      <div class="heatmap">
        <div class="ticks">
          {ticks.map((column) => (
            <span key={column} style={{ left: `${(100 * column) / columns}%` }}>
              {duration(column * rows * cell, rows * cell)}
            </span>
          ))}
        </div>
        <div
          ref={box}
          class="keyed"
          role="application"
          aria-label="Heat map"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, as an application does
          tabIndex={0}
          onKeyDown={(key) => onKey(key, keys)}
          onPointerDown={(pointer) => {
            if (pointer.button !== 0) return;
            pointer.currentTarget.setPointerCapture(pointer.pointerId);
            begin(cellAt(pointer));
          }}
          onPointerMove={(pointer) => setCursor(cellAt(pointer))}
          onPointerUp={(pointer) => finish(cellAt(pointer))}
          onPointerCancel={() => setAnchor(undefined)}
        >
          <svg viewBox={`0 0 ${columns} ${rows}`} preserveAspectRatio="none" aria-hidden="true">
            <path class="recorded" d={stretch(0, periods.length - 1, rows)} />
            {shades}
            {first !== undefined && last !== undefined && <path class="range" d={stretch(first, last, rows)} />}
            <path class="cursor" d={stretch(cursor, cursor, rows)} />
          </svg>
        </div>
      </div>
      <footer aria-live="polite">
        <span>
          {duration(cursor * cell, cell)} – {duration((cursor + 1) * cell, cell)}: <b>{period(periods[cursor] ?? 0, event)}</b>
        </span>
        <span class="spacer" />
        {source.live && <span class="muted">Drag to choose a range, or press Enter at each of its ends</span>}
      </footer>
    </>
  );
}
