import type { SourceLine, ThreadTime, WaitCause } from "../data/answers";
import { source, useFiltered, useWaitingEvent } from "../data/ask";
import { counted, duration } from "../data/format";
import { here } from "../data/route";
import { Panel } from "../parts/controls";
import { Loaded, Warnings } from "../parts/states";
import { CodeLink } from "./lines";

export const STATES = [
  ["running", "Running"],
  ["runnable", "Runnable"],
  ["held_up", "Held up"],
  ["idle", "Idle"],
] as const;

export function Legend() {
  return (
    <span class="legend">
      {STATES.map(([state, label]) => (
        <span key={state}>
          <i class={`state ${state}`} />
          {label}
        </span>
      ))}
    </span>
  );
}

/** Where each thread's time went, and why threads waited. */
export function WaitsView() {
  return (
    <Loaded asked={useFiltered("waits", { event: undefined })}>
      {({ threads, causes, omitted, warnings }) => (
        <div class="waits">
          <Panel title="Why threads wait">
            <div class="scrolled">
              <Warnings list={warnings} />
              <Causes title="Held up" note="the thread had work to do" causes={causes.filter((cause) => cause.held_up)} />
              <Causes
                title="Idle"
                note="the thread slept, or waited for work or for an answer"
                causes={causes.filter((cause) => !cause.held_up)}
              />
              {omitted > 0 && <p class="muted">{counted(omitted, "smaller cause is", "smaller causes are")} left out.</p>}
            </div>
          </Panel>
          <Panel title="Time of each thread">
            <div class="scrolled">
              <Threads threads={threads} />
            </div>
          </Panel>
        </div>
      )}
    </Loaded>
  );
}

function Causes({ title, note, causes }: { title: string; note: string; causes: WaitCause[] }) {
  if (causes.length === 0) return null;
  return (
    <section>
      <h3>
        {title} <span class="muted">{note}</span>
      </h3>
      {causes.map((cause) => (
        <div class="wait" key={`${cause.title} ${cause.stack[0]?.name}`}>
          <b class={cause.held_up ? "held" : undefined}>{duration(cause.time)}</b>
          <div>
            <strong>{cause.title}</strong> <Stack stack={cause.stack} />
            <p class="muted">{cause.counts}</p>
            {cause.wakers.map((waker) => (
              <p key={`${waker.name} ${waker.stack[0]?.name}`}>
                <span class="muted">{Math.round((100 * waker.time) / cause.time) || "<1"}% woken by</span> {waker.name}{" "}
                <Stack stack={waker.stack} />
              </p>
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}

/** The innermost line. Its callers show on hovering. */
function Stack({ stack }: { stack: SourceLine[] }) {
  const event = useWaitingEvent();
  if (!stack[0]) return null;
  return (
    <span title={stack.map((line) => line.name).join("\n")}>
      <span class="muted">in</span> <CodeLink line={stack[0]} params={{ event }} />
    </span>
  );
}

function Threads({ threads }: { threads: ThreadTime[] }) {
  const lifeOf = (thread: ThreadTime) => thread.running + thread.runnable + thread.held_up + thread.idle;
  const longest = Math.max(1, ...threads.map(lifeOf));
  return (
    <table>
      <thead>
        <tr>
          <th>Thread</th>
          {STATES.map(([state, label]) => (
            <th key={state} class="number">
              {label}
            </th>
          ))}
          <th />
        </tr>
      </thead>
      <tbody>
        {threads.map((thread) => (
          <tr key={thread.tid}>
            <td>
              <a href={source.live ? here({ tid: String(thread.tid) }) : undefined}>{thread.name}</a>{" "}
              <small class="muted">{thread.tid}</small>
            </td>
            {STATES.map(([state]) => (
              <td key={state} class="number">
                {thread[state] > 0 && duration(thread[state])}
              </td>
            ))}
            <td class="life">
              {STATES.map(([state]) => (
                <i key={state} class={`state ${state}`} style={{ width: `${(100 * thread[state]) / longest}%` }} />
              ))}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
