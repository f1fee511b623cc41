import { useContext } from "preact/hooks";
import { drawPieces, highlight } from "../code/highlight";
import type { Changes, DiffLine } from "../data/answers";
import { RecordingContext, useEvent, useFiltered } from "../data/ask";
import { baseName, count } from "../data/format";
import { shortName } from "../data/names";
import { amend, here, useRoute } from "../data/route";
import { Choice, Panel, Search } from "../parts/controls";
import { List } from "../parts/list";
import { Name } from "../parts/name";
import { Loaded, Message, Notice, Warnings } from "../parts/states";
import { Amounts, ChangeCells, ChangeHeadings, growthOf, intervalOf, reachOf, signed, verdictOf } from "./change";
import { ChangedFlame } from "./flame";
import { isRepeated, Verdict } from "./verdict";

type Options = [string | undefined, string][];

const SHOWN: Options = [
  [undefined, "Table"],
  ["after", "Flame graph, after"],
  ["before", "Flame graph, before"],
];

const KEYS: Options = [
  [undefined, "Function"],
  ["srcline", "Line"],
  ["type", "Type"],
  ["field", "Field"],
];

const COSTS: Options = [
  [undefined, "Self"],
  ["total", "Total"],
];

export function CompareView() {
  const recording = useContext(RecordingContext);
  const { show, by, cost, search, name, dso } = useRoute();
  const inclusive = cost === "total" ? "1" : undefined;
  const asked = useFiltered("changes", { by, inclusive, search: show ? undefined : search });
  const listsFunctions = !by && !show && !asked.params.by;
  const chosen = name ? { name, dso } : asked.answer?.rows[0];
  return (
    <div class="compare">
      <Panel
        title={`${baseName(recording.before ?? "")} → ${baseName(recording.name)}`}
        tools={
          <>
            <span class="spacer" />
            <Search label={show ? "Highlight" : "Search"} />
            {!show && by !== "type" && by !== "field" && <Choice name="cost" options={COSTS} />}
            {!show && <Choice name="by" options={KEYS} clears={{ name: undefined, dso: undefined, line: undefined }} />}
            <Choice name="show" options={SHOWN} clears={{ path: undefined }} />
          </>
        }
      >
        <Warnings list={asked.answer?.warnings ?? []} />
        {asked.answer && <Verdict changes={asked.answer} />}
        {show ? <ChangedFlame /> : <Loaded asked={asked}>{(changes) => <Rows changes={changes} />}</Loaded>}
      </Panel>
      {listsFunctions && chosen && (
        <Lines name={chosen.name} dso={chosen.dso} inclusive={inclusive} known={asked.answer?.warnings ?? []} />
      )}
    </div>
  );
}

function Rows({ changes }: { changes: Changes }) {
  const event = useEvent();
  const { rows, total, confidence, inclusive, count: all } = changes;
  const { name, dso, search, by } = useRoute();
  const reach = reachOf(rows);
  if (rows.length === 0) return <Notice title={search ? `No row matches “${search}”` : "The filters leave no samples"} />;
  return (
    <>
      <div class="row heading">
        <ChangeHeadings />
        <span class="bounds" />
        {inclusive && (
          <span class="figure" title="The part of the change that is in self cost">
            Self
          </span>
        )}
      </div>
      <List
        label="Changes"
        rows={rows}
        selected={name ? rows.findIndex((row) => row.name === name && (!dso || row.dso === dso)) : 0}
        onSelect={(row) => amend({ name: row.name, dso: row.dso, line: undefined })}
        subjectOf={(row) => (by ? undefined : { name: row.name })}
        keys={{ Enter: () => document.querySelector<HTMLElement>(".lines .list")?.focus() }}
        takesFocus
      >
        {(row) => (
          <>
            <ChangeCells change={row} total={total} reach={reach} />
            <span class="bounds muted">{intervalOf(row, total, event)}</span>
            {row.self && (
              <span class={`figure ${verdictOf(row.self)}`}>
                {row.self.before + row.self.after > 0 && signed(growthOf(row.self), total, event)}
              </span>
            )}
            <span class="frame">
              <Name text={row.name} />
            </span>
            <span class="dso">{row.dso}</span>
          </>
        )}
      </List>
      <footer class="muted">
        Changes are shares of the total before. All intervals hold at once with {100 * confidence}% confidence; grey ones are
        within {isRepeated(changes) ? "the noise between runs" : "sampling noise"}.
        {all > rows.length && ` These are the first ${count(rows.length)} of ${count(all)}.`}
      </footer>
    </>
  );
}

