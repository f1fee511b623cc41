import { useContext } from "preact/hooks";
import type { Cost, Trust } from "../data/answers";
import { type Asked, RecordingContext, source, useAnswer, useEvent, useFiltered } from "../data/ask";
import { canAnswer } from "../data/embedded";
import { amount, count, counted, duration, NO_COST, period } from "../data/format";
import { filterOf, useRoute } from "../data/route";
import { Bar, Choice, Panel, Search } from "../parts/controls";
import { Findings } from "../parts/findings";
import { FunctionList } from "../parts/functions";
import { GroupBy, GroupedRows } from "../parts/grouped";
import { Loaded, Message, Notice, Warnings } from "../parts/states";
import { HottestTypes } from "../types/view";

export function Summary() {
  const { order, search, fn, sort, event: eventName } = useRoute();
  const event = useEvent();
  const functions = useFiltered("functions", { order: order ?? "self", search: sort ? undefined : search });
  // The other panels ask once the functions have arrived, so as not to slow those down.
  const filter = filterOf(functions.params);
  const trust = useAnswer("trust", filter);
  const isDetailed = canAnswer("trust", { event: eventName });
  const hasInstructions = (useContext(RecordingContext).has_code || event?.is_time) && isDetailed;
  const shown = functions.answer?.shown;
  const orders: [string | undefined, string][] = [
    [undefined, "Self"],
    ["total", "Total"],
    ["inlined", "Inlined"],
  ];
  return (
    <div class="summary">
      <div class="leading">
        {hasInstructions && <Findings filter={filter} />}
        <Panel
          title={sort ? "Hottest groups" : "Hottest functions"}
          name="hottest"
          tools={
            <>
              <span class="muted shown">{shown && (event?.is_imported ? period(shown[1], event) : amount(shown, event))}</span>
              <span class="spacer" />
              {source.live && <GroupBy />}
              <Choice name="order" options={sort ? orders.slice(0, 2) : orders} />
              <Search label="Find" />
            </>
          }
        >
          {sort ? (
            <Groups />
          ) : (
            <Loaded asked={functions}>
              {(answer) =>
                answer.count === 0 && order === "inlined" && !search ? (
                  <Notice title="No inlined function has samples here">
                    They show for binaries that have debug information.
                  </Notice>
                ) : (
                  <FunctionList functions={answer} selected={fn} linked />
                )
              }
            </Loaded>
          )}
        </Panel>
      </div>
      <div class="side">
        {hasInstructions && !event?.is_wait && (functions.answer || functions.error) && <HottestTypes filter={filter} />}
        {isDetailed ? (
          <TrustPanel asked={trust} />
        ) : (
          <Notice title="This event has only its functions and call trees">
            For its findings, code and types, export again with <code>--event {eventName}</code>.
          </Notice>
        )}
        {isDetailed && trust.answer && <Binaries trust={trust.answer} base={functions.answer?.base ?? NO_COST} />}
        {isDetailed && trust.answer && <Facts trust={trust.answer} />}
      </div>
    </div>
  );
}

function Groups() {
  const { sort, order, search } = useRoute();
  return <Loaded asked={useFiltered("table", { sort, order, search })}>{(table) => <GroupedRows table={table} />}</Loaded>;
}

function TrustPanel({ asked }: { asked: Asked<Trust> }) {
  const MOST_SHOWN = 3;
  const LEAST_PERCENT = 1;
  return (
    <Panel title="How far to trust this" name="trust">
      <Loaded asked={asked}>
        {({ trust, consequences, warnings }) => {
          const findings = trust.map(({ percent, cause, remedy }, i) => (
            <div key={cause} class="finding">
              <strong>
                {percent.toFixed(1)}% of the cost {consequences[i]}
              </strong>
              <p>
                <Message text={`${cause}; ${remedy}`} />
              </p>
            </div>
          ));
          const shown = Math.min(MOST_SHOWN, trust.filter(({ percent }) => percent >= LEAST_PERCENT).length);
          return (
            <>
              <Warnings list={warnings} open />
              {findings.length + warnings.length === 0 && <p class="finding fine">Nothing is missing or doubtful.</p>}
              {findings.slice(0, shown)}
              {findings.length > shown && (
                <details>
                  <summary>{counted(findings.length - shown, "small doubt")}</summary>
                  {findings.slice(shown)}
                </details>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}

function Binaries({ trust: { binaries }, base }: { trust: Trust; base: Cost }) {
  const MOST_SHOWN = 6;
  const costOf = ({ samples, period }: (typeof binaries)[number]): Cost => [samples, period];
  const rows = binaries
    .filter((binary) => binary.samples > 0)
    .map((binary) => (
      <div key={binary.path} class="row" title={binary.path}>
        <Bar cost={costOf(binary)} base={base} />
        <span class="frame">
          <span class="name">{binary.dso}</span>
        </span>
        <span class="dso">
          {binary.status === "given"
            ? "names only"
            : binary.status !== "found"
              ? binary.status
              : binary.debug_info
                ? "debug info"
                : "symbols only"}
        </span>
      </div>
    ));
  return (
    <Panel title="Binaries">
      {rows.slice(0, MOST_SHOWN)}
      {rows.length > MOST_SHOWN && (
        <details>
          <summary>{count(rows.length - MOST_SHOWN)} more</summary>
          {rows.slice(MOST_SHOWN)}
        </details>
      )}
    </Panel>
  );
}

function Facts({ trust: { recording, events } }: { trust: Trust }) {
  const name = useEvent()?.name;
  const event = events.find((other) => other.name === name);
  const rate = event?.frequency
    ? `${count(event.frequency)} Hz`
    : (event?.fixed_period ?? 0) > 1 && `every ${count(event?.fixed_period ?? 0)}`;
  const length = (recording.end_ns ?? 0) - (recording.start_ns ?? 0) || (recording.duration_ns ?? 0);
  const facts = {
    Command: recording.command_line?.join(" "),
    Length: [length > 0 && duration(length), recording.processes > 0 && counted(recording.processes, "process", "processes")]
      .filter(Boolean)
      .join(", "),
    Sampling: [rate, event?.stacks !== "given" && `${event?.stacks ?? "no"} stacks`].filter(Boolean).join(", "),
    Machine: [recording.arch, recording.cpu_name].filter(Boolean).join(", "),
  };
  return (
    <Panel title="Recording">
      <dl>{Object.entries(facts).map(([fact, value]) => value && [<dt key="name">{fact}</dt>, <dd key="value">{value}</dd>])}</dl>
    </Panel>
  );
}
