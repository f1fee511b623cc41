import { useEffect } from "preact/hooks";
import type { TypeRow, Types } from "../data/answers";
import { useAnswer, useFiltered } from "../data/ask";
import { bytes, percent } from "../data/format";
import { shortName } from "../data/names";
import { amend, type Route, useRoute, view } from "../data/route";
import { Bar, Panel, Search } from "../parts/controls";
import { Group } from "../parts/group";
import { List } from "../parts/list";
import { Name } from "../parts/name";
import { Loaded, Message, Notice, Warnings } from "../parts/states";
import { TypeLayout } from "./layout";

function TypeCells({ row, types, href }: { row: TypeRow; types: Types; href?: string }) {
  return (
    <>
      <Bar cost={row.cost} base={types.base} />
      <span class="frame">
        <Name text={row.name} href={href} title={`${row.name} in ${row.dso}`} />
        {types.rows.some((other) => other.name === row.name && other.dso !== row.dso) && <span class="muted cut">{row.dso}</span>}
        {row.has_advice && <span class="tag advised">advice</span>}
      </span>
      <span class="dso">{bytes(row.size)}</span>
    </>
  );
}

function NoTypes({ why }: { why: string }) {
  return (
    <Notice title="No type to show">
      <Message text={why} />
    </Notice>
  );
}

export function HottestTypes({ filter }: { filter: Route }) {
  const MOST_SHOWN = 6;
  return (
    <Panel
      title="Hottest data types"
      name="types"
      tools={[
        <span key="space" class="spacer" />,
        <a key="all" href={view("types")}>
          All types
        </a>,
      ]}
    >
      <Loaded asked={useAnswer("types", filter)}>
        {(types) =>
          types.rows.length === 0 ? (
            <NoTypes why={types.why_empty} />
          ) : (
            <Group label="Hottest types">
              {types.rows.slice(0, MOST_SHOWN).map((row) => (
                <div key={row.id} class="row">
                  <TypeCells row={row} types={types} href={view("types", { type: row.id })} />
                </div>
              ))}
            </Group>
          )
        }
      </Loaded>
    </Panel>
  );
}

export function TypesView() {
  const route = useRoute();
  const asked = useFiltered("types");
  const type = route.type ?? asked.answer?.rows[0]?.id;
  const search = route.search?.toLowerCase() ?? "";
  const rows = asked.answer?.rows.filter(({ name }) => `${name}\n${shortName(name)}`.toLowerCase().includes(search)) ?? [];
  const select = (row: TypeRow) => amend({ type: row.id, member: undefined, site: undefined });
  // A search moves the selection to what it finds.
  useEffect(() => {
    if (search && rows[0] && !rows.some((row) => row.id === type)) select(rows[0]);
  }, [search, asked.answer]);
  return (
    <div class="split">
      <Panel title="Types" tools={[<span key="space" class="spacer" />, <Search key="search" label="Find a type" />]}>
        <Loaded asked={asked}>
          {(types) => {
            return (
              <>
                <Warnings list={types.warnings} />
                {rows.length === 0 &&
                  (search ? <Notice title={`No type matches “${route.search}”`} /> : <NoTypes why={types.why_empty} />)}
                {rows.length > 0 && (
                  <List
                    label="Types"
                    rows={rows}
                    selected={rows.findIndex((row) => row.id === type)}
                    onSelect={select}
                    takesFocus
                  >
                    {(row) => <TypeCells row={row} types={types} />}
                  </List>
                )}
                <footer title={types.moves_data ? "An imprecise sample is charged to the instruction before it" : undefined}>
                  {percent(types.untyped, types.base)} has no known type{types.moves_data && " · corrected for skid"}
                </footer>
              </>
            );
          }}
        </Loaded>
      </Panel>
      {type && <LayoutOf type={type} />}
    </div>
  );
}

function LayoutOf({ type }: { type: string }) {
  return <Loaded asked={useFiltered("type", { type })}>{(layout) => <TypeLayout layout={layout} />}</Loaded>;
}
