import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Chart } from "../data/answers";
import { useFiltered } from "../data/ask";
import { duration, NO_COST } from "../data/format";
import { go, useRoute, visit } from "../data/route";
import { addressOf, FrameLinks, FrameName, Panel, Search } from "../parts/controls";
import { openMenu, openMenuAtFocus } from "../parts/menu";
import { Loaded, NoSamples, NoStacks } from "../parts/states";
import { DarkContext } from "../parts/theme";
import { Ticks } from "../parts/timeline";
import { onKey, reveal, useFirstFocus, useKeptScroll, useViewport } from "../parts/viewport";
import { type Box, boxAt, LEVEL_HEIGHT } from "./layout";
import { byKind, paint } from "./paint";

interface TimedBox extends Box {
  from: number;
  to: number;
}

function layOutInTime({ spans, frames, from, to }: Chart): TimedBox[][] {
  const length = Math.max(1, to - from);
  const boxes: TimedBox[] = [];
  const levels: TimedBox[][] = [];
  for (const { f, c, a, b } of spans) {
    const caller = boxes[c];
    const level = caller ? caller.level + 1 : 0;
    const node = {
      frame: frames[f],
      parent: caller?.node,
      children: [],
      total: NO_COST,
      self: NO_COST,
      omitted: 0,
      omittedCost: NO_COST,
    };
    const box = { node, level, left: (a - from) / length, width: (b - a) / length, from: a, to: b };
    boxes.push(box);
    levels[level] ??= [];
    levels[level].push(box);
  }
  return levels;
}

/** One thread's stacks in the order of time. Zooming chooses a range of time. */
export function ChartView() {
  const asked = useFiltered("chart");
  const chart = asked.answer;
  return (
    <Panel
      title="Flame chart"
      tools={
        <>
          {chart && chart.spans.length > 0 && (
            <span class="muted chart-note">
              Thread <b>{chart.thread}</b> ({chart.tid})
              {chart.others > 0 && `, the costliest of ${chart.others + 1}; click a name above for another`}.
              {chart.is_thinned && " Choose a shorter time to see every sample."}
            </span>
          )}
          <span class="spacer" />
          <Search label="Highlight" />
        </>
      }
    >
      <NoStacks />
      <Loaded asked={asked}>{(chart) => (chart.spans.length > 0 ? <Spans chart={chart} /> : <NoSamples />)}</Loaded>
    </Panel>
  );
}

function Spans({ chart }: { chart: Chart }) {
  const { search, names } = useRoute();
  const dark = useContext(DarkContext);
  const levels = useMemo(() => layOutInTime(chart), [chart]);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const viewport = useViewport(scroller);
  const [moved, setMoved] = useState<TimedBox>();
  const longest = useMemo(
    () => levels[0]?.reduce((best, box) => (box.to - box.from > best.to - best.from ? box : best)),
    [levels],
  );
  const cursor = moved && levels[moved.level]?.includes(moved) ? moved : longest;
  useFirstFocus(scroller);
  useKeptScroll(scroller, "Flame chart", levels);
  useLayoutEffect(() => {
    if (canvas.current)
      paint(canvas.current, { ...viewport, levels, zoomLevel: 0, dark, palette: byKind, search, marked: [cursor] });
  }, [viewport, levels, dark, search, names, cursor]);

  const zoomTo = (box?: TimedBox) => box && go({ time: `${box.from}-${Math.max(box.from, box.to - 1)}` });
  const open = (box?: TimedBox) => box?.node.frame && visit(addressOf(box.node.frame));
  const under = ({ offsetX, offsetY }: MouseEvent) => boxAt(levels, offsetX / viewport.width, offsetY + viewport.top);
  function move(down: number, pick: (boxes: TimedBox[], from: TimedBox) => TimedBox | undefined) {
    const next = cursor && pick(levels[cursor.level + down] ?? [], cursor);
    if (!next || !scroller.current) return;
    setMoved(next);
    reveal(scroller.current, next.level * LEVEL_HEIGHT, LEVEL_HEIGHT);
  }
  const keys = {
    ArrowDown: () => move(1, (boxes, from) => boxes.find((box) => box.node.parent === from.node)),
    ArrowUp: () => move(-1, (boxes, from) => boxes.find((box) => box.node === from.node.parent)),
    ArrowLeft: () => move(0, (boxes, from) => boxes[boxes.indexOf(from) - 1]),
    ArrowRight: () => move(0, (boxes, from) => boxes[boxes.indexOf(from) + 1]),
    Enter: () => zoomTo(cursor),
    Escape: () => go({ time: undefined }),
    a: () => open(cursor),
    m: () => openMenuAtFocus(cursor?.node.frame),
  };
  return (
    <>
      <div class="muted chart-axis">
        <Ticks from={chart.from} to={chart.to} />
      </div>
      <div class="flame">
        <div
          ref={scroller}
          class="keyed"
          role="application"
          aria-label="Flame chart"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, as an application does
          tabIndex={0}
          onKeyDown={(e) => onKey(e, keys)}
        >
          <div style={{ height: `${levels.length * LEVEL_HEIGHT}px`, minHeight: "100%" }}>
            <canvas
              ref={canvas}
              style={{ width: `${viewport.width}px`, height: `${viewport.height}px`, cursor: "pointer" }}
              onMouseMove={(e) => setMoved(under(e) ?? moved)}
              onContextMenu={(e) => openMenu(under(e)?.node.frame, e)}
              onClick={(e) => (e.ctrlKey || e.metaKey ? open : zoomTo)(under(e))}
            />
          </div>
        </div>
      </div>
      {cursor?.node.frame && (
        <footer aria-live="polite">
          <FrameName frame={cursor.node.frame} />
          <span>
            <b>{duration(cursor.to - cursor.from)}</b> from {duration(cursor.from, (chart.to - chart.from) / 1000)}
          </span>
          <FrameLinks frame={cursor.node.frame} />
        </footer>
      )}
    </>
  );
}
