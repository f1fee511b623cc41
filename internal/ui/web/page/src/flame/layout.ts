import { lineage, type TreeNode } from "../data/tree";

export const LEVEL_HEIGHT = 20;

/** A node's place, as shares of the width. */
export interface Box {
  node: TreeNode;
  level: number;
  left: number;
  width: number;
}

/** Returns the boxes of each level from left to right. The zoomed node and its callers fill the width. */
export function layOut(zoomed: TreeNode): Box[][] {
  const levels = lineage(zoomed).map((node, level) => [{ node, level, left: 0, width: 1 }]);
  for (let above = levels.at(-1) ?? []; ; ) {
    const boxes: Box[] = [];
    for (const parent of above) {
      let left = parent.left;
      for (const node of parent.node.children) {
        const width = node.total[1] / (zoomed.total[1] || 1);
        boxes.push({ node, level: levels.length, left, width });
        left += width;
      }
    }
    if (boxes.length === 0) return levels;
    levels.push(boxes);
    above = boxes;
  }
}

export function boxAt<B extends Box>(levels: B[][], x: number, y: number): B | undefined {
  return levels[Math.floor(y / LEVEL_HEIGHT)]?.find((box) => box.left <= x && x < box.left + box.width);
}
