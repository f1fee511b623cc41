import { useContext, useMemo } from "preact/hooks";
import type { ChangedTree, PackedNode } from "../data/answers";
import { useFiltered } from "../data/ask";
import { useRoute, view } from "../data/route";
import { follow } from "../data/tree";
import { FlameGraph, Legend } from "../flame/graph";
import { grey, type Palette } from "../flame/paint";
import { hasCode, MenuButton } from "../parts/menu";
import { Loaded } from "../parts/states";
import { DarkContext } from "../parts/theme";
import { ChangeInWords, growthOf } from "./change";

function shade(grew: boolean, strength: number, dark: boolean): string {
  return `hsl(${grew ? 4 : 212} ${dark ? 55 : 85}% ${dark ? 28 + 17 * strength : 86 - 22 * strength}%)`;
}

/** Only a change that noise does not explain has a colour. */
const byChange: Palette = ({ change }, dark) =>
  change?.significant
    ? shade(growthOf(change) > 0, Math.abs(growthOf(change)) / Math.max(change.before, change.after), dark)
    : grey(dark);

/** Gives nodes the widths of the earlier recording, in which code that has gone shows. */
function asBefore(node: PackedNode): PackedNode {
  return {
    ...node,
    t: [node.d?.before_samples ?? 0, node.d?.before ?? 0],
    c: node.c?.map(asBefore).sort((a, b) => b.t[1] - a.t[1]),
  };
}

export function ChangedFlame() {
  return <Loaded asked={useFiltered("changed-tree")}>{(tree) => <Graph tree={tree} />}</Loaded>;
}

function Graph({ tree }: { tree: ChangedTree }) {
  const { show, path } = useRoute();
  const dark = useContext(DarkContext);
  const shown = useMemo(
    () => follow(show === "before" ? { ...tree, trail: tree.trail.map(asBefore) } : tree, path ?? ""),
    [tree, show, path],
  );
  const entries: [string, string][] = [
    ["costs more", shade(true, 0.7, dark)],
    ["costs less", shade(false, 0.7, dark)],
    ["within noise", grey(dark)],
  ];
  return (
    <FlameGraph
      tree={shown}
      palette={byChange}
      describe={({ change }) => change && <ChangeInWords change={change} total={tree.total} />}
      codeOf={(frame) => (hasCode(frame) ? view("compare", { name: frame.name, cost: "total" }) : undefined)}
      links={(frame) => (
        <>
          {hasCode(frame) && <a href={view("compare", { name: frame.name, cost: "total" })}>Lines</a>}
          <MenuButton subject={{ name: frame.name }} />
        </>
      )}
      subjectOf={({ name }) => ({ name })}
      legend={<Legend entries={entries} />}
    />
  );
}
