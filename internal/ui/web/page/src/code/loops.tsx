import type { Code } from "../data/answers";
import { here, useRoute } from "../data/route";
import { Bar } from "../parts/controls";
import { Group } from "../parts/group";
import type { Scale } from "./heat";
import { nameOfLoop } from "./model";

/** The hot loops of a function, each above those inside it. */
export function Loops({ code, scale }: { code: Code; scale: Scale }) {
  const { timings } = useRoute();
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
      {code.loops
        .filter((loop) => loop.is_hot)
        .map((loop) => (
          <div key={loop.address} class="row">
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
