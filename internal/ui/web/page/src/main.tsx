/*! Includes Preact, Copyright (c) 2015-present Jason Miller, and Prism, Copyright (c) 2012 Lea Verou, both under the MIT License. */
import { options, render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Recording } from "./data/answers";
import { RecordingContext, useAnswer, useEvent } from "./data/ask";
import { baseName } from "./data/format";
import { amend, leadsSomewhere, RouteContext, useCurrentRoute, useRoute } from "./data/route";
import { FilterBar } from "./parts/filterbar";
import { Group } from "./parts/group";
import { Help } from "./parts/help";
import { FunctionMenu } from "./parts/menu";
import { Loaded, Message, Notice } from "./parts/states";
import { DarkContext, useTheme } from "./parts/theme";
import { Timeline } from "./parts/timeline";
import { focusPane, onKey } from "./parts/viewport";
import { enter, holds, Navigation, useSections } from "./views/sections";
import "./style/page.css";

/** Below this height in pixels, a track for each thread would leave too little room for the view. */
const TALL_SCREEN = 800;

function Page({ recording, toggleTheme }: { recording: Recording; toggleTheme(): void }) {
  const { view: current, names } = useRoute();
  const toggleNames = () => amend({ names: names ? undefined : "whole" });
  const help = useRef<HTMLDialogElement>(null);
  const sections = useSections();
  const section = sections.find((section) => holds(section, current));
  const { title = "", Draw, whyAbsent } = section?.views.find(({ name }) => name === current) ?? {};
  const hasTimeline = !useEvent()?.is_imported && current !== "compare";
  const [chosenUnfolded, setUnfolded] = useState<boolean>();
  const unfolded = chosenUnfolded ?? (section?.title === "Time" || innerHeight >= TALL_SCREEN);
  const toggleThreads = () => setUnfolded(!unfolded);
  useLayoutEffect(() => {
    document.title = `${title} · ${baseName(recording.name)} · hotlens`;
    document.onkeydown = (event) => {
      if (document.querySelector("dialog[open]")) return;
      if ((event.target as Element).matches("input:not([type=checkbox]), select")) return onKey(event, { Escape: focusPane });
      onKey(event, {
        ...Object.fromEntries(sections.map((section, i) => [i + 1, () => enter(section, current)])),
        "/": () => {
          const field = document.querySelector<HTMLInputElement>("input[type=search]");
          field?.focus();
          field?.select();
        },
        Escape: focusPane,
        w: toggleNames,
        t: toggleThreads,
        "?": () => help.current?.showModal(),
        q: () => history.back(),
      });
    };
  });
  return (
    <>
      <header class="top">
        <h1>hotlens</h1>
        <Navigation sections={sections} />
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
      {hasTimeline && <Timeline unfolded={unfolded} toggle={toggleThreads} />}
      <main>
        {Draw && !whyAbsent ? (
          <Draw />
        ) : (
          <Notice title={Draw ? "This profile cannot give that view" : "There is no such view"}>
            <Message text={whyAbsent || "Choose one above."} />
          </Notice>
        )}
      </main>
      <FunctionMenu />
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
