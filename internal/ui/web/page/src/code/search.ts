import { briefName, shortName } from "../data/names";
import { describeAccess, shownText } from "./assembly";
import type { Listing } from "./model";
import type { Instruction } from "./unpack";

const plain = (text: string) => text.toLowerCase().replace(/\s+/g, " ");
const spellings = (name: string) => `${name}\t${shortName(name)}\t${briefName(name)}`;

/** The listed instructions that have a text in their row, in a callee's name, or in that of a function inlined there. */
export function search(listing: Listing, text: string): Set<Instruction> {
  const sought = plain(text);
  const has = (shown?: string) => shown !== undefined && plain(shown).includes(sought);
  const { scopes, frames, instructions } = listing.code;
  const isNamed = frames.map((frame) => has(spellings(frame.name)));
  // A scope comes after the one that it was inlined into.
  const isWithin: boolean[] = [];
  for (const { frame, caller } of scopes)
    isWithin.push(caller >= 0 && !!(isNamed[frame] || isWithin[listing.site(caller).scope]));
  const matches = (i: Instruction) =>
    has(`${i.address} ${i.text}`) ||
    (i.text.includes("<") && has(shownText(i))) ||
    has(i.starts) ||
    has(i.link) ||
    has(i.branch) ||
    (i.data?.type && has(`${describeAccess(i.data)} ${i.data.type}`)) ||
    i.callees?.some((callee) => has(spellings(callee.name))) ||
    (i.site >= 0 && isWithin[listing.site(i.site).scope]);
  return new Set(instructions.filter((i) => listing.rowAt.has(i.address) && matches(i)));
}
