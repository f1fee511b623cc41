import { useEffect, useMemo, useState } from "preact/hooks";
import type { Tree } from "../data/answers";
import { source, useFiltered } from "../data/ask";
import { TABLE_NODES } from "../data/embedded";
import { counted, NO_COST, share } from "../data/format";
import { amend, useRoute, view, visit } from "../data/route";
import type { Params } from "../data/source";
import { descend, lineage, pathOf, type TreeNode, unpackTree } from "../data/tree";
import { addressOf, Bar, FrameLinks, FrameName } from "./controls";
import { List } from "./list";
import { Failure, Loaded, NoSamples } from "./states";

interface Row {
  node: TreeNode;
  indent: number;
  /** The row stands for the node's omitted children. */
  isRest?: boolean;
}

interface Props {
  params: Params;
  /** The parameter of the address that holds the path to the selected row. */
  selection: string;
  /** Where a click on a name leads; by default to its code. */
  linkTo?: string;
}

/** A call tree that expands on demand. */
export function TreeTable(props: Props) {
  const asked = useFiltered("tree", props.params);
  return <Loaded asked={asked}>{(tree) => <Table {...props} tree={tree} params={asked.params} />}</Loaded>;
}

/** The way down for as long as one child has most of the cost. */
function hotPath(top: TreeNode): TreeNode[] {
  const MOST_OPENED = 24;
  const path = [top];
  for (let next = top.children[0]; next && path.length < MOST_OPENED; next = next.children[0]) {
    if (next.parent !== top && share(next.total, next.parent?.total ?? top.total) < 0.5) break;
    path.push(next);
  }
  return path;
}

/** The costliest node of a function, or bottom up, the one where its samples landed. */
function nodeOf(id: string, top: TreeNode, isBottomUp: boolean): TreeNode | undefined {
  const nodes = [...top.children];
  if (!isBottomUp) for (const node of nodes) for (const child of node.children) nodes.push(child);
  return nodes.filter((node) => node.frame?.id === id).sort((a, b) => b.total[1] - a.total[1])[0];
}

function visibleRows(top: TreeNode, open: Set<TreeNode>): Row[] {
  const rows: Row[] = [];
  const pending: Row[] = [{ node: top, indent: -1 }];
  for (let row = pending.pop(); row; row = pending.pop()) {
    const { node } = row;
    if (node !== top || row.isRest) rows.push(row);
    if (row.isRest || !open.has(node)) continue;
    // An only child is not indented, or deep stacks would leave the screen.
    const indent = row.indent + (continuesChain(node.children[0]) ? 0 : 1);
    if (node.omitted) pending.push({ node, indent, isRest: true });
    for (const child of node.children.toReversed()) pending.push({ node: child, indent });
  }
  return rows;
}

const isOnlyChild = (node?: TreeNode) => node?.parent?.children.length === 1 && !node.parent.omitted;
const continuesChain = (node?: TreeNode) => isOnlyChild(node) && isOnlyChild(node?.parent) && !!node?.parent?.parent?.frame;

