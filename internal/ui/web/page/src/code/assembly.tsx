import { useCallback, useMemo } from "preact/hooks";
import type { Access, Callee } from "../data/answers";
import { classes, hex } from "../data/format";
import { briefName, briefType, shortName } from "../data/names";
import { amend, here, useRoute, view, visit } from "../data/route";
import { List } from "../parts/list";
import { Arrows, routeJumps } from "./arrows";
import { CostCells, CostHeadings, figureOf, Minimap, type Scale } from "./heat";
import { drawPieces, highlightInstruction } from "./highlight";
import type { AssemblyRow, Listing } from "./model";
import type { Instruction } from "./unpack";

export const selectInstruction = (instruction?: Instruction) =>
  instruction && amend({ at: instruction.address, line: undefined });

/** Where a call or a jump leads. */
function onwardOf(listing: Listing, { destination, jump }: Instruction): string | undefined {
  if (destination) return view("code", { fn: destination });
  return jump && listing.has(jump) ? here({ at: jump, line: undefined }) : undefined;
}

const typeAddressOf = ({ data }: Instruction) => data?.type_id && view("types", { type: data.type_id, member: data.member });

/** A long path to a field keeps its end. An access that spans fields has them joined by +. */
function shortField(field: string) {
  const LONGEST = 20;
  const ending = (path: string) => (path.length > LONGEST ? path.replace(/^[\w.]+\.(?=[^\d.][^.]*(\.[\d_]+)*$)/, "…") : path);
  return shortName(field).split("+").map(ending).join("+");
}

/** The field comes first, since it is the type that can be cut off. */
export const describeAccess = ({ type = "", offset = 0, field }: Access) =>
  field ? `${shortField(field)} · ${briefType(type)}` : briefType(type) + (offset ? ` +${hex(offset)}` : "");

/** Shortens the symbol in `call 7e63 <name+0x53>`. A jump within a function need not repeat its name at all. */
export const shownText = ({ text, jump }: Instruction) =>
  text.replace(/<(.*?)(\+0x[\da-f]+)?>$/, (_, name, offset = "") => `<${jump && offset ? "" : briefName(name)}${offset}>`);

function describeCallees([first, ...others]: Callee[]) {
  return `→ ${others.length > 0 ? `${others.length + 1} targets, first ` : ""}${briefName(first?.name ?? "")}`;
}

/** What a row is blamed for, or for a call, its total if that is more. */
function periodOf({ heading, instruction: { blamed, total, callees } }: AssemblyRow): number {
  return heading ? 0 : Math.max(blamed?.[1] ?? 0, (callees && total?.[1]) ?? 0);
}

interface Props {
  listing: Listing;
  scale: Scale;
  selected?: Instruction;
  /** The instructions of the selected line, or those that a search found. */
  linked: Set<Instruction>;
}

export function Assembly({ listing, scale, selected, linked }: Props) {
  const { timings, unfolded } = useRoute();
  const unfold = ({ address }: Instruction) => amend({ unfolded: unfolded ? `${unfolded}.${address}` : address });
  const jumps = useMemo(() => routeJumps(listing), [listing]);
  const selectedRow = listing.rowAt.get(selected?.address ?? "") ?? -1;
  // The selection goes into the address first, so that Back returns to it.
  const leave = (from: Instruction | undefined, to: (instruction: Instruction) => string | undefined) => {
    selectInstruction(from);
    const address = from && to(from);
    if (address) visit(address);
  };
  const onward = (instruction: Instruction) => onwardOf(listing, instruction);
  const link = (instruction: Instruction, to: typeof onward) => ({
    href: to(instruction),
    tabIndex: -1,
    onClick(event: MouseEvent) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      leave(instruction, to);
    },
  });
  const isLinked = useCallback((row: AssemblyRow) => !row.heading && linked.has(row.instruction), [linked]);
  const digits = useMemo(
    () => listing.code.instructions.reduce((most, { address }) => Math.max(most, address.length - 2), 0),
    [listing],
  );
  return (
    <div class={classes("pane assembly", scale.hasTotal && "stacks", scale.blame && "blame")} style={{ "--digits": digits }}>
      <CostHeadings scale={scale} title="Instructions" />
      <List
        label="Instructions"
        rows={listing.assembly}
        selected={selectedRow}
        selectable={(row) => !row.heading}
        onSelect={(row) => selectInstruction(row.instruction)}
        classOf={(row) => (row.heading ? "label" : linked.has(row.instruction) && "linked")}
        keys={{
          Enter: () => leave(selected, onward),
          ArrowRight: () => leave(selected, onward),
          ArrowLeft: () => history.back(),
          T: () => leave(selected, typeAddressOf),
        }}
        overlay={(first, end) => <Arrows jumps={jumps} first={first} end={end} selected={selectedRow} />}
        takesFocus
      >
        {({ instruction, heading, isFold }) => {
          if (isFold)
            return [
              <CostCells key="costs" scale={scale} />,
              <button key="fold" type="button" class="rest" tabIndex={-1} onClick={() => unfold(instruction)}>
                {heading}
              </button>,
            ];
          if (heading) return [<CostCells key="costs" scale={scale} />, <b key="name">{shortName(heading)}</b>];
          const { data, charged, callees, address } = instruction;
          const text = drawPieces(highlightInstruction(shownText(instruction)));
          return (
            <>
              <CostCells self={instruction.self} total={instruction.total} blamed={instruction.blamed} scale={scale} />
              <span class="address">{address.slice(2)}</span>
              <span class={classes("text", instruction.link && "link")} title={callees && instruction.text}>
                {onward(instruction) ? (
                  <a class={instruction.destination ? "call" : "jump"} {...link(instruction, onward)}>
                    {text}
                  </a>
                ) : (
                  text
                )}
              </span>
              {instruction.link && (
                <span class="note link" title="The next iteration waits for this instruction, which adds these cycles">
                  {instruction.link}
                </span>
              )}
              {data?.type_id && (
                <a
                  class={classes("access", charged && "charged")}
                  title={`${data.field ?? ""} in ${data.type}`}
                  {...link(instruction, typeAddressOf)}
                >
                  {charged && (
                    <small title="Charged to this access">{figureOf(charged, { ...scale, selfBase: scale.dataBase })} </small>
                  )}
                  {describeAccess(data)}
                  {data.is_guess && " ?"}
                </a>
              )}
              {instruction.branch && (
                <span class="note" title={`From branch records: ${instruction.branch}`}>
                  {instruction.branch}
                </span>
              )}
              {timings && instruction.timing && <span class="note">{instruction.timing}</span>}
              {callees && !instruction.text.includes("<") && <span class="note">{describeCallees(callees)}</span>}
            </>
          );
        }}
      </List>
      <Minimap
        rows={listing.assembly}
        periodOf={periodOf}
        peak={listing.instructionPeak.total}
        isLinked={isLinked}
        select={(row) => selectInstruction(row.instruction)}
      />
    </div>
  );
}
