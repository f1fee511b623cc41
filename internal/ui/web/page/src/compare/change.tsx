import type { Change } from "../data/answers";
import { useAnswer, useEvent } from "../data/ask";
import { classes, period } from "../data/format";
import { useRoute } from "../data/route";
import type { Params } from "../data/source";

/** Asks about both recordings, to which the times and ids of one do not apply. */
export function useCompared<Q extends "changes" | "changed-lines" | "changed-tree">(question: Q, params: Params = {}) {
  const { event, inline, comm } = useRoute();
  return useAnswer(question, { event, inline, comm, ...params });
}

/** A growth as a percentage of the earlier total, as `hotlens diff` gives it. */
function signed(growth: number, total: Change): string {
  return `${growth < 0 ? "−" : "+"}${Math.abs(total.before ? (100 * growth) / total.before : 0).toFixed(2)}%`;
}

export const growthOf = (change: Change) => change.after - change.before;
export const intervalOf = (change: Change, total: Change) => `${signed(change.low, total)} to ${signed(change.high, total)}`;
const verdictOf = (change: Change) => (change.significant ? (growthOf(change) > 0 ? "worse" : "better") : "noise");

/** The largest distance from zero among some intervals. */
export const reachOf = (changes: Change[]) => changes.reduce((most, { low, high }) => Math.max(most, -low, high), 1);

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
  const sampled = change.before_samples + change.after_samples > 0;
  return (
    <>
      <span class="figure">{sampled && period(change.before, event)}</span>
      <span class="figure">{sampled && period(change.after, event)}</span>
      <span class={classes("figure", verdict)}>{sampled && signed(growthOf(change), total)}</span>
      <span class={classes("interval", sampled && verdict)} title={sampled ? intervalOf(change, total) : undefined}>
        {sampled && <i style={{ left: at(change.low), right: at(-change.high) }} />}
        {sampled && <b style={{ left: at(growthOf(change)) }} />}
      </span>
    </>
  );
}

export function ChangeInWords({ change, total }: { change: Change; total: Change }) {
  const event = useEvent();
  return (
    <span>
      {period(change.before, event)} → {period(change.after, event)} ·{" "}
      <b class={verdictOf(change)}>{signed(growthOf(change), total)}</b> ({intervalOf(change, total)})
      {!change.significant && ", within noise"}
    </span>
  );
}
