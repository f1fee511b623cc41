// The small tables above a listing.

import { source } from "../data/ask";
import { baseName, counted } from "../data/format";
import { shortName } from "../data/names";
import { here, useRoute, view } from "../data/route";
import { Bar } from "../parts/controls";
import { Group } from "../parts/group";
import type { Scale } from "./heat";
import type { Code } from "./unpack";

/** The places that a function was inlined at. */
export function Copies({ code, scale }: { code: Code; scale: Scale }) {
  const chosen = useRoute().copy;
  const only = (copy?: number) => here({ copy: copy?.toString(), at: undefined, line: undefined, open: undefined });
  return (
    <Group class="copies" label="Copies">
      <div class="row heading">
        {scale.hasTotal && <span class="bar">Total</span>}
        <span class="bar">Self</span>
        <span>
          {chosen ? (
            <a href={only()}>Show all copies</a>
          ) : (
            `Inlined in ${counted(code.copies.length + code.omitted_copies, "place")}`
          )}
        </span>
        {code.omitted_copies > 0 && (
          <span>
            The {code.copies.length} costliest are listed. {source.live && <a href={here({ copies: "all" })}>List all</a>}
          </span>
        )}
        {code.called.map((frame) => (
          <a key={frame.id} class="clipped" href={view("code", { fn: frame.id })} title={frame.name}>
            also called as {shortName(frame.name)}
          </a>
        ))}
      </div>
      {code.copies
        .toSorted((a, b) => b.total[1] - a.total[1])
        .map((copy) => (
          <div key={copy.number} class="row">
            {scale.hasTotal && <Bar cost={copy.total} base={scale.totalBase} inSamples={scale.inSamples} quiet />}
            <Bar cost={copy.self} base={scale.selfBase} inSamples={scale.inSamples} />
            <a href={code.copies.length > 1 ? only(copy.number) : undefined} title="Show only this copy">
              copy {copy.number}
            </a>
            <span class="clipped" title={copy.host.name}>
              in <a href={view("code", { fn: copy.host.id })}>{shortName(copy.host.name)}</a>
            </span>
            <span class="muted">{copy.file && `${baseName(copy.file)}:${copy.line}`}</span>
          </div>
        ))}
    </Group>
  );
}

/** The labels and cold parts of a function, with the figures that their rows have in the list of functions. */
export function Parts({ code, scale, opened }: { code: Code; scale: Scale; opened: string }) {
  return (
    <Group class="copies parts" label="Labels">
      <div class="row heading">
        {scale.hasTotal && <span class="bar">Total</span>}
        <span class="bar">Self</span>
        <span>Its parts, as in the list of functions</span>
      </div>
      {code.parts.map((part) => (
        <div key={part.id} class="row">
          {scale.hasTotal && <Bar cost={part.total} base={code.base} inSamples={scale.inSamples} quiet />}
          <Bar cost={part.self} base={code.base} inSamples={scale.inSamples} />
          <a class="clipped" href={view("code", { fn: part.id })} title={part.name} aria-current={part.id === opened}>
            {shortName(part.name)}
          </a>
        </div>
      ))}
    </Group>
  );
}
