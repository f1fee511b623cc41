import { useEffect } from "preact/hooks";
import type { Frame, Functions } from "../data/answers";
import { useEvent } from "../data/ask";
import { count } from "../data/format";
import { shortName } from "../data/names";
import { amend, useRoute, visit } from "../data/route";
import { addressOf, Bar, FrameLinks, FrameName } from "./controls";
import { List } from "./list";
import { NoSamples, Notice } from "./states";

/** Functions with their costs. The selected one is the address's `fn`. */
export function FunctionList({ functions, linked, selected }: { functions: Functions; linked?: boolean; selected?: string }) {
  const { rows, base } = functions;
  const { search } = useRoute();
  const hasStacks = useEvent()?.has_stacks;
  // A search moves the selection to what it finds, so that Enter opens that.
  useEffect(() => {
    if (search && rows[0] && !rows.some((row) => row.id === selected)) amend({ fn: rows[0].id });
  }, [rows]);
  if (rows.length === 0) return search ? <Notice title={`No function matches “${search}”`} /> : <NoSamples />;
  const at = rows.findIndex((row) => row.id === selected);
  const chosen = linked && rows[at];
  const isCutOff = functions.count > rows.length;
  const open = (frame: Frame | undefined = rows[at]) => frame && visit(addressOf(frame));
  return (
    <>
      <div class="row heading">
        <span class="bar">Self</span>
        {hasStacks && <span class="bar">Total</span>}
        <span class="frame">Function</span>
        <span class="dso">Binary</span>
      </div>
      <List
        label="Functions"
        rows={rows}
        selected={at}
        onSelect={(row) => amend({ fn: row.id })}
        keys={{ Enter: open, a: open }}
        subjectOf={(row) => row}
        takesFocus
      >
        {(row) => (
          <>
            <Bar cost={row.self} base={base} />
            {hasStacks && <Bar cost={row.total} base={base} quiet />}
            <FrameName frame={row} href={linked ? addressOf(row) : undefined} />
            {row.spent && (
              <span class="spent" title={row.spent}>
                in {shortName(row.spent)}
              </span>
            )}
            {row.figures && (
              <span class="spent" title={row.figures}>
                {row.figures}
              </span>
            )}
            <span class="dso">{row.dso}</span>
          </>
        )}
      </List>
      {(chosen || isCutOff) && (
        <footer>
          {chosen && <FrameLinks frame={chosen} />}
          {isCutOff && `The first ${count(rows.length)} of ${count(functions.count)}. Search to find the others.`}
        </footer>
      )}
    </>
  );
}
