import type { Cause, CauseLine } from "../data/answers";
import { useAnswer } from "../data/ask";
import { type Route, view } from "../data/route";
import { Panel } from "./controls";
import { Loaded, Message } from "./states";

/** Why the time goes where it does. The first cause is open, and the others open on a click. */
export function Findings({ filter }: { filter: Route }) {
  return (
    <Panel title="Why it is slow" name="causes">
      <Loaded asked={useAnswer("findings", filter)}>
        {({ causes, limits }) => (
          <div class="cause-list">
            {causes.map((cause, i) => (
              <CauseRow key={`${cause.title} ${cause.lines[0]?.name}`} cause={cause} open={i === 0} />
            ))}
            {causes.length === 0 && <p class="muted">No known cause stands out. The functions below hold the time.</p>}
            {limits.map((limit) => (
              <p key={limit} class="muted">
                Note: <Message text={limit} />
              </p>
            ))}
          </div>
        )}
      </Loaded>
    </Panel>
  );
}

function CauseRow({ cause, open }: { cause: Cause; open: boolean }) {
  const [first, ...others] = cause.lines;
  return (
    <details class="cause" open={open}>
      <summary>
        <b class="share">{cause.percent.toFixed(1)}%</b>
        <strong>{cause.title}</strong>
        {first && <LineLink line={first} />}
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
        {others.length > 0 && <dt>Lines</dt>}
        {others.length > 0 && (
          <dd>
            {cause.lines.map((line) => (
              <span key={line.name} class="share-of-line">
                {line.percent.toFixed(1)}% <LineLink line={line} />
              </span>
            ))}
          </dd>
        )}
      </dl>
    </details>
  );
}

function LineLink({ line: { name, fn, at, number } }: { line: CauseLine }) {
  return <a href={fn && view("code", { fn, at, line: `L${number}` })}>{name}</a>;
}
