import { useMemo, useState } from "preact/hooks";
import type { Timeline as Answer, TimelineWait, Track } from "../data/answers";
import { source, useAnswer, useEvent } from "../data/ask";
import { classes, counted, duration, percent } from "../data/format";
import { amend, go, type Route, useRoute } from "../data/route";
import { Legend } from "../threads/waits";
import { Group } from "./group";
import { Loaded } from "./states";
import { onKey } from "./viewport";

type Range = [from: number, to: number];

export function parseRange(text?: string): Range | undefined {
  const [from = Number.NaN, to = Number.NaN] = (text ?? "").split("-").map(Number);
  return from <= to ? [from, to] : undefined;
}

const formatRange = ([a, b]: Range) => `${Math.round(Math.min(a, b))}-${Math.round(Math.max(a, b))}`;

interface Folding {
  /** Whether each thread has a track of its own. */
  unfolded: boolean;
  toggle(): void;
}

/** Every thread's cost over time. Dragging chooses a time, and a click on a name a thread or a process. */
export function Timeline(folding: Folding) {
  const { event, zoom, tracks } = useRoute();
  const asked = useAnswer("timeline", { event, zoom, tracks });
  return (
    <section class="timeline" aria-label="Timeline">
      <Loaded asked={asked}>{(timeline) => <Tracks timeline={timeline} {...folding} />}</Loaded>
    </section>
  );
}

function Tracks({ timeline, unfolded, toggle }: Folding & { timeline: Answer }) {
  const route = useRoute();
  const { from, to, all, tracks, omitted } = timeline;
  const length = Math.max(1, to - from);
  const [dragged, setDragged] = useState<Range>();
  const chosen = parseRange(dragged ? formatRange(dragged) : route.time);
  const clamp = (time: number) => Math.max(from, Math.min(to, time));
  const place = (time: number) => `${(100 * (clamp(time) - from)) / length}%`;
  const timeAt = (event: PointerEvent) => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    return clamp(from + ((event.clientX - box.left) / box.width) * length);
  };
  const [start, end] = chosen ?? [from, to];
  const step = length / 20;
  const adjust = (a: number, b: number) => clamp(a) < clamp(b) && amend({ time: formatRange([clamp(a), clamp(b)]) });
  const peak = useMemo(() => tracks.reduce((most, track) => Math.max(most, ...track.periods), 1), [tracks]);
  const slice = length / all.periods.length;
  const isOffCPU = useEvent()?.is_wait ?? false;
  const [pointed, setPointed] = useState<Pointed>();
  const listed = unfolded || tracks.length === 1 ? tracks : [];
  return (
    <div class="tracks">
      {pointed && <WaitTip pointed={pointed} />}
      <div class="track axis">
        <span class="who">{listed[0]?.states && <Legend />}</span>
        <Ticks from={from} to={to} />
      </div>
      <div
        class="lanes"
        onPointerMove={(event) => setPointed(waitAt(event, timeline))}
        onPointerLeave={() => setPointed(undefined)}
      >
        <Group class="stack" label="Threads">
          {tracks.length > 1 && (
            <div class="track all">
              <span class="who">
                <button
                  type="button"
                  class="fold"
                  aria-expanded={unfolded}
                  title="Show or hide each thread ( t )"
                  onClick={toggle}
                >
                  {unfolded ? "▾" : "▸"} All {counted(tracks.length + omitted, "thread")}
                </button>
              </span>
              <Graph track={all} peak={Math.max(1, ...all.periods)} slice={slice} isOffCPU={isOffCPU} />
            </div>
          )}
          {listed.map((track) => (
            <div
              key={`${track.pid}/${track.tid}`}
              data-tid={track.tid}
              class={classes(
                "track",
                tracks.length === 1 && "all",
                !isShown(track, route) && "hidden",
                pointed?.wait.waker_tid === track.tid && "waker",
              )}
            >
              <Who track={track} all={all} />
              <Graph track={track} peak={peak} slice={slice} isOffCPU={isOffCPU} />
            </div>
          ))}
          {source.live && (
            <div
              class="brush"
              role="slider"
              tabIndex={0}
              aria-label="Time range: the arrows move it, and + and - resize it"
              aria-valuenow={start}
              aria-valuetext={`${duration(start)} to ${duration(end)}`}
              title="Drag to choose a time"
              onPointerDown={(event) => {
                if (event.button !== 0) return;
                event.currentTarget.setPointerCapture(event.pointerId);
                setDragged([timeAt(event), timeAt(event)]);
              }}
              onPointerMove={(event) => dragged && setDragged([dragged[0], timeAt(event)])}
              onPointerCancel={() => setDragged(undefined)}
              onPointerUp={(event) => {
                if (!dragged) return;
                const isClick = Math.abs(timeAt(event) - dragged[0]) < (3 * length) / event.currentTarget.clientWidth;
                go({ time: isClick ? undefined : formatRange([dragged[0], timeAt(event)]) });
                setDragged(undefined);
              }}
              onKeyDown={(event) =>
                onKey(event, {
                  ArrowLeft: () => adjust(start - step, end - Math.min(step, start - from)),
                  ArrowRight: () => adjust(start + Math.min(step, to - end), end + step),
                  "-": () => adjust(start, end - step),
                  "+": () => adjust(start, end + step),
                  Escape: () => go({ time: undefined }),
                })
              }
            >
              {chosen && <div class="chosen" style={{ left: place(start), right: `calc(100% - ${place(end)})` }} />}
            </div>
          )}
        </Group>
        {unfolded && omitted > 0 && (
          <button type="button" class="rest" disabled={!source.live} onClick={() => amend({ tracks: String(4 * tracks.length) })}>
            {counted(omitted, "more thread")}
            {!source.live && ", not in this exported page"}
          </button>
        )}
      </div>
    </div>
  );
}

