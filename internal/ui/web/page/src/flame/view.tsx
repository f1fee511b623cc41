import { useContext } from "preact/hooks";
import type { Cost, Frame } from "../data/answers";
import { useFiltered } from "../data/ask";
import { percent } from "../data/format";
import { shortName } from "../data/names";
import { here, useRoute } from "../data/route";
import { Choice, Panel, Search } from "../parts/controls";
import { Loaded, NoStacks } from "../parts/states";
import { DarkContext } from "../parts/theme";
import { FlameGraph, Legend } from "./graph";
import { colorOf } from "./paint";

function KindLegend() {
  const dark = useContext(DarkContext);
  const color = (differences: Partial<Frame>) => colorOf({ name: "main", dso: "", kind: "function", ...differences }, dark);
  return (
    <Legend
      entries={[
        ["program", color({})],
        ["inlined", color({ kind: "inlined" })],
        ["library", color({ dso: "lib.so" })],
        ["kernel", color({ kernel: true })],
        ["label", color({ kind: "label" })],
        ["unnamed or too narrow", color({ kind: "unnamed" })],
      ]}
    />
  );
}

function Direction() {
  return (
    <Choice
      name="up"
      clears={{ path: undefined }}
      options={[
        [undefined, "Normal"],
        ["1", "Inverted"],
      ]}
    />
  );
}

/** The exact share of a search, which frames too narrow to draw are part of. */
function Matches({ search, base }: { search: string; base: Cost }) {
  const { up, path, focus, data, member } = useRoute();
  const { answer, error } = useFiltered("matches", { search, up, path, fn: focus, data, member });
  if (!answer || error) return null;
  const { matched, shown } = answer;
  const ofAll = shown[1] === base[1] ? "" : `, which is ${percent(matched, base)} of all`;
  return (
    <span class="matches">
      in {percent(matched, shown)} of this graph{ofAll}
    </span>
  );
}

export function FlameView() {
  const { up, path, focus, search, data, member } = useRoute();
  const asked = useFiltered("tree", { up, path, fn: focus, data, member });
  return (
    <Panel
      title="Flame graph"
      tools={
        <>
          <Direction />
          {focus && (
            <a class="chip" href={here({ focus: undefined, path: undefined })}>
              {up ? "callers of" : "from"} {shortName(asked.answer?.frames.find((frame) => frame.id === focus)?.name ?? "")}{" "}
              <b>×</b>
            </a>
          )}
          {data && (
            <a class="chip" href={here({ data: undefined, member: undefined, path: undefined })}>
              touching {asked.answer?.touching} <b>×</b>
            </a>
          )}
          {path && <a href={here({ path: undefined })}>Reset zoom</a>}
          <span class="spacer" />
          {search && asked.answer && <Matches search={search} base={asked.answer.base} />}
          <Search label="Highlight" />
        </>
      }
    >
      <NoStacks />
      <Loaded asked={asked}>{(tree) => <FlameGraph tree={tree} legend={<KindLegend />} />}</Loaded>
    </Panel>
  );
}
