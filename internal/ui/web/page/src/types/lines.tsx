import { heatOf } from "../code/heat";
import type { Cost, Member } from "../data/answers";
import { classes, counted, greatest, hex, NO_COST, percent, sum } from "../data/format";
import { shortName } from "../data/names";
import { amend } from "../data/route";

/** Some bytes of a type: a member, or a hole if it has none. */
interface Block {
  start: number;
  end: number;
  member?: Member;
  cost: Cost;
}

export const isWithin = (member: Member, path: string) => path === "" || `${member.path}.`.startsWith(`${path}.`);

/** A member's name without those of the members that it lies in. */
export const ownName = ({ name }: Member) => shortName(name).replace(/^(?:[\w#]+(?:\[\w*\])*\.)+(?=\D)/, "");

/** The members to draw: nested structs give way to their own, and unions and arrays stay whole. */
export function leavesOf(members: Member[]): Member[] {
  const leaves: Member[] = [];
  for (const member of members) {
    const last = leaves.at(-1);
    if (!member.is_struct && !(last && isWithin(member, last.path))) leaves.push(member);
  }
  return leaves;
}

function blocksOf(leaves: Member[], size: number): Block[] {
  const blocks: Block[] = [];
  let at = 0;
  for (const member of leaves.filter((leaf) => leaf.size > 0).toSorted((a, b) => a.offset - b.offset)) {
    const end = member.offset + member.size;
    const last = blocks.at(-1);
    if (last && member.offset < at) {
      // Bitfields share bytes, so they share a block, under the name of the hottest.
      if (member.cost[1] > (last.member?.cost[1] ?? 0)) last.member = member;
      Object.assign(last, { end: Math.max(at, end), cost: sum(last.cost, member.cost) });
    } else {
      if (member.offset > at) blocks.push({ start: at, end: member.offset, cost: NO_COST });
      blocks.push({ start: member.offset, end, member, cost: member.cost });
    }
    at = Math.max(at, end);
  }
  if (at < size) blocks.push({ start: at, end: size, cost: NO_COST });
  return blocks;
}

interface Props {
  leaves: Member[];
  size: number;
  lineSize: number;
  total: Cost;
  selected?: string;
}

/** A type as rows of cache lines. Lines that lie wholly within one member are left out. */
export function CacheLines({ leaves, size, lineSize, total, selected }: Props) {
  const blocks = blocksOf(leaves, size);
  const peak = greatest(blocks.map((block) => block.cost));
  const lines = new Map<number, Block[]>();
  for (const block of blocks) {
    const [first, last] = [Math.floor(block.start / lineSize), Math.floor((block.end - 1) / lineSize)];
    for (const line of new Set([first, last - first === 2 ? first + 1 : first, last]))
      lines.set(line, [...(lines.get(line) ?? []), block]);
  }
  const share = (bytes: number) => `${(100 * bytes) / lineSize}%`;
  return (
    <div class="cachelines">
      {[...lines].map(([line, within], i, all) => {
        const skipped = line - (all[i - 1]?.[0] ?? -1) - 1;
        const from = line * lineSize;
        return [
          skipped > 0 && (
            <p key="skipped" class="skipped">
              ⋯ {counted(skipped, "more line")} of {within[0]?.member?.name}
            </p>
          ),
          <div key={line} class="cacheline">
            <span class="muted">
              line {line}
              <small>{hex(from)}</small>
            </span>
            <div>
              {within.map(({ start, end, member, cost }) => {
                const style = {
                  left: share(Math.max(0, start - from)),
                  right: share(Math.max(0, from + lineSize - end)),
                  "--heat": heatOf(cost, peak),
                };
                if (!member)
                  return <span key={start} class="block hole" style={style} title={`${counted(end - start, "unused byte")}`} />;
                return (
                  <button
                    key={start}
                    type="button"
                    tabIndex={-1}
                    class={classes("block", cost[0] === 0 && "cold", end - start < 3 && "narrow")}
                    style={style}
                    aria-pressed={selected ? isWithin(member, selected) : false}
                    title={`${member.name || member.declaration}: ${counted(member.size, "byte")} at ${hex(member.offset)}, ${percent(cost, total)} of the type`}
                    onClick={() => amend({ member: member.path, site: undefined })}
                  >
                    <span>{start < from ? `… ${ownName(member)}` : ownName(member) || member.declaration}</span>
                    {cost[0] > 0 && start >= from && <b>{percent(cost, total)}</b>}
                  </button>
                );
              })}
            </div>
          </div>,
        ];
      })}
    </div>
  );
}
