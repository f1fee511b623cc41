import type { ComponentChildren } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Frame, Tree } from "../data/answers";
import { useEvent } from "../data/ask";
import { amount, percent } from "../data/format";
import { go, useRoute, visit } from "../data/route";
import { lineage, pathOf, type TreeNode, unpackTree } from "../data/tree";
import { addressOf, FrameLinks, FrameName } from "../parts/controls";
import { openMenu, openMenuAtFocus, type Subject } from "../parts/menu";
import { NoSamples } from "../parts/states";
import { DarkContext } from "../parts/theme";
import { onKey, reveal, useFirstFocus, useKeptScroll, useViewport } from "../parts/viewport";
import { type Box, boxAt, LEVEL_HEIGHT, layOut } from "./layout";
import { byKind, type Palette, paint } from "./paint";

interface Props {
  tree: Tree;
  palette?: Palette;
  /** Says what a node costs, in place of the usual. */
  describe?(node: TreeNode): ComponentChildren;
  legend: ComponentChildren;
  /** The address of a frame's code, and its links, in place of the usual. */
  codeOf?(frame: Frame): string | undefined;
  links?(frame: Frame): ComponentChildren;
  subjectOf?(frame: Frame): Subject;
}

/** A flame graph that grows downward. The address's `path` is its zoom. */
export function FlameGraph(props: Props) {
  return props.tree.trail[0]?.t[0] ? <Graph {...props} /> : <NoSamples />;
}

function Graph({ tree, palette = byKind, describe, legend, codeOf = addressOf, links, subjectOf = (frame) => frame }: Props) {
  const { search, names } = useRoute();
  const event = useEvent();
  const dark = useContext(DarkContext);
  const zoomed = useMemo(() => unpackTree(tree), [tree]);
  const levels = useMemo(() => layOut(zoomed), [zoomed]);
  const zoomLevel = lineage(zoomed).length - 1;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const viewport = useViewport(scroller);
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  const [moved, setMoved] = useState<Box>();
  const cursor = moved && levels[moved.level]?.includes(moved) ? moved : levels[zoomLevel]?.[0];
  const hovered = pointer && boxAt(levels, pointer.x / viewport.width, pointer.y + viewport.top);
  useFirstFocus(scroller);
  useLayoutEffect(() => {
    const CALLERS_IN_VIEW = 4;
    // A long trunk of frames that all stacks share would push the rest out of sight.
    const fork = levels.findIndex((boxes) => boxes.every((box) => box.width < 0.9));
    if (scroller.current) scroller.current.scrollTop = ((zoomLevel || fork) - CALLERS_IN_VIEW) * LEVEL_HEIGHT;
  }, [levels, zoomLevel]);
  useKeptScroll(scroller, "Flame graph", levels);
  useLayoutEffect(() => {
    const marked = [hovered, cursor === moved ? cursor : undefined];
    if (canvas.current) paint(canvas.current, { ...viewport, levels, zoomLevel, dark, palette, search, marked });
  }, [viewport, levels, zoomLevel, dark, palette, search, names, hovered, cursor, moved]);

  const zoomTo = (node?: TreeNode) => node && go({ path: pathOf(node) });
  const open = (node?: TreeNode) => {
    const address = node?.frame && codeOf(node.frame);
    if (address) visit(address);
  };
  function move(down: number, pick: (boxes: Box[], from: Box) => Box | undefined) {
    const next = cursor && pick(levels[cursor.level + down] ?? [], cursor);
    if (!next || !scroller.current) return;
    setMoved(next);
    reveal(scroller.current, next.level * LEVEL_HEIGHT, LEVEL_HEIGHT);
  }
  const subjectAt = (box?: Box) => box?.node.frame && subjectOf(box.node.frame);
  const keys = {
    ArrowDown: () => move(1, (boxes, from) => boxes.find((box) => box.node.parent === from.node)),
    ArrowUp: () => move(-1, (boxes, from) => boxes.find((box) => box.node === from.node.parent)),
    ArrowLeft: () => move(0, (boxes, from) => boxes[boxes.indexOf(from) - 1]),
    ArrowRight: () => move(0, (boxes, from) => boxes[boxes.indexOf(from) + 1]),
    Enter: () => zoomTo(cursor?.node),
    Escape: () => go({ path: undefined }),
    a: () => open(cursor?.node),
    m: () => openMenuAtFocus(subjectAt(cursor)),
  };
  const costOf = (node: TreeNode) =>
    describe?.(node) ?? (
      <span>
        <b>{percent(node.total, tree.base)}</b> · {amount(node.total, event)}
        {node.self[0] > 0 && ` · self ${percent(node.self, tree.base)}`}
      </span>
    );
  const pointOf = ({ offsetX, offsetY }: MouseEvent) => ({ x: offsetX, y: offsetY });
  return (
    <>
      <div class="flame">
        <div
          ref={scroller}
          class="keyed"
          role="application"
          aria-label="Flame graph"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, as an application does
          tabIndex={0}
          onKeyDown={(e) => onKey(e, keys)}
        >
          <div style={{ height: `${(levels.length + 1) * LEVEL_HEIGHT}px`, minHeight: "100%" }}>
            <canvas
              ref={canvas}
              style={{ width: `${viewport.width}px`, height: `${viewport.height}px`, cursor: hovered ? "pointer" : "" }}
              onMouseMove={(e) => setPointer(pointOf(e))}
              onMouseLeave={() => setPointer(undefined)}
              onContextMenu={(e) => openMenu(subjectAt(boxAt(levels, e.offsetX / viewport.width, e.offsetY + viewport.top)), e)}
              onClick={(e) => {
                const node = boxAt(levels, e.offsetX / viewport.width, e.offsetY + viewport.top)?.node;
                (e.ctrlKey || e.metaKey ? open : zoomTo)(node);
              }}
            />
          </div>
        </div>
        {pointer && hovered?.node.frame && (
          <div
            class="tooltip"
            style={{
              ...(pointer.x < viewport.width / 2
                ? { left: `${pointer.x + 16}px` }
                : { right: `${viewport.width - pointer.x + 24}px` }),
              ...(pointer.y < viewport.height / 2
                ? { top: `${pointer.y + 20}px` }
                : { bottom: `${viewport.height - pointer.y + 12}px` }),
            }}
          >
            <FrameName frame={hovered.node.frame} />
            {costOf(hovered.node)}
            <span class="muted">{hovered.node.frame.dso} · click to zoom, Ctrl-click for its code, right-click for more</span>
          </div>
        )}
      </div>
      <footer aria-live="polite">
        {cursor?.node.frame ? <FrameName frame={cursor.node.frame} /> : "all"}
        {cursor && costOf(cursor.node)}
        {cursor?.node.frame && (links ? links(cursor.node.frame) : <FrameLinks frame={cursor.node.frame} />)}
        <span class="spacer" />
        {legend}
      </footer>
    </>
  );
}

export function Legend({ entries }: { entries: [label: string, color: string][] }) {
  return (
    <span class="legend">
      {entries.map(([label, color]) => (
        <span key={label}>
          <i style={{ background: color }} />
          {label}
        </span>
      ))}
    </span>
  );
}
