import { useContext } from "preact/hooks";
import type { Cause, CauseLine } from "../data/answers";
import { RecordingContext, useAnswer, useWaitingEvent } from "../data/ask";
import { shortName } from "../data/names";
import { type Route, view } from "../data/route";
import { Panel } from "./controls";
import { Group } from "./group";
import { Loaded, Message } from "./states";

/** Why the time goes where it does. The first cause is open, and the others open on a click. */
export function Findings({ filter }: { filter: Route }) {
  return (
    <Panel title="Why it is slow" name="causes">
      <Loaded asked={useAnswer("findings", filter)}>
        {({ causes, limits }) => (
          <Group class="cause-list" label="Findings">
            {causes.map((cause, i) => (
              <CauseRow key={`${i} ${cause.title} ${cause.lines[0]?.name}`} cause={cause} open={i === 0} />
            ))}
            {causes.length === 0 && <p class="muted">No known cause stands out. The functions below hold the cost.</p>}
            {limits.map((limit) => (
              <p key={limit} class="muted">
                Note: <Message text={limit} />
              </p>
            ))}
          </Group>
        )}
      </Loaded>
    </Panel>
  );
}

/** A link to what a cause is about besides its line: a field, a wait, or a cache line. */
function Subject({ cause: { kind, field } }: { cause: Cause }) {
  const { has_waits, can_share } = useContext(RecordingContext);
  const link = (href: string, text: string, title?: string) => (
    <a class="subject" href={href} title={title}>
      {text}
    </a>
  );
  if (field) return link(view("types", { type: field.type_id, member: field.member }), `field ${field.field}`, field.type);
  if (has_waits && (kind === "waiting" || kind === "serial")) return link(view("waits"), "waits");
  if (can_share && (kind === "false_sharing" || kind === "contention")) return link(view("sharing"), "shared lines");
  return null;
}

function CauseRow({ cause, open }: { cause: Cause; open: boolean }) {
  const [first, ...others] = cause.lines;
  const waiting = useWaitingEvent();
  // A line that waits has few samples of the event that measures running.
  const params = cause.kind === "waiting" ? { event: waiting } : {};
  const shares = (title: string, lines: CauseLine[]) => (
    <>
      <dt>{title}</dt>
      <dd>
        {lines.map((line) => (
          <span key={line.name} class="share-of-line">
            {line.percent.toFixed(1)}% <LineLink line={line} params={params} />
          </span>
        ))}
      </dd>
    </>
  );
  return (
    <details class="cause" open={open}>
      <summary>
        <b class="share">{cause.percent.toFixed(1)}%</b>
        <strong>{cause.title}</strong>
        <Subject cause={cause} />
        {first && <LineLink line={first} params={params} />}
        {first?.text && <code title={first.text}>{first.text}</code>}
      </summary>
      <dl>
        <dt>Why</dt>
        <dd>
          <Message text={cause.evidence} />
        </dd>
        <dt>Try</dt>
        <dd>
          <Message text={cause.advice} />
        </dd>
        {others.length > 0 && shares("Lines", cause.lines)}
        {cause.callers.length > 1 && shares("Callers", cause.callers)}
      </dl>
    </details>
  );
}

function LineLink({ line: { name, fn, at, number }, params }: { line: CauseLine; params: Route }) {
  return <a href={fn && view("code", { ...params, fn, at, line: `L${number}` })}>{shortName(name)}</a>;
}
