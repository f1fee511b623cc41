/*! Includes Preact, Copyright (c) 2015-present Jason Miller, and Prism, Copyright (c) 2012 Lea Verou, both under the MIT License. */
import { type ComponentType, options, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CodeView } from "./code/view";
import { CompareView } from "./compare/view";
import type { Recording } from "./data/answers";
import { RecordingContext, useAnswer } from "./data/ask";
import { baseName } from "./data/format";
import { amend, leadsSomewhere, RouteContext, useCurrentRoute, useRoute, view, visit } from "./data/route";
import { FlameView } from "./flame/view";
import { FilterBar } from "./parts/filterbar";
import { Group } from "./parts/group";
import { Help } from "./parts/help";
import { Loaded, Notice } from "./parts/states";
import { DarkContext, useTheme } from "./parts/theme";
import { Timeline } from "./parts/timeline";
import { focusPane, onKey } from "./parts/viewport";
import { SharingView } from "./threads/sharing";
import { WaitsView } from "./threads/waits";
import { TypesView } from "./types/view";
import { BottomUp, Callers, TopDown } from "./views/calls";
import { HeatMapView } from "./views/heatmap";
import { Summary } from "./views/summary";
import "./style/page.css";

const VIEWS: [name: string | undefined, title: string, View: ComponentType][] = [
  [undefined, "Summary", Summary],
  ["flame", "Flame graph", FlameView],
  ["top-down", "Top down", TopDown],
  ["bottom-up", "Bottom up", BottomUp],
  ["callers", "Callers", Callers],
  ["code", "Code", CodeView],
  ["types", "Types", TypesView],
  ["waits", "Waits", WaitsView],
  ["sharing", "Sharing", SharingView],
  ["heat", "Heat map", HeatMapView],
  ["compare", "Compare", CompareView],
];

function Page({ recording, toggleTheme }: { recording: Recording; toggleTheme(): void }) {
  const { view: current, names } = useRoute();
  const toggleNames = () => amend({ names: names ? undefined : "whole" });
  const help = useRef<HTMLDialogElement>(null);
  const lacks: Record<string, boolean> = {
    compare: !recording.before,
    waits: !recording.has_waits,
    sharing: !recording.can_share,
  };
  const views = VIEWS.filter(([name]) => !lacks[name ?? ""]);
  const [, title = "", View] = views.find(([name]) => name === current) ?? [];
  useEffect(() => {
    document.title = `${title} · ${baseName(recording.name)} · hotlens`;
    document.onkeydown = (event) => {
      if (help.current?.open) return;
      if ((event.target as Element).matches("input:not([type=checkbox]), select")) return onKey(event, { Escape: focusPane });
      onKey(event, {
        ...Object.fromEntries(views.map(([name], i) => [i + 1, () => visit(view(name))])),
        "/": () => {
          const field = document.querySelector<HTMLInputElement>("input[type=search]");
          field?.focus();
          field?.select();
        },
        Escape: focusPane,
        w: toggleNames,
        "?": () => help.current?.showModal(),
        q: () => history.back(),
      });
    };
  });
  return (
    <>
      <header class="top">
        <h1>hotlens</h1>
        <nav>
          <Group label="Views">
            {views.map(([name, label]) => (
              <a key={label} href={view(name)} aria-current={name === current && "page"}>
                {label}
              </a>
            ))}
          </Group>
        </nav>
        <span class="file" title={recording.name}>
          {baseName(recording.name)}
        </span>
        <Group class="settings" label="Settings">
          <button
            type="button"
            class="icon"
            aria-label="Whole names"
            title="Whole names, with their template arguments ( w )"
            aria-pressed={!!names}
            onClick={toggleNames}
          >
            {"<>"}
          </button>
          <button
            type="button"
            class="icon"
            aria-label="Switch between light and dark"
            title="Light or dark"
            onClick={toggleTheme}
          >
            ◐
          </button>
          <button type="button" class="icon" aria-label="Keys" title="Keys" onClick={() => help.current?.showModal()}>
            ?
          </button>
        </Group>
      </header>
      <FilterBar />
      {current !== "compare" && <Timeline />}
      <main>{View ? <View /> : <Notice title="There is no such view">Choose one above.</Notice>}</main>
      <Help dialog={help} />
    </>
  );
}

function App() {
  const route = useCurrentRoute();
  const [dark, toggleTheme] = useTheme();
  return (
    <RouteContext.Provider value={route}>
      <DarkContext.Provider value={dark}>
        <Loaded asked={useAnswer("recording", {})}>
          {(recording) => (
            <RecordingContext.Provider value={recording}>
              <Page recording={recording} toggleTheme={toggleTheme} />
            </RecordingContext.Provider>
          )}
        </Loaded>
      </DarkContext.Provider>
    </RouteContext.Provider>
  );
}

// An exported page has no link to what it does not hold. Settling that here means that no view can forget to.
options.vnode = ({ type, props }) => {
  const link = props as { href?: string };
  if (type === "a" && link.href?.startsWith("#") && !leadsSomewhere(link.href)) link.href = undefined;
};

render(<App />, document.body.appendChild(document.createElement("div")));
