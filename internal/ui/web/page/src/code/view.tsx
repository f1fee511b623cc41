import { useMemo } from "preact/hooks";
import type { Code, Instruction } from "../data/answers";
import { useEvent, useFiltered } from "../data/ask";
import { amount, baseName, counted, NO_COST, percent } from "../data/format";
import { here, useRoute, view } from "../data/route";
import { Bar, Choice, FrameLinks, FrameName, hasCode, Panel, Search } from "../parts/controls";
import { Loaded, NoSamples, Warnings } from "../parts/states";
import { onKey } from "../parts/viewport";
import { Assembly, describeAccess, selectInstruction } from "./assembly";
import type { Scale } from "./heat";
import type { Piece } from "./highlight";
import { Loops } from "./loops";
import { Listing } from "./model";
import { Source } from "./source";

export function CodeView() {
  const { fn } = useRoute();
  return fn ? <CodeOf key={fn} fn={fn} /> : <Hottest />;
}

function Hottest() {
  return (
    <Loaded asked={useFiltered("functions", { order: "self" })}>
      {({ rows }) => {
        const hottest = rows.find(hasCode) ?? rows[0];
        return hottest ? <CodeOf key={hottest.id} fn={hottest.id} /> : <NoSamples />;
      }}
    </Loaded>
  );
}

function CodeOf({ fn }: { fn: string }) {
  return <Loaded asked={useFiltered("code", { fn, copy: useRoute().copy })}>{(code) => <Annotated code={code} />}</Loaded>;
}

/** The instruction and the line that the address selects. Either one implies the other. */
function useSelection(listing: Listing) {
  const { at, line, search } = useRoute();
  const { instructions, focus, sites } = listing.code;
  const chosen = listing.instructionAt(at);
  const isLine = line !== undefined && sites[Number(line)] !== undefined;
  const innermost = (chosen ?? instructions[focus])?.site ?? -1;
  // A finding names its line as L12: of the lines that the instruction was inlined at, the one with that number.
  const numbered = listing.chain(innermost).find((outer) => line === `L${listing.site(outer).line}`);
  const site = isLine ? Number(line) : (numbered ?? innermost);
  const ofLine = useMemo(() => listing.instructionsOf(site), [listing, site]);
  const found = useMemo(() => {
    const text = search?.toLowerCase();
    const matches = (i: Instruction) =>
      `${i.address} ${i.text} ${i.data?.type ? describeAccess(i.data) : ""}`.toLowerCase().includes(text ?? "");
    return text ? new Set(instructions.filter((i) => listing.rowAt.has(i.address) && matches(i))) : undefined;
  }, [listing, instructions, search]);
  const instruction = chosen ?? (isLine ? (listing.hottest.find((i) => ofLine.has(i)) ?? [...ofLine][0]) : instructions[focus]);
  return { site, instruction, found, linked: found ?? ofLine };
}

