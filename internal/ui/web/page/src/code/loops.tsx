import { useLayoutEffect, useRef } from "preact/hooks";
import type { Code } from "../data/answers";
import { here, useRoute } from "../data/route";
import { Bar } from "../parts/controls";
import { Group } from "../parts/group";
import type { Scale } from "./heat";
import { nameOfLoop } from "./model";

/** The hot loops of a function, each above those inside it. */
export function Loops({ code, scale }: { code: Code; scale: Scale }) {
  const { timings } = useRoute();
  const loops = code.loops.filter((loop) => loop.is_hot);
  // Few rows fit, and the outer loops come first. The one to see is the costliest with no other inside it.
  const innermost = loops.filter((loop, i) => (loops[i + 1]?.depth ?? 0) <= loop.depth);
  const hottest = innermost.reduce((best, loop) => (loop.self[1] > best.self[1] ? loop : best));
  const hottestRow = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    hottestRow.current?.scrollIntoView({ block: "nearest" });
  }, [hottest.address]);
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
