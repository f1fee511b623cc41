import { useMemo } from "preact/hooks";
import type { Cost } from "../data/answers";
import { classes, count, NO_COST, share } from "../data/format";
import { ROW_HEIGHT } from "../parts/list";

export interface Peak {
  self: Cost;
  total: Cost;
}

/** How the costs of a listing are shown. */
export interface Scale {
  /** What the percentages of own and of total cost are of. */
  selfBase: Cost;
  totalBase: Cost;
  /** What the cost of an access is a share of. */
  dataBase: Cost;
  /** The costs that get the deepest colours. */
  peak: Peak;
  inSamples: boolean;
  figure(cost: Cost, whole: Cost): string;
  /** Whether there is a column of total cost. */
  hasTotal: boolean;
  /** If samples are imprecise: what blamed cost is, and what its percentages are of. */
  blame?: { note: string; base: Cost };
}

/** From 0 to 1. The root keeps small costs visible beside a large one. */
export const heatOf = (cost: Cost, peak: Cost) => Math.min(1, Math.sqrt(share(cost, peak)));

export const figureOf = (cost: Cost, scale: Scale, isTotal = false) =>
  scale.inSamples ? count(cost[0]) : scale.figure(cost, isTotal ? scale.totalBase : scale.selfBase);

function Heat({ cost = NO_COST, scale, quiet }: { cost?: Cost; scale: Scale; quiet?: boolean }) {
  if (cost[0] === 0) return <span class="heat" />;
  return (
    <span
      class={classes("heat", quiet && "quiet")}
      style={{ "--heat": heatOf(cost, quiet ? scale.peak.total : scale.peak.self) }}
      title={`${count(cost[0])} samples`}
    >
      {figureOf(cost, scale, quiet)}
    </span>
  );
}

export function CostCells({ self, total, blamed, scale }: { self?: Cost; total?: Cost; blamed?: Cost; scale: Scale }) {
  return (
    <>
      {scale.hasTotal && <Heat cost={total} scale={scale} quiet />}
      <Heat cost={self} scale={scale} />
      {scale.blame && <Heat cost={blamed} scale={{ ...scale, selfBase: scale.blame.base }} />}
    </>
  );
}

export function CostHeadings({ scale, title }: { scale: Scale; title: string }) {
  return (
    <div class="row heading">
      {scale.hasTotal && (
        <span class="heat" title="With the cost of calls; within a function, as a share of its total">
          Total
        </span>
      )}
      <span class="heat" title="What landed here or in code inlined here; within a function, as a share of its self cost">
        Self
      </span>
      {scale.blame && (
        <span class="heat" title={`Self, but ${scale.blame.note}. The hottest instruction is chosen by this`}>
          Blamed
        </span>
      )}
      <span class="title">{title}</span>
    </div>
  );
}

interface MinimapProps<Row> {
  rows: Row[];
  /** The period that colours a row, or 0. A new function draws the strip anew, as does a new `isLinked`. */
  periodOf(row: Row): number;
  peak: Cost;
  isLinked?(row: Row): boolean;
  select(row: Row): void;
}

/** The whole of a long pane in one strip, which shows where its cost and the selected line's code lie. */
export function Minimap<Row>({ rows, periodOf, peak, isLinked, select }: MinimapProps<Row>) {
  const SLOTS = 200;
  const slots = useMemo(() => {
    const slots = new Map<number, { hottest: Row; period: number; linked: boolean }>();
    rows.forEach((row, index) => {
      const period = periodOf(row);
      const linked = isLinked?.(row) ?? false;
      if (period === 0 && !linked) return;
      const slot = Math.floor((index * SLOTS) / rows.length);
      const known = slots.get(slot);
      if (!known || period > known.period) slots.set(slot, { hottest: row, period, linked: linked || !!known?.linked });
      else known.linked ||= linked;
    });
    return slots;
  }, [rows, periodOf, isLinked]);
  return (
    <div class="minimap" aria-hidden="true" style={{ maxHeight: `${rows.length * ROW_HEIGHT}px` }}>
      {[...slots].map(([slot, { hottest, period, linked }]) => (
        <i
          key={slot}
          class={classes(linked && "linked")}
          style={{ top: `${(100 * slot) / SLOTS}%`, "--heat": heatOf([0, period], peak) }}
          onPointerDown={() => select(hottest)}
        />
      ))}
    </div>
  );
}
