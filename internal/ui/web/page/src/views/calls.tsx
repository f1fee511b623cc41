import { useFiltered } from "../data/ask";
import { TABLE_NODES } from "../data/embedded";
import { useRoute } from "../data/route";
import { Panel, Search } from "../parts/controls";
import { FunctionList } from "../parts/functions";
import { Loaded, NoStacks } from "../parts/states";
import { TreeTable } from "../parts/treetable";

export function TopDown() {
  return (
    <Panel title="Top down" tools={<span class="muted">From the outermost callers to what they call</span>}>
      <NoStacks />
      <TreeTable params={{}} selection="path" />
    </Panel>
  );
}

export function BottomUp() {
  return (
    <Panel title="Bottom up" tools={<span class="muted">From where samples landed to who called there</span>}>
      <NoStacks />
      <TreeTable params={{ up: "1" }} selection="path" />
    </Panel>
  );
}

export function Callers() {
  const { fn: chosen, search } = useRoute();
  const functions = useFiltered("functions", { order: "total", search });
  const hottest = useFiltered("functions", { order: "self" }).answer?.rows[0];
  const fn = chosen ?? hottest?.id;
  const params = { fn, nodes: TABLE_NODES };
  return (
    <div class="callers">
      <Panel title="Functions" tools={[<span key="space" class="spacer" />, <Search key="search" label="Find a function" />]}>
        <NoStacks />
        <Loaded asked={functions}>{(answer) => <FunctionList functions={answer} selected={fn} />}</Loaded>
      </Panel>
      <Panel title="Called by" name="up">
        {fn && <TreeTable params={{ ...params, up: "1" }} selection="caller" linkTo="callers" />}
      </Panel>
      <Panel title="Calls" name="down">
        {fn && <TreeTable params={params} selection="callee" linkTo="callers" />}
      </Panel>
    </div>
  );
}
