import { useCallback, useMemo } from "preact/hooks";
import { source } from "../data/ask";
import { baseName, NO_COST, sum } from "../data/format";
import { briefName } from "../data/names";
import { amend, useRoute, view } from "../data/route";
import { List } from "../parts/list";
import { Twisty } from "../parts/treetable";
import { CostCells, CostHeadings, Minimap, type Scale } from "./heat";
import { drawPieces, type Piece } from "./highlight";
import { type Listing, type SourceRow, withSpaces } from "./model";

const siteOf = (row: SourceRow) => (row.kind === "line" ? row.site : undefined);

const selectSite = (site?: number) => site !== undefined && amend({ line: String(site), at: undefined });

export function Source({ listing, scale, selected }: { listing: Listing; scale: Scale; selected: number }) {
  const opened = useRoute().open;
  const chosen = useMemo(() => opened?.split(".").map(Number) ?? [], [opened]);
  const callers = useMemo(() => listing.chain(selected).slice(1), [listing, selected]);
  const open = useMemo(() => new Set([...chosen, ...callers]), [chosen, callers]);
  const rows = useMemo(() => listing.source(open), [listing, open]);

  // Moving within the source keeps open what the last instruction opened, so that rows stay where they are.
  function select(site: number | undefined, wanted = site !== undefined && open.has(site)) {
    if (site === undefined) return;
    amend({ open: [...[...open].filter((other) => other !== site), ...(wanted ? [site] : [])].join(".") || undefined });
    selectSite(site);
  }
  // A header of the system that was inlined is often at hand when the function's own file is not.
  const isMissing = !rows.some((row) => row.kind === "heading" && row.depth === 0 && listing.file(row.file).found);
  const periodOf = useCallback((row: SourceRow) => listing.code.sites[siteOf(row) ?? -1]?.total?.[1] ?? 0, [listing]);
  const expand = (wanted: boolean) => listing.calls(selected).length > 0 && selected >= 0 && select(selected, wanted);
  return (
    <div class={isMissing ? "pane source bare" : "pane source"}>
      <CostHeadings scale={scale} title={isMissing && source.live ? "No source found; see --source-path" : "Source"} />
      <List
        label="Source"
        rows={rows}
        selected={rows.findIndex((row) => siteOf(row) === selected)}
        selectable={(row) => siteOf(row) !== undefined}
        onSelect={(row) => select(siteOf(row))}
        classOf={(row) =>
          `${row.kind === "heading" ? "scope" : row.kind}${row.depth ? " nested" : ""}${siteOf(row) === undefined ? " idle" : ""}`
        }
        keys={{
          Enter: () => expand(!open.has(selected)),
          ArrowRight: () => expand(true),
          ArrowLeft: () => (open.has(selected) ? expand(false) : select(callers[0])),
        }}
      >
        {(row) => {
          const index = siteOf(row);
          const site = index === undefined ? undefined : listing.site(index);
          return (
            <>
              <CostCells
                self={sum(site?.self, site?.inlined)}
                total={site?.total ?? NO_COST}
                blamed={site?.blamed}
                scale={scale}
              />
              <span class="indent" style={{ "--depth": row.depth }} />
              {row.kind === "gap" && <span class="number">⋯</span>}
              {row.kind === "heading" && <Heading listing={listing} row={row} />}
              {row.kind === "line" && (
                <Line
                  listing={listing}
                  row={row}
                  open={open.has(index ?? -1)}
                  toggle={() => select(index, !open.has(index ?? -1))}
                />
              )}
            </>
          );
        }}
      </List>
      <Minimap rows={rows} periodOf={periodOf} peak={scale.peak.total} select={(row) => select(siteOf(row))} />
    </div>
  );
}

function Heading({ listing, row: { frame, file, depth } }: { listing: Listing; row: SourceRow & { kind: "heading" } }) {
  const { path, found } = listing.file(file);
  return (
    <span class="where" title={path}>
      {depth > 0 && frame && (
        <a href={view("code", { fn: frame.id })} tabIndex={-1} title={`Show all copies of ${frame.name}`}>
          {briefName(frame.name)}
        </a>
      )}
      {depth > 0 && " inlined from "}
      {baseName(path) || "an unknown file"}
      {!found && " (no source)"}
    </span>
  );
}

function Line({
  listing,
  row,
  open,
  toggle,
}: {
  listing: Listing;
  row: SourceRow & { kind: "line" };
  open: boolean;
  toggle(): void;
}) {
  const calls = row.site === undefined ? [] : listing.calls(row.site);
  const pieces = listing
    .text(row.file, row.line)
    ?.map(([text, kind], i): Piece => [i === 0 && row.depth > 0 ? withSpaces(text).slice(row.margin) : text, kind]);
  return (
    <>
      <span class="number">{row.line || ""}</span>
      <Twisty open={open} hidden={calls.length === 0} toggle={toggle} />
      <span class="text">
        {pieces ? drawPieces(pieces) : row.line === 0 && <span class="t-comment">code that belongs to no line</span>}
      </span>
      {calls.length > 0 && !open && (
        <button type="button" class="note" tabIndex={-1} title="Expand the inlined code" onClick={toggle}>
          {calls.map((scope) => briefName(listing.frameOf(scope)?.name ?? "")).join(", ")}
        </button>
      )}
    </>
  );
}