/** The line that changed most, which is where the list opens. */
function mostChanged(lines: DiffLine[]): number {
  const size = (line?: DiffLine) => (line ? Math.abs(growthOf(line)) : 0);
  return lines.reduce((best, line, i) => (size(line) > size(lines[best]) ? i : best), -1);
}

const isOfNote = (line: DiffLine) => line.significant || line.edited || !line.before_line !== !line.after_line;

function Lines({ name, dso, inclusive, known }: { name: string; dso?: string; inclusive?: string; known: string[] }) {
  const asked = useFiltered("changed-lines", { name, dso, inclusive });
  const { line: chosen } = useRoute();
  const all = asked.answer?.lines ?? [];
  const selected = chosen ? Number(chosen) : mostChanged(all);
  const ofNote = all.flatMap((line, i) => (isOfNote(line) ? [i] : []));
  // Many rows have no code, as when their binary is missing, and the top one is opened unasked. That is no failure.
  if (asked.error)
    return (
      <Panel title={<code title={name}>{shortName(name)}</code>} name="lines">
        <Notice title="This row has no lines to compare">
          <Message text={asked.error.message} />
        </Notice>
      </Panel>
    );
  const next = ofNote.find((i) => i > selected) ?? ofNote[0];
  const previous = ofNote.findLast((i) => i < selected) ?? ofNote.at(-1);
  const select = (line?: number) => line !== undefined && amend({ line: String(line) });
  return (
    <Panel
      title={<code title={name}>{shortName(name)}</code>}
      name="lines"
      tools={
        asked.answer && (
          <>
            <Amounts change={asked.answer} />
            <span class="muted">
              {asked.answer.inclusive
                ? "with all that it calls"
                : "in its own code, with any clones, closures and inlined copies"}
            </span>
            <span class="spacer" />
            {next !== undefined && (
              <a href={here({ line: String(next) })} title="Lines that were edited, or whose cost changed significantly ( n, N )">
                Next changed line ({ofNote.length})
              </a>
            )}
          </>
        )
      }
    >
      <Loaded asked={asked}>
        {({ lines, total, warnings }) => {
          const reach = reachOf(lines);
          return (
            <>
              <Warnings list={warnings.filter((warning) => !known.includes(warning))} />
              <div class="row heading">
                <ChangeHeadings />
                <span class="version">Line before</span>
                <span class="version">Line after</span>
              </div>
              <List
                label="Lines"
                rows={lines}
                selected={selected}
                onSelect={(line) => select(lines.indexOf(line))}
                keys={{ n: () => select(next), N: () => select(previous) }}
              >
                {(line) => (
                  <>
                    <ChangeCells change={line} total={total} reach={reach} />
                    <Version line={line} side="before" />
                    <Version line={line} side="after" />
                  </>
                )}
              </List>
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}

function Version({ line, side }: { line: DiffLine; side: "before" | "after" }) {
  const [number, text] = [line[`${side}_line`], line[`${side}_text`]];
  const differs = number && (line.edited || !line.before_line || !line.after_line);
  return (
    <code class={`version ${differs ? side : ""}`} title={line.file}>
      <span class="muted">{number}</span>
      {text === undefined ? number && baseName(line.file ?? "") : drawPieces(highlight([text], line.file ?? "")[0] ?? [])}
    </code>
  );
}
