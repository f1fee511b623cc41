import { useLayoutEffect, useRef } from "preact/hooks";
import type { CodeLoop } from "../data/answers";
import { here, useRoute } from "../data/route";
import { Bar } from "../parts/controls";
import { Group } from "../parts/group";
import type { Scale } from "./heat";
import { nameOfLoop } from "./model";
import type { Code } from "./unpack";

/** The loop that has the most cost outside the loops within it. */
function costliestByItself(loops: CodeLoop[]): CodeLoop | undefined {
  const own = loops.map((loop) => loop.self[1]);
  for (const [i, { depth, self }] of loops.entries()) {
    const outer = loops.findLastIndex((other, at) => at < i && other.depth < depth);
    if (outer >= 0) own[outer] = (own[outer] ?? 0) - self[1];
  }
  return loops[own.indexOf(Math.max(...own))];
}

/** The hot loops of a function, each above those inside it. */
export function Loops({ code, scale }: { code: Code; scale: Scale }) {
  const { timings } = useRoute();
  const loops = code.loops.filter((loop) => loop.is_hot);
  // Few rows fit, and the outer loops come first, so the table scrolls to the one to see.
  const hottest = costliestByItself(loops);
  const hottestRow = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    hottestRow.current?.scrollIntoView({ block: "nearest" });
  }, [hottest?.address]);
  return (
    <Group class="copies loops" label="Hot loops">
      <div class="row heading">
        {scale.hasTotal && <span class="bar">Total</span>}
        <span class="bar">Self</span>
        <span>Hot loops</span>
        <a href={here({ timings: timings ? undefined : "1" })}>{timings ? "Hide latencies" : "Show latencies"}</a>
        <span class="muted remark" title={code.model}>
          {code.model}
        </span>
      </div>
      {loops.map((loop) => (
        <div key={loop.address} class="row" ref={loop === hottest ? hottestRow : undefined}>
          {scale.hasTotal && <Bar cost={loop.total} base={scale.totalBase} inSamples={scale.inSamples} quiet />}
          <Bar cost={loop.self} base={scale.selfBase} inSamples={scale.inSamples} />
          <a href={here({ at: loop.address, line: undefined })} style={{ marginLeft: `${loop.depth - 1}em` }}>
            {nameOfLoop(loop)}
          </a>
          <span>{loop.speed}</span>
          <span class="muted remark" title={loop.body}>
            {loop.body}
          </span>
        </div>
      ))}
    </Group>
  );
}
