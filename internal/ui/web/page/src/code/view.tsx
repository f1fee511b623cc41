import { useMemo } from "preact/hooks";
import type { PackedCode } from "../data/answers";
import { useEvent, useFigures, useFiltered } from "../data/ask";
import { counted, greatest } from "../data/format";
import { amend, useRoute, view } from "../data/route";
import { Choice, FrameLinks, FrameName, Panel, Search } from "../parts/controls";
import { hasCode, openMenuAtFocus } from "../parts/menu";
import { Loaded, NoSamples, Warnings } from "../parts/states";
import { onKey } from "../parts/viewport";
import { Assembly, selectInstruction } from "./assembly";
import { Details } from "./details";
import type { Scale } from "./heat";
import type { Piece } from "./highlight";
import { Loops } from "./loops";
import { coldStretches, Listing } from "./model";
import { search } from "./search";
import { Source } from "./source";
import { Copies, Parts } from "./tables";
import { type Code, type Instruction, unpack } from "./unpack";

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
  const { copy, copies } = useRoute();
  return (
    <Loaded
      asked={useFiltered("code", { fn, copy, copies })}
      instead={<a href={view("callers", { fn })}>See its callers and callees</a>}
    >
      {(packed) => <Annotated packed={packed} fn={fn} />}
    </Loaded>
  );
}

/** Cold code is folded away on request, but for the stretches that were opened and the one that holds the selection. */
function useListing(code: Code): Listing {
  const { hot, unfolded, at } = useRoute();
  const coloured = useMemo(() => new Map<string, Piece[][]>(), [code.id]);
  const stretches = useMemo(() => (hot ? coldStretches(code) : undefined), [code, hot]);
  const selected = stretches?.get(at ?? "");
  return useMemo(() => {
    const open = new Set([undefined, selected, ...(unfolded?.split(".") ?? [])]);
    return new Listing(code, coloured, (address) => !open.has(stretches?.get(address)));
  }, [code, coloured, stretches, unfolded, selected]);
}

/** The instruction and the line that the address selects. Either one implies the other. */
function useSelection(listing: Listing, fn: string) {
  const { at, line, search: sought } = useRoute();
  const { instructions, focus, sites } = listing.code;
  const chosen = listing.instructionAt(at);
  const first = useMemo(() => (listing.code.parts.length > 0 && listing.hottestOfPart(fn)) || instructions[focus], [listing, fn]);
  const isLine = line !== undefined && sites[Number(line)] !== undefined;
  const innermost = (chosen ?? first)?.site ?? -1;
  // A finding names its line as L12: of the lines that the instruction was inlined at, the one with that number.
  const chain = listing.chain(innermost);
  const numbered = chain.find((outer) => line === `L${listing.site(outer).line}`);
  // The source opens in the function's own file, and not deep within a library that was inlined there.
  const inOwnFile = chain.find((outer) => listing.site(outer).file === listing.site(chain.at(-1) ?? outer).file);
  const site = isLine ? Number(line) : (numbered ?? (chosen ? innermost : (inOwnFile ?? innermost)));
  const ofLine = useMemo(() => listing.instructionsOf(site), [listing, site]);
  const found = useMemo(() => (sought ? search(listing, sought) : undefined), [listing, sought]);
  const instruction = chosen ?? (isLine ? (listing.hottest.find((i) => ofLine.has(i)) ?? [...ofLine][0]) : first);
  return { site, instruction, found, linked: found ?? ofLine };
}

function Annotated({ packed, fn }: { packed: PackedCode; fn: string }) {
  const code = useMemo(() => unpack(packed), [packed]);
  const { unit, hot } = useRoute();
  const hasStacks = useEvent()?.has_stacks ?? false;
  const { inUnits, figure } = useFigures();
  const listing = useListing(code);
  const { site, instruction, found, linked } = useSelection(listing, fn);
  // The heading has the figures of the row that led here, which for a label are not those of the whole function.
  const opened = code.parts.find((part) => part.id === fn) ?? { ...code, self: code.own };
  const scale: Scale = {
    selfBase: unit ? code.base : code.self,
    totalBase: unit ? code.base : code.total,
    dataBase: unit ? code.base : code.data_base,
    peak: listing.instructionPeak,
    inSamples: unit === "samples" && !inUnits,
    figure,
    hasTotal: hasStacks && code.total[1] !== code.self[1],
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
    S: () => {
      const most = greatest(listing.hottest.map((i) => i.self));
      selectInstruction(listing.hottest.find((i) => i.self === most));
    },
    "]": () => step(listing.hottest, 1),
    "[": () => step(listing.hottest, -1),
    z: () => amend({ hot: hot ? undefined : "1", unfolded: undefined }),
    m: () => openMenuAtFocus(opened),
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
      title={
        <>
          <FrameName frame={opened} />
          {opened.id !== code.id && (
            <span class="muted frame">
              in <FrameName frame={code} />
            </span>
          )}
        </>
      }
      name="code"
      tools={
        <>
          <span class="muted figures">
            {code.dso} · self <b>{figure(opened.self, code.base)}</b>
            {hasStacks && [" · total ", <b key="total">{figure(opened.total, code.base)}</b>]}
            {opened.self[1] !== code.self[1] && ` · all the code below: ${figure(code.self, code.base)}`}
          </span>
          <FrameLinks frame={opened} />
          <span class="spacer" />
          {found && <span class="matches">{counted(found.size, "match", "matches")}</span>}
          <Choice
            name="hot"
            clears={{ unfolded: undefined }}
            options={[
              [undefined, "All code"],
              ["1", "Hot"],
            ]}
          />
          {!inUnits && <Choice name="unit" options={units} />}
          <Search label="Find" onEnter={(backwards) => next(backwards ? -1 : 1)} />
        </>
      }
    >
      <Warnings list={code.warnings} />
      {code.loops.some((loop) => loop.is_hot) && <Loops code={code} scale={scale} />}
      {code.copies.length > 0 && <Copies code={code} scale={scale} />}
      {code.parts.some((part) => part.id !== code.id && part.total[0] > 0) && (
        <Parts code={code} scale={scale} opened={opened.id} />
      )}
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys that the lists within it pass on */}
      <div class="panes" onKeyDown={(event) => onKey(event, keys)}>
        {code.sites.length > 0 && <Source listing={listing} scale={{ ...scale, peak: listing.linePeak }} selected={site} />}
        <Assembly listing={listing} scale={scale} selected={instruction} linked={linked} />
      </div>
      {instruction && <Details listing={listing} instruction={instruction} />}
    </Panel>
  );
}
