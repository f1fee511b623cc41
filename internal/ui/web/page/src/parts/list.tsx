import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { classes } from "../data/format";
import { openMenu, openMenuAtFocus, type Subject } from "./menu";
import { onKey, reveal, topToShow, useFirstFocus, useKeptScroll, useViewport } from "./viewport";

export const ROW_HEIGHT = 22;
const SPARE_ROWS = 12;

interface Props<Row> {
  label: string;
  rows: Row[];
  /** The index of the selected row, which is kept in view, or -1. */
  selected: number;
  onSelect(row: Row): void;
  selectable?(row: Row): boolean;
  /** What keys other than those that move do. */
  keys?: Record<string, (() => unknown) | undefined>;
  /** The function of a row, which gives it a menu. */
  subjectOf?(row: Row): Subject | undefined;
  takesFocus?: boolean;
  classOf?(row: Row): string | false | undefined;
  /** Draws over the rows from first up to end. */
  overlay?(first: number, end: number): ComponentChildren;
  children(row: Row): ComponentChildren;
}

/** A list of any length, of which only the visible rows exist. */
export function List<Row>(props: Props<Row>) {
  const { rows, selected, selectable = () => true } = props;
  const box = useRef<HTMLDivElement>(null);
  const id = useId();
  const viewport = useViewport(box);
  const { height } = viewport;
  // A new selection is about to be scrolled to, so the rows around it are drawn, and not those that it leaves.
  const revealed = useRef(selected);
  const top =
    selected >= 0 && selected !== revealed.current ? topToShow(viewport, selected * ROW_HEIGHT, ROW_HEIGHT) : viewport.top;
  useFirstFocus(box, props.takesFocus ?? false);
  useLayoutEffect(() => {
    revealed.current = selected;
    if (!box.current || selected < 0) return;
    reveal(box.current, selected * ROW_HEIGHT, ROW_HEIGHT);
    box.current.dispatchEvent(new Event("scroll")); // draws the new rows in this frame, not the next
  }, [selected]);
  useKeptScroll(box, props.label);

  function move(distance: number) {
    const target = Math.max(0, Math.min(rows.length - 1, selected + distance));
    const onward = distance > 0 ? rows.slice(target) : rows.slice(0, target + 1).reverse();
    const row = onward.find(selectable) ?? (distance > 0 ? rows.findLast(selectable) : rows.find(selectable));
    if (row !== undefined) props.onSelect(row);
  }
  const page = Math.floor(height / ROW_HEIGHT) - 1;
  const moves = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: rows.length, Home: -rows.length };
  const keys = {
    ...Object.fromEntries(Object.entries(moves).map(([key, distance]) => [key, () => move(distance)])),
    m: props.subjectOf && (() => rows.length > 0 && openMenuAtFocus(props.subjectOf?.((rows[selected] ?? rows[0]) as Row))),
    ...props.keys,
  };

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(rows.length, Math.ceil((top + height) / ROW_HEIGHT) + SPARE_ROWS);
  // Scrolling leaves the props as they are, and Preact skips a row that it is given again.
  const known = useMemo(() => new Map<number, ComponentChildren>(), [props]);
  for (const i of known.keys()) if (i < first || i >= end) known.delete(i);
  const drawn = [];
  for (let i = first; i < end; i++) {
    if (!known.has(i)) known.set(i, drawRow(rows[i] as Row, i));
    drawn.push(known.get(i));
  }

  function drawRow(row: Row, i: number) {
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents: the list handles the keys for its rows
      <div
        key={i}
        id={`${id}-${i}`}
        role="option"
        tabIndex={-1}
        aria-selected={i === selected}
        class={classes("row", props.classOf?.(row))}
        style={{ top: `${i * ROW_HEIGHT}px` }}
        onFocusIn={() => box.current?.focus({ preventScroll: true })}
        onClick={(event) => selectable(row) && !(event.target as Element).closest("a, button") && props.onSelect(row)}
        onContextMenu={(event) => {
          const subject = props.subjectOf?.(row);
          if (subject) props.onSelect(row);
          openMenu(subject, event);
        }}
      >
        {props.children(row)}
      </div>
    );
  }
  return (
    <div
      ref={box}
      class="list keyed"
      role="listbox"
      tabIndex={0}
      aria-label={props.label}
      aria-activedescendant={`${id}-${selected}`}
      onKeyDown={(event) => {
        // A link in a row hands the focus back to the list, so Tab must pass it by.
        if (event.key === "Tab")
          for (const link of event.currentTarget.querySelectorAll<HTMLElement>("a, button")) link.tabIndex = -1;
        onKey(event, keys);
      }}
    >
      <div class="rows" style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
        {drawn}
        {props.overlay?.(first, end)}
      </div>
    </div>
  );
}
