import type { SharedLine, Sharing } from "../data/answers";
import { useFiltered } from "../data/ask";
import { classes, count, counted } from "../data/format";
import { Panel } from "../parts/controls";
import { Loaded, Notice, Warnings } from "../parts/states";
import { CodeLink } from "./lines";

/** The cache lines that threads use at the same time while one of them writes. */
export function SharingView() {
  return (
    <Loaded asked={useFiltered("sharing")}>
      {(answer) => (
        <div class="sharing">
          <Panel title="Shared cache lines" tools={<span class="muted">{answer.basis}</span>}>
            <div class="scrolled">
              <Warnings list={answer.warnings} />
              {answer.lines.map((line) => (
                <Line key={line.title} line={line} answer={answer} />
              ))}
              {answer.lines.length === 0 && (
                <Notice title="No shared cache line">
                  None was seen in use by two threads at once while one of them wrote it.
                </Notice>
              )}
              {answer.omitted > 0 && <p class="muted">{counted(answer.omitted, "more line is", "more lines are")} left out.</p>}
            </div>
          </Panel>
        </div>
      )}
    </Loaded>
  );
}

function Line({ line, answer }: { line: SharedLine; answer: Sharing }) {
  const part = (bytes: number) => `${(100 * bytes) / answer.line_size}%`;
  return (
    <section>
      <h3>
        <b class="held">{line.percent.toFixed(2)}%</b> {line.title}
      </h3>
      <p class="muted">{line.advice}</p>
      <table>
        <thead>
          <tr>
            <th>Place in the line</th>
            <th class="number">Bytes</th>
            <th class="number">Samples</th>
            {answer.has_hitms && <th class="number">HITM</th>}
            <th>Use</th>
            <th>Sharing</th>
            <th>Data</th>
            <th>Code</th>
            <th>Threads</th>
          </tr>
        </thead>
        <tbody>
          {line.accesses.map((access) => (
            <tr key={`${access.bytes} ${access.use} ${access.code.name}`}>
              <td class="place">
                <span>
                  <i
                    class={classes("state", access.use === "read" ? "idle" : "running")}
                    style={{ marginLeft: part(access.offset), width: part(access.size) }}
                  />
                </span>
              </td>
              <td class="number">{access.bytes}</td>
              <td class="number">{count(access.samples)}</td>
              {answer.has_hitms && <td class="number">{count(access.hitms)}</td>}
              <td>{access.use}</td>
              <td>{access.sharing}</td>
              <td>{access.data ? <code>{access.data}</code> : <span class="muted">unknown</span>}</td>
              <td>
                <CodeLink line={access.code} />
              </td>
              <td class="muted">{access.threads}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
