import type { Change, Cost, Frame, PackedNode, Tree } from "./answers";
import { NO_COST } from "./format";

export interface TreeNode {
  /** Undefined at the top of a view. */
  frame?: Frame;
  parent?: TreeNode;
  children: TreeNode[];
  total: Cost;
  self: Cost;
  change?: Change;
  omitted: number;
  omittedCost: Cost;
}

/** Links an answer's nodes, and returns the end of its trail: the branch that was asked for. */
export function unpackTree(tree: Tree): TreeNode {
  const unpack = (packed: PackedNode, parent?: TreeNode): TreeNode => {
    const node: TreeNode = {
      frame: tree.frames[packed.f],
      parent,
      children: [],
      total: packed.t,
      self: packed.s ?? NO_COST,
      change: packed.d,
      omitted: packed.n ?? 0,
      omittedCost: packed.r ?? NO_COST,
    };
    parent?.children.push(node);
    // Stacks can be deeper than JavaScript's own.
    pending.push([packed, node]);
    return node;
  };
  const pending: [PackedNode, TreeNode][] = [];
  const [top = { f: -1, t: NO_COST }, ...rest] = tree.trail;
  const end = rest.reduce((parent, packed) => unpack(packed, parent), unpack(top));
  for (const [packed, node] of pending) for (const child of packed.c ?? []) unpack(child, node);
  return end;
}

/** The nodes from the top of the view down to a node. */
export function lineage(node: TreeNode): TreeNode[] {
  const nodes = [];
  for (let at: TreeNode | undefined = node; at; at = at.parent) nodes.push(at);
  return nodes.reverse();
}

export const pathOf = (node: TreeNode): string | undefined =>
  lineage(node)
    .flatMap((at) => at.frame?.id ?? [])
    .join(".") || undefined;

/** Goes as far down a path as the tree does. */
export function descend(top: TreeNode, path: string): TreeNode {
  let node = top;
  for (const id of path.split(".")) {
    const next = node.children.find((child) => child.frame?.id === id);
    if (!next) break;
    node = next;
  }
  return node;
}

/** Zooms into the tree at hand. */
export function follow(tree: Tree, path: string): Tree {
  const trail = [...tree.trail];
  for (const id of path.split(".")) {
    const next = trail.at(-1)?.c?.find((child) => tree.frames[child.f]?.id === id);
    if (!next) break;
    trail.push(next);
  }
  return { ...tree, trail: trail.map((node, i) => (i < trail.length - 1 ? { ...node, c: undefined, n: undefined } : node)) };
}
