import type { Cost } from "../data/answers";
import { classes, count, NO_COST, percent, share } from "../data/format";
import { ROW_HEIGHT } from "../parts/list";

/** How the costs of a listing are shown. */
export interface Scale {
  /** What the percentages of own and of total cost are of. */
  selfBase: Cost;
  totalBase: Cost;
  /** The cost that gets the deepest colour. */
  peak: Cost;
  inSamples: boolean;
  hasStacks: boolean;
}

/** From 0 to 1. The root keeps small costs visible beside a large one. */
export const heatOf = (cost: Cost, peak: Cost) => Math.min(1, Math.sqrt(share(cost, peak)));

export const figureOf = (cost: Cost, scale: Scale, isTotal = false) =>
  scale.inSamples ? count(cost[0]) : percent(cost, isTotal ? scale.totalBase : scale.selfBase);

function Heat({ cost = NO_COST, scale, quiet }: { cost?: Cost; scale: Scale; quiet?: boolean }) {
  if (cost[0] === 0) return <span class="heat" />;
  return (
    <span
      class={classes("heat", quiet && "quiet")}
      style={{ "--heat": heatOf(cost, scale.peak) }}
      title={`${count(cost[0])} samples`}
    >
      {figureOf(cost, scale, quiet)}
    </span>
  );
}

export function CostCells({ self, total, scale }: { self?: Cost; total?: Cost; scale: Scale }) {
  return (
    <>
      {scale.hasStacks && <Heat cost={total} scale={scale} quiet />}
      <Heat cost={self} scale={scale} />
    </>
  );
}

export function CostHeadings({ scale, title }: { scale: Scale; title: string }) {
  return (
    <div class="row heading">
      {scale.hasStacks && (
        <span class="heat" title="With the cost of calls">
          Total
        </span>
      )}
      <span class="heat" title="Samples that landed here, or in code inlined here">
        Self
      </span>
      <span class="title">{title}</span>
    </div>
  );
}

export interface Mark {
  row: number;
  heat: number;
  linked: boolean;
  select(): void;
}

/** The whole of a long pane in one strip, which shows where its cost and the selected line's code lie. */
export function Minimap({ rows, marks }: { rows: number; marks: Mark[] }) {
  const SLOTS = 200;
  const slots = new Map<number, Mark>();
  for (const mark of marks) {
    const slot = Math.floor((mark.row * SLOTS) / rows);
    const known = slots.get(slot) ?? mark;
    slots.set(slot, { ...(mark.heat > known.heat ? mark : known), linked: mark.linked || known.linked });
  }
  return (
    <div class="minimap" aria-hidden="true" style={{ maxHeight: `${rows * ROW_HEIGHT}px` }}>
      {[...slots].map(([slot, { heat, linked, select }]) => (
        <i
          key={slot}
          class={classes(linked && "linked")}
          style={{ top: `${(100 * slot) / SLOTS}%`, "--heat": heat }}
          onPointerDown={select}
        />
      ))}
    </div>
  );
}
