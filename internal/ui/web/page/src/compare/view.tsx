import { useContext } from "preact/hooks";
import { drawPieces, highlight } from "../code/highlight";
import type { Changes, DiffLine } from "../data/answers";
import { RecordingContext } from "../data/ask";
import { baseName, count } from "../data/format";
import { amend, useRoute } from "../data/route";
import { Choice, Panel, Search } from "../parts/controls";
import { List } from "../parts/list";
import { Loaded, Warnings } from "../parts/states";
import { ChangeCells, ChangeHeadings, ChangeInWords, intervalOf, reachOf, useCompared } from "./change";
import { ChangedFlame } from "./flame";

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

export function CompareView() {
  const recording = useContext(RecordingContext);
  const { show, by, name: chosen } = useRoute();
  const asked = useCompared("changes", { by });
  const total = asked.answer?.total;
  const name = by || show || asked.params.by ? undefined : (chosen ?? asked.answer?.rows[0]?.name);
  return (
    <div class="compare">
      <Panel
        title={`${baseName(recording.before ?? "")} → ${baseName(recording.name)}`}
        tools={
          <>
            {total && <ChangeInWords change={total} total={total} />}
            <span class="spacer" />
            {show ? <Search label="Highlight" /> : <Choice name="by" options={KEYS} />}
            <Choice name="show" options={SHOWN} />
          </>
        }
      >
        <Warnings list={asked.answer?.warnings ?? []} />
        {show ? <ChangedFlame /> : <Loaded asked={asked}>{(changes) => <Rows changes={changes} />}</Loaded>}
      </Panel>
      {name && <Lines name={name} known={asked.answer?.warnings ?? []} />}
    </div>
  );
}

function Rows({ changes: { rows, total, confidence, count: all } }: { changes: Changes }) {
  const { name, dso } = useRoute();
  const reach = reachOf(rows);
  return (
    <>
      <div class="row heading">
        <ChangeHeadings />
      </div>
      <List
        label="Changes"
        rows={rows}
        selected={name ? rows.findIndex((row) => row.name === name && (!dso || row.dso === dso)) : 0}
        onSelect={(row) => amend({ name: row.name, dso: row.dso, line: undefined })}
        takesFocus
      >
        {(row) => (
          <>
            <ChangeCells change={row} total={total} reach={reach} />
            <span class="bounds muted">{intervalOf(row, total)}</span>
            <span class="frame">
              <span class="name" title={row.name}>
                {row.name}
              </span>
            </span>
            <span class="dso">{row.dso}</span>
          </>
        )}
      </List>
      <footer class="muted">
        Changes are shares of the total before. All intervals hold at once with {100 * confidence}% confidence; grey ones are
        within sampling noise.
        {all > rows.length && ` These are the first ${count(rows.length)} of ${count(all)}.`}
      </footer>
    </>
  );
}

function Lines({ name, known }: { name: string; known: string[] }) {
  const asked = useCompared("changed-lines", { name });
  const selected = Number(useRoute().line ?? -1);
  return (
    <Panel
      title={<code>{name}</code>}
      name="lines"
      tools={asked.answer && <ChangeInWords change={asked.answer} total={asked.answer.total} />}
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
                onSelect={(line) => amend({ line: String(lines.indexOf(line)) })}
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
