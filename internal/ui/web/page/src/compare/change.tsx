import type { Change, SampledEvent } from "../data/answers";
import { useEvent } from "../data/ask";
import { classes, period } from "../data/format";

/** A growth as `hotlens diff` gives it: a percentage of the earlier total, or an amount if there was none. */
export function signed(growth: number, total: Change, event?: SampledEvent): string {
  const size = Math.abs(growth);
  return `${growth < 0 ? "−" : "+"}${total.before ? `${((100 * size) / total.before).toFixed(2)}%` : mean(size, event)}`;
}

/** A mean, or a cost for one operation, can be too small to round. */
export function mean(value: number, event?: SampledEvent): string {
  if (value >= 100 || Number.isInteger(value)) return period(value, event);
  return `${value.toPrecision(3)}${event?.is_time ? " ns" : ""}`;
}

export const growthOf = (change: Change) => change.after - change.before;
export const intervalOf = (change: Change, total: Change, event?: SampledEvent) =>
  `${signed(change.low, total, event)} to ${signed(change.high, total, event)}`;
export const verdictOf = (change: Change) => (change.significant ? (growthOf(change) > 0 ? "worse" : "better") : "noise");

/** The largest distance from zero among some intervals. */
export const reachOf = (changes: Change[]) =>
  changes.reduce((most, { low, high }) => Math.max(most, -low, high), Number.MIN_VALUE);

export function ChangeHeadings() {
  return (
    <>
      <span class="figure">Before</span>
      <span class="figure">After</span>
      <span class="figure" title="As a share of the total before">
        Change
      </span>
      <span class="interval">Interval</span>
    </>
  );
}

export function ChangeCells({ change, total, reach }: { change: Change; total: Change; reach: number }) {
  const event = useEvent();
  const at = (growth: number) => `${50 + (48 * growth) / reach}%`;
  const verdict = verdictOf(change);
  const sampled = change.before + change.after > 0;
  return (
    <>
      <span class="figure">{sampled && mean(change.before, event)}</span>
      <span class="figure">{sampled && mean(change.after, event)}</span>
      <span class={classes("figure", verdict)}>{sampled && signed(growthOf(change), total, event)}</span>
      <span class={classes("interval", sampled && verdict)} title={sampled ? intervalOf(change, total, event) : undefined}>
        {sampled && <i style={{ left: at(change.low), right: at(-change.high) }} />}
        {sampled && <b style={{ left: at(growthOf(change)) }} />}
      </span>
    </>
  );
}

export function Amounts({ change }: { change: Change }) {
  const event = useEvent();
  return (
    <span>
      {mean(change.before, event)} → {mean(change.after, event)}
    </span>
  );
}

export function ChangeInWords({ change, total }: { change: Change; total: Change }) {
  const event = useEvent();
  return (
    <span>
      <Amounts change={change} /> · <b class={verdictOf(change)}>{signed(growthOf(change), total, event)}</b> (
      {intervalOf(change, total, event)}){!change.significant && ", within noise"}
    </span>
  );
}