function Annotated({ code }: { code: Code }) {
  const { unit, hot } = useRoute();
  const hasStacks = useEvent()?.has_stacks ?? false;
  const coloured = useMemo(() => new Map<string, Piece[][]>(), [code.id]);
  const listing = useMemo(() => new Listing(code, coloured, hot !== undefined), [code, coloured, hot]);
  const { site, instruction, found, linked } = useSelection(listing);
  const scale: Scale = {
    selfBase: unit ? code.base : code.self,
    totalBase: unit ? code.base : code.total,
    peak: listing.instructionPeak,
    inSamples: unit === "samples",
    hasStacks,
    blame: code.blame ? { note: code.blame, base: unit ? code.base : code.blamed } : undefined,
  };

  const step = (list: Instruction[], by: number) =>
    selectInstruction(list.at(((instruction ? list.indexOf(instruction) : -1) + by) % list.length));
  const next = (by: number) => {
    const starts = code.instructions.filter(
      (i, at, all) => i === instruction || (linked.has(i) && (found || !linked.has(all[at - 1] as Instruction))),
    );
    step(starts, by);
  };
  const keys = {
    H: () => selectInstruction(listing.hottest[0]),
    "]": () => step(listing.hottest, 1),
    "[": () => step(listing.hottest, -1),
    n: () => next(1),
    N: () => next(-1),
  };
  const units: [string | undefined, string][] = [
    [undefined, "% of function"],
    ["all", "% of all"],
    ["samples", "Samples"],
  ];
  return (
    <Panel
      title={<FrameName frame={code} />}
      name="code"
      tools={
        <>
          <span class="muted">
            {code.dso} · self <b>{percent(code.self, code.base)}</b>
            {hasStacks && [" · total ", <b key="total">{percent(code.total, code.base)}</b>]}
          </span>
          <FrameLinks frame={code} />
          <span class="spacer" />
          {found && <span class="matches">{counted(found.size, "match", "matches")}</span>}
          <Choice
            name="hot"
            options={[
              [undefined, "All code"],
              ["1", "Hot"],
            ]}
          />
          <Choice name="unit" options={units} />
          <Search label="Find an instruction" onEnter={(backwards) => next(backwards ? -1 : 1)} />
        </>
      }
    >
      <Warnings list={code.warnings} />
      {code.loops.some((loop) => loop.is_hot) && <Loops code={code} scale={scale} />}
      {code.copies.length > 0 && <Copies code={code} />}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys that the lists within it pass on */}
      <div class="panes" onKeyDown={(event) => onKey(event, keys)}>
        {code.sites.length > 0 && <Source listing={listing} scale={{ ...scale, peak: listing.linePeak }} selected={site} />}
        <Assembly listing={listing} scale={scale} selected={instruction} linked={linked} />
      </div>
      {instruction && <Details listing={listing} instruction={instruction} />}
    </Panel>
  );
}

function Copies({ code }: { code: Code }) {
  const chosen = useRoute().copy;
  const only = (copy?: number) => here({ copy: copy?.toString(), at: undefined, line: undefined, open: undefined });
  return (
    <div class="copies">
      <div class="row heading">
        <span class="bar">Total</span>
        <span class="bar">Self</span>
        <span>{chosen ? <a href={only()}>Show all copies</a> : `Inlined in ${counted(code.copies.length, "place")}`}</span>
        {code.called.map((frame) => (
          <a key={frame.id} href={view("code", { fn: frame.id })}>
            also called as {frame.name}
          </a>
        ))}
      </div>
      {code.copies
        .toSorted((a, b) => b.total[1] - a.total[1])
        .map((copy) => (
          <div key={copy.number} class="row">
            <Bar cost={copy.total} base={code.base} quiet />
            <Bar cost={copy.self} base={code.base} />
            <a href={only(copy.number)} title="Show only this copy">
              copy {copy.number}
            </a>
            <span>
              in <a href={view("code", { fn: copy.host.id })}>{copy.host.name}</a>
            </span>
            <span class="muted">{copy.file && `${baseName(copy.file)}:${copy.line}`}</span>
          </div>
        ))}
    </div>
  );
}

/** All that is known of the selected instruction. */
function Details({ listing, instruction }: { listing: Listing; instruction: Instruction }) {
  const MOST_CALLEES = 5;
  const event = useEvent();
  const { data, callees, total, blamed, timing } = instruction;
  const places = listing.chain(instruction.site).map((index) => {
    const { scope, file, line } = listing.site(index);
    return `${listing.frameOf(scope)?.name} ${baseName(listing.file(file).path)}:${line}`;
  });
  return (
    <footer aria-live="polite">
      <b>{instruction.address}</b>
      <span>{total ? amount(total, event) : "no samples"}</span>
      {listing.code.blame && blamed && <span>blamed for {amount(blamed, event)}</span>}
      {timing && <span class="muted">{timing}</span>}
      {data && (
        <span>
          {data.type ? `touches ${describeAccess(data)}` : `type unknown (${data.reason})`}
          {data.is_guess && " (a guess)"}
          {data.cost && `, charged ${counted(data.cost[0], "sample")}`}
        </span>
      )}
      {callees?.slice(0, MOST_CALLEES).map((callee) => (
        <a key={callee.id} href={view("code", { fn: callee.id })}>
          → {callee.name} {percent(callee.cost, total ?? NO_COST)}
        </a>
      ))}
      <span class="muted chain">{places.reverse().join(" › ")}</span>
    </footer>
  );
}
