import { useContext } from "preact/hooks";
import { RecordingContext, source, startsInUnits, useEvent } from "../data/ask";
import { canAnswer } from "../data/embedded";
import { counted, duration, period } from "../data/format";
import { go, here, useRoute } from "../data/route";
import { Choice } from "./controls";
import { Group } from "./group";
import { isReplaced, PatternChips, PatternForm, SwitchChips } from "./stackfilter";
import { parseRange } from "./timeline";

function Chip({ name, text }: { name: string; text: string }) {
  return (
    <a class="chip" href={here({ [name]: undefined })} title="Remove this filter">
      {text} <b>×</b>
    </a>
  );
}

/** Chooses between shares and the event's own unit. */
function Units() {
  const event = useEvent();
  const { costs } = useRoute();
  const usual = startsInUnits(event) ? "units" : "shares";
  const setting = (choice: string) => (choice === usual && costs !== usual ? undefined : choice);
  const unit = event?.is_time ? "Time" : event?.is_bytes ? "Bytes" : "Count";
  return (
    <Choice
      name="costs"
      options={[
        [setting("shares"), "%"],
        [setting("units"), unit],
      ]}
    />
  );
}

/** What every view is filtered by. */
export function FilterBar() {
  const recording = useContext(RecordingContext);
  const route = useRoute();
  const comparing = route.view === "compare";
  const event = useEvent();
  const time = parseRange(route.time);
  const inlined = route.inline ? route.inline === "1" : recording.inlined;
  return (
    <div class="filters">
      <select
        aria-label="Event"
        value={event?.name}
        disabled={recording.events.length < 2}
        onChange={({ currentTarget: { value } }) => go({ event: value === recording.event ? undefined : value })}
      >
        {recording.events.map(({ name, total, is_imported, is_wait }, i) => (
          <option key={name} value={name} disabled={name !== recording.event && !canAnswer("timeline", { event: name })}>
            {name} · {is_imported || is_wait ? period(total[1], recording.events[i]) : counted(total[0], "sample")}
          </option>
        ))}
      </select>
      {!comparing && <Units />}
      {source.live && recording.labels && (
        <select
          aria-label="Label"
          value={route.label ?? ""}
          onChange={({ currentTarget: { value } }) => go({ label: value || undefined })}
        >
          <option value="">Any label</option>
          {recording.labels.map((label) => (
            <option key={label} value={label}>
              {label}
            </option>
          ))}
        </select>
      )}
      {recording.flags
        ?.filter((flag) => !isReplaced(route, flag))
        .map((flag) => (
          <code key={flag} class="chip fixed" title="From the command line">
            {flag}
          </code>
        ))}
      {time && <Chip name="time" text={time.map((end) => duration(end, (time[1] - time[0]) / 20)).join(" – ")} />}
      {route.pid && <Chip name="pid" text={`process ${route.pid}`} />}
      {route.tid && <Chip name="tid" text={`thread ${route.tid}`} />}
      {comparing && (time || route.pid || route.tid) && (
        <span class="muted" role="status">
          In the other runs, times count from the first sample, and threads are found by name.
        </span>
      )}
      {route.comm !== undefined && <Chip name="comm" text={`threads named ${route.comm}`} />}
      {!comparing && time && route.zoom !== route.time && <a href={here({ zoom: route.time })}>Zoom in</a>}
      {!comparing && route.zoom && <a href={here({ zoom: undefined })}>Zoom out</a>}
      <PatternChips />
      <SwitchChips on />
      <span class="spacer" />
      {source.live && <PatternForm />}
      {source.live && (
        <Group class="links" label="More filters">
          <SwitchChips on={false} />
        </Group>
      )}
      {source.live ? (
        <label>
          <input
            type="checkbox"
            checked={inlined}
            onChange={() => go({ inline: route.inline ? undefined : String(Number(!inlined)), line: undefined, open: undefined })}
          />
          Inlined functions
        </label>
      ) : (
        <span class="muted">Exported page: the hottest functions and types, without filters</span>
      )}
    </div>
  );
}
