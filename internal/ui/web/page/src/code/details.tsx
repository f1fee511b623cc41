import { useEvent, useFigures } from "../data/ask";
import { amount, baseName, counted, NO_COST } from "../data/format";
import { briefName, shortName } from "../data/names";
import { leadsSomewhere, view } from "../data/route";
import { Group } from "../parts/group";
import { describeAccess } from "./assembly";
import type { Listing } from "./model";
import type { Instruction } from "./unpack";

const CALL_OR_JUMP = /^(\S+ )?(call[lq]?|jmpq?|bl|blr|br)\s/;

/** Says why Enter does not follow a call or a jump. */
function whyNotFollowed(listing: Listing, { text, destination, jump, callees }: Instruction, hasStacks: boolean) {
  if (destination) return leadsSomewhere(view("code", { fn: destination })) ? undefined : "its code was not exported";
  if (jump) return listing.has(jump) ? undefined : "it leads out of the code that is listed";
  if (!CALL_OR_JUMP.test(text)) return undefined;
  if (callees) return "it leads to code that has no name";
  if (text.includes("<")) return "no binary at hand has the code of its target";
  const remedy = hasStacks ? "no recorded stack shows it" : "only stacks can show it; record with --call-graph dwarf";
  return `its target is chosen at run time, and ${remedy}`;
}

/** All that is known of the selected instruction. */
export function Details({ listing, instruction }: { listing: Listing; instruction: Instruction }) {
  const event = useEvent();
  const { figure } = useFigures();
  const { data, charged, callees, total, blamed, timing, branch } = instruction;
  const places = listing.chain(instruction.site).map((index) => {
    const { scope, file, line } = listing.site(index);
    return `${briefName(listing.frameOf(scope)?.name ?? "")} ${baseName(listing.file(file).path)}:${line}`;
  });
  const chain = places.reverse().join(" › ");
  const obstacle = whyNotFollowed(listing, instruction, event?.has_stacks ?? false);
  return (
    <>
      {(callees || obstacle) && (
        <Group class="callees" label="Callees">
          {callees?.map((callee) => (
            <a key={callee.id} href={view("code", { fn: callee.id })} title={callee.name}>
              <b>{figure(callee.cost, total ?? NO_COST)}</b> → {shortName(callee.name)}
            </a>
          ))}
          {obstacle && <span role="status">This cannot be followed: {obstacle}.</span>}
        </Group>
      )}
      <footer aria-live="polite">
        <b>{instruction.address}</b>
        <span>{total ? amount(total, event) : "no samples"}</span>
        {listing.code.blame && blamed && <span>blamed for {amount(blamed, event)}</span>}
        {branch && <span>{branch}</span>}
        {timing && <span class="muted">{timing}</span>}
        {data && (
          <span class="clipped" title={data.type}>
            {data.type ? `touches ${describeAccess(data)}` : `type unknown (${data.reason?.replaceAll("_", " ")})`}
            {data.is_guess && " (a guess)"}
            {charged && `, charged ${counted(charged[0], "sample")}`}
          </span>
        )}
        <span class="muted chain" title={chain}>
          {chain}
        </span>
      </footer>
    </>
  );
}
