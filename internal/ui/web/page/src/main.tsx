/*! Includes Preact, Copyright (c) 2015-present Jason Miller, and Prism, Copyright (c) 2012 Lea Verou, both under the MIT License. */
import { type ComponentType, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CodeView } from "./code/view";
import { CompareView } from "./compare/view";
import type { Recording } from "./data/answers";
import { RecordingContext, useAnswer } from "./data/ask";
import { baseName } from "./data/format";
import { RouteContext, useCurrentRoute, useRoute, view, visit } from "./data/route";
import { FlameView } from "./flame/view";
import { FilterBar } from "./parts/filterbar";
import { Help } from "./parts/help";
import { Loaded, Notice } from "./parts/states";
import { DarkContext, useTheme } from "./parts/theme";
import { Timeline } from "./parts/timeline";
import { onKey } from "./parts/viewport";
import { SharingView } from "./threads/sharing";
import { WaitsView } from "./threads/waits";
import { TypesView } from "./types/view";
import { BottomUp, Callers, TopDown } from "./views/calls";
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
  ["compare", "Compare", CompareView],
];

function Page({ recording, toggleTheme }: { recording: Recording; toggleTheme(): void }) {
  const current = useRoute().view;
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
      if ((event.target as Element).matches("input[type=search], select")) return;
      onKey(event, {
        ...Object.fromEntries(views.map(([name], i) => [i + 1, () => visit(view(name))])),
        "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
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
          {views.map(([name, label]) => (
            <a key={label} href={view(name)} aria-current={name === current && "page"}>
              {label}
            </a>
          ))}
        </nav>
        <span class="file" title={recording.name}>
          {baseName(recording.name)}
        </span>
        <button type="button" class="icon" aria-label="Switch between light and dark" title="Light or dark" onClick={toggleTheme}>
          ◐
        </button>
        <button type="button" class="icon" aria-label="Keys" title="Keys" onClick={() => help.current?.showModal()}>
          ?
        </button>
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

render(<App />, document.body.appendChild(document.createElement("div")));
