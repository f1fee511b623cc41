import type { ChangeRow, Changes } from "../data/answers";
import { useEvent } from "../data/ask";
import { shortName } from "../data/names";
import { here } from "../data/route";
import { ChangeInWords, growthOf, mean, signed, verdictOf } from "./change";

const WORDS = { worse: "Worse", better: "Better", noise: "No clear change" };

export const isRepeated = (changes: Changes) => changes.before_runs.length + changes.after_runs.length > 2;

/** The one verdict on all that the filter keeps, and the few places that explain it. */
export function Verdict({ changes }: { changes: Changes }) {
  const { shown, total, places } = changes;
  const narrowed = shown.before !== total.before || shown.after !== total.after;
  const notes = [
    changes.after_runs[0]?.operations && "costs are for one operation",
    isRepeated(changes) && `means of ${changes.before_runs.length} runs before and ${changes.after_runs.length} after`,
    narrowed && "only what the filter keeps, as a share of the whole total before",
  ];
  return (
    <div class="verdict">
      <p>
        <strong class={verdictOf(shown)}>{WORDS[verdictOf(shown)]}</strong>
        <ChangeInWords change={shown} total={total} />
        <span class="muted">{notes.filter(Boolean).join("; ")}</span>
      </p>
      {changes.spread_thinly && <p class="muted">The change is spread thinly: most of it is in no one place.</p>}
      {places.length > 0 && (
        <ul class="places" aria-label={shown.significant ? "What explains it" : "What did change"}>
          {places.map((place) => (
            <Place key={`${place.dso} ${place.name}`} place={place} changes={changes} />
          ))}
        </ul>
      )}
    </div>
  );
}

function Place({ place, changes }: { place: ChangeRow; changes: Changes }) {
  const event = useEvent();
  const cost = place.with_callees ? "total" : undefined;
  return (
    <li>
      <span class={`figure ${verdictOf(place)}`}>{signed(growthOf(place), changes.total, event)}</span>
      <a
        href={here({ name: place.name, dso: place.dso, cost, show: undefined, search: undefined, line: undefined })}
        title={place.name}
      >
        {shortName(place.name)}
      </a>
      <span class="muted">
        {place.with_callees && "with all that it calls · "}
        {mean(place.before, event)} → {mean(place.after, event)} · {place.dso}
      </span>
    </li>
  );
}
