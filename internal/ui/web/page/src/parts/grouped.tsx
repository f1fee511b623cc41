// The table of `report`, grouped by any sort keys. The address's `sort` holds them, joined by commas.

import { useContext } from "preact/hooks";
import type { Table } from "../data/answers";
import { RecordingContext, useAnswer } from "../data/ask";
import { count } from "../data/format";
import { shortName } from "../data/names";
import { amend, go, here, type Route, useRoute, visit } from "../data/route";
import { addressOf, Bar, FrameLinks } from "./controls";
import { List } from "./list";
import { NoSamples, Notice } from "./states";

const sortedBy = (keys: string[]): Route => ({ sort: keys.join(",") || undefined, row: undefined, order: undefined });

export function GroupBy() {
  const chosen = useRoute().sort?.split(",") ?? [];
  const labels = useContext(RecordingContext).labels?.map((label) => `label:${label.split("=")[0]}`);
  const keys = [...(useAnswer("keys", {}).answer ?? []), ...new Set(labels)].filter((key) => !chosen.includes(key));
  return (
    <>
      {chosen.map((key) => (
        <a key={key} class="chip" href={here(sortedBy(chosen.filter((other) => other !== key)))} title="Remove this key">
          {key} <b>×</b>
        </a>
      ))}
      <input
        type="text"
        class="group-by"
        list="sort-keys"
        aria-label="Group by a sort key"
        placeholder={chosen.length > 0 ? "and by…" : "Group by…"}
        onChange={({ currentTarget: field }) => {
          const key = field.value.trim();
          field.value = "";
          if (key) go(sortedBy([...chosen, key]));
        }}
      />
      <datalist id="sort-keys">
        {keys.map((key) => (
          <option key={key} value={key} />
        ))}
      </datalist>
    </>
  );
}

export function GroupedRows({ table: { rows, headings, base, has_total, count: all } }: { table: Table }) {
  const { row: chosen, search } = useRoute();
  if (rows.length === 0) return search ? <Notice title={`No row matches “${search}”`} /> : <NoSamples />;
  const selected = Math.min(Number(chosen) || 0, rows.length - 1);
  const frame = rows[selected]?.frame;
  const open = () => frame && visit(addressOf(frame));
  return (
    <>
      <div class="row heading">
        <span class="bar">Self</span>
        {has_total && <span class="bar">Total</span>}
        {headings.map((heading) => (
          <span key={heading} class="cell">
            {heading}
          </span>
        ))}
      </div>
      <List
        label="Groups"
        rows={rows}
        selected={selected}
        onSelect={(row) => amend({ row: String(rows.indexOf(row)) })}
        keys={{ Enter: open, a: open }}
        subjectOf={(row) => row.frame}
      >
        {(row) => (
          <>
            <Bar cost={row.self} base={base} />
            {has_total && <Bar cost={row.total} base={base} quiet />}
            {row.values.map((value, i) => (
              <span key={headings[i]} class="cell" title={value}>
                {shortName(value)}
              </span>
            ))}
          </>
        )}
      </List>
      {(frame || all > rows.length) && (
        <footer>
          {frame && <FrameLinks frame={frame} />}
          {all > rows.length && `The first ${count(rows.length)} of ${count(all)}. Search to find the others.`}
        </footer>
      )}
    </>
  );
}