function Table({ tree, params, selection, linkTo }: Props & { tree: Tree }) {
  const { [selection]: chosen, fn } = useRoute();
  const { top, open, start } = useMemo(() => {
    const top = unpackTree(tree);
    // A function's own tree starts with its direct callers or callees, all in sight.
    if (params.fn) return { top, open: new Set([top, ...top.children]) };
    const start = fn ? nodeOf(fn, top, params.up !== undefined) : undefined;
    return { top, open: new Set(start ? [top, start] : hotPath(top)), start };
  }, [tree]);
  const path = chosen ?? (start && pathOf(start));
  const [, redraw] = useState({});
  const [error, setError] = useState<Error>();

  async function complete(node: TreeNode) {
    if (!source.live) return;
    const finer = await source
      .ask("tree", { ...params, path: pathOf(node), nodes: TABLE_NODES, wide: "1" })
      .then(unpackTree, setError);
    if (!finer) return;
    const known = new Map(node.children.map((child) => [child.frame?.id, child]));
    node.children = finer.children.map((child) => known.get(child.frame?.id) ?? Object.assign(child, { parent: node }));
    Object.assign(node, { omitted: finer.omitted, omittedCost: finer.omittedCost });
    redraw({});
  }

  function setOpen(node: TreeNode, wanted: boolean) {
    if (wanted) open.add(node);
    else open.delete(node);
    if (wanted && node.omitted) complete(node);
    select(node);
    redraw({});
  }

  const select = (node?: TreeNode) => node?.frame && amend({ [selection]: pathOf(node) });
  const reached = descend(top, path ?? "");
  const selected = reached === top ? (top.children[0] ?? top) : reached;
  for (const ancestor of lineage(selected).slice(0, -1)) open.add(ancestor);
  // An address can lead deeper than the first answer went.
  useEffect(() => {
    if (path && pathOf(reached) !== path && reached.omitted) complete(reached);
  }, [reached, path]);

  if (error) return <Failure error={error} />;
  if (top.total[0] === 0) return <NoSamples />;
  const rows = visibleRows(top, open);
  const hrefOf = ({ frame }: TreeNode) => frame && (linkTo ? view(linkTo, { fn: frame.id }) : addressOf(frame));
  const keys = {
    ArrowRight: () => (open.has(selected) && !selected.omitted ? select(selected.children[0]) : setOpen(selected, true)),
    ArrowLeft: () => (open.has(selected) && selected.children.length > 0 ? setOpen(selected, false) : select(selected.parent)),
    Enter: () => visit(hrefOf(selected) ?? ""),
    a: () => selected.frame && visit(addressOf(selected.frame)),
    e: () => {
      for (const node of hotPath(selected)) open.add(node);
      redraw({});
    },
  };
  return (
    <>
      <div class="row heading">
        <span class="bar">Total</span>
        <span class="bar" title="Samples that landed in this frame, and in nothing called or inlined from it">
          Innermost
        </span>
        <span class="frame">Function</span>
        <span class="dso">Binary</span>
      </div>
      <List
        label={params.up ? "Tree of callers" : "Tree of callees"}
        rows={rows}
        selected={rows.findIndex((row) => row.node === selected && !row.isRest)}
        selectable={(row) => !row.isRest}
        onSelect={(row) => select(row.node)}
        keys={keys}
        subjectOf={(row) => (row.isRest ? undefined : row.node.frame)}
        takesFocus={!linkTo}
      >
        {({ node, indent, isRest }) => (
          <>
            <Bar cost={isRest ? node.omittedCost : node.total} base={tree.base} quiet />
            <Bar cost={isRest ? NO_COST : node.self} base={tree.base} />
            <span class="indent" style={{ "--depth": indent }} />
            {isRest && (
              <button type="button" class="rest" tabIndex={-1} disabled={!source.live} onClick={() => complete(node)}>
                {counted(node.omitted, "smaller branch", "smaller branches")}
                {!source.live && ", not in this exported page"}
              </button>
            )}
            {!isRest && node.frame && (
              <>
                <Twisty
                  open={open.has(node)}
                  hidden={node.children.length + node.omitted === 0}
                  toggle={() => setOpen(node, !open.has(node))}
                />
                {continuesChain(node) && <span class="muted">↳</span>}
                <FrameName frame={node.frame} href={hrefOf(node)} />
                <span class="dso">{node.frame.dso}</span>
              </>
            )}
          </>
        )}
      </List>
      {selected.frame && (
        <footer>
          <FrameName frame={selected.frame} />
          <FrameLinks frame={selected.frame} />
        </footer>
      )}
    </>
  );
}

export function Twisty({ open, hidden, toggle }: { open: boolean; hidden: boolean; toggle(): void }) {
  if (hidden) return <span class="twisty" />;
  return <button type="button" class="twisty" tabIndex={-1} aria-label="Expand" aria-expanded={open} onClick={toggle} />;
}