interface Pointed {
  wait: TimelineWait;
  x: number;
  y: number;
}

/** The longest wait in the column under the pointer. The brush lies over the tracks, so they get no events of their own. */
function waitAt({ clientX: x, clientY: y }: PointerEvent, { tracks, waits }: Answer): Pointed | undefined {
  const row = document.elementsFromPoint(x, y).find((element) => element.matches("[data-tid]"));
  const box = row?.querySelector("svg")?.getBoundingClientRect();
  const longest = tracks.find((track) => String(track.tid) === row?.getAttribute("data-tid"))?.states?.longest;
  if (!box || !longest) return undefined;
  const number = longest[Math.floor(((x - box.left) / box.width) * longest.length)] ?? 0;
  const wait = waits?.[number - 1];
  return wait && { wait, x, y };
}

function WaitTip({ pointed: { wait, x, y } }: { pointed: Pointed }) {
  const side = x < innerWidth / 2 ? { left: x + 12 } : { right: innerWidth - x + 12 };
  return (
    <div class="pointed" role="tooltip" style={{ ...side, top: y + 12 }}>
      <p>{wait.what}</p>
      {wait.waker && <p class="muted">woken by {wait.waker}</p>}
    </div>
  );
}

const tidsOf = (route: Route) => route.tid?.split(",") ?? [];

const isShown = (track: Track, route: Route) =>
  (!route.tid || tidsOf(route).includes(String(track.tid))) &&
  (!route.pid || route.pid === String(track.pid)) &&
  (route.comm === undefined || route.comm === track.name);

function Who({ track, all }: { track: Track; all: Track }) {
  const route = useRoute();
  const [tid, pid] = [String(track.tid), String(track.pid)];
  const only = (changes: Route) => go({ tid: undefined, pid: undefined, comm: undefined, ...changes });
  function chooseThread(event: MouseEvent) {
    if (event.altKey) return only({ comm: track.name });
    const others = event.ctrlKey || event.metaKey || event.shiftKey ? tidsOf(route).filter((other) => other !== tid) : [];
    only({ tid: (tidsOf(route).includes(tid) ? others : [...others, tid]).join(",") || undefined });
  }
  return (
    <span class="who">
      <button
        type="button"
        class="thread"
        disabled={!source.live}
        title={`Only thread ${tid}. Ctrl-click adds it; Alt-click takes all threads of this name.`}
        onClick={chooseThread}
      >
        {track.name} {tid !== pid && <small>{tid}</small>}
      </button>
      <button
        type="button"
        class="process"
        disabled={!source.live}
        title={`Only process ${pid}`}
        onClick={() => only({ pid: route.pid === pid ? undefined : pid })}
      >
        pid {pid}
      </button>
      <span class="part">{percent(track.total, all.total)}</span>
    </span>
  );
}

function outline(values: number[], peak: number): string {
  return `M0,1${values.map((value) => `V${(1 - Math.min(1, value / peak)).toFixed(2)}h1`).join("")}V1z`;
}

/** The time off the CPU hangs from the top, in layers. Each outline includes those that are drawn over it. */
function stateOutlines({ states }: Track, slice: number): [state: string, outline: string][] {
  if (!states) return [];
  const blocked = states.idle.map((idle, i) => idle + (states.held_up[i] ?? 0));
  const all = blocked.map((time, i) => time + (states.runnable[i] ?? 0));
  return [
    ["runnable", outline(all, slice)],
    ["held_up", outline(blocked, slice)],
    ["idle", outline(states.idle, slice)],
  ];
}

function Graph({ track, peak, slice, isOffCPU }: { track: Track; peak: number; slice: number; isOffCPU: boolean }) {
  const [busy, states] = useMemo(() => [outline(track.periods, peak), stateOutlines(track, slice)], [track, peak, slice]);
  return (
    <svg viewBox={`0 0 ${track.periods.length} 1`} preserveAspectRatio="none" aria-hidden="true">
      {states.map(([state, d]) => (
        <path key={state} class={`state ${state}`} d={d} transform="matrix(1 0 0 -1 0 1)" />
      ))}
      {!(isOffCPU && track.states) && <path class={isOffCPU ? "waiting" : "busy"} d={busy} />}
    </svg>
  );
}

export function Ticks({ from, to }: { from: number; to: number }) {
  const rough = Math.max(1, (to - from) / 12);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time < to - step / 2; time += step) {
    ticks.push(
      <span key={time} style={{ left: `${(100 * (time - from)) / (to - from)}%` }}>
        {duration(time, step)}
      </span>,
    );
  }
  return <div class="ticks">{ticks}</div>;
}
