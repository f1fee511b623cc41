// The page's state is the part of its address after #.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { canAnswer, carried } from "./embedded";
import { definedPairs, type Params } from "./source";

export type Route = Params;

const FILTER = ["event", "time", "comm", "pid", "tid", "label", "inline", "keep", "ignore", "hide", "from", "mine", "collapse"];
const KEPT_ACROSS_VIEWS = [...FILTER, "zoom", "tracks", "costs", "unit", "names", "hot", "timings", "fn", "type"];
// Browsers ignore a page that rewrites its address on every repeat of a held key.
const WRITE_INTERVAL_MS = 100;

const read = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const pick = (route: Route, names: string[]): Route => Object.fromEntries(names.map((name) => [name, route[name]]));
const hashOf = (route: Route) => `#${new URLSearchParams(definedPairs(route))}`;

let current = read();
let notify = (_: Route) => {};
let writeTimer: number | undefined;

let written = current;

/** How far each pane is scrolled, for each step of the history. */
const scrollsByStep = new Map<number, Map<string, number>>();

function enterStep() {
  if (!history.state) history.replaceState(Math.random(), "");
  const scrolls = scrollsByStep.get(history.state) ?? new Map<string, number>();
  scrollsByStep.set(history.state, scrolls);
  return { scrolls, scrollsWhenLeft: new Map(scrolls) };
}

let step = enterStep();
export const currentStep = () => step;
export const currentRoute = () => current;

function write() {
  if (written !== current) history.replaceState(history.state, "", hashOf(current));
  written = current;
}

function follow() {
  step = enterStep();
  current = read();
  written = current;
  notify(current);
}

// Unlike hashchange, this fires as the address changes, before a late write could undo that.
addEventListener("popstate", follow);
// A link must start from the present address. Else it may seem to lead nowhere new, or be undone by a late write.
addEventListener("click", write, { capture: true });

/** Changes the state without a step in the history: for a selection or a search. */
export function amend(changes: Route) {
  current = { ...current, ...changes };
  notify(current);
  if (writeTimer !== undefined) return;
  write();
  writeTimer = setTimeout(() => {
    writeTimer = undefined;
    write();
  }, WRITE_INTERVAL_MS);
}

/** Goes to an address that `here` or `view` gave, so that Back returns. */
export function visit(hash: string) {
  write();
  if (hash === hashOf(current) || !leadsSomewhere(hash)) return;
  history.pushState(null, "", hash);
  follow();
}

/** The address of this view with some changes. */
export const here = (changes: Route) => hashOf({ ...current, ...changes });

/** The address of another view, under the same filter. */
export function view(name: string | undefined, params: Route = {}) {
  const kept = pick(current, KEPT_ACROSS_VIEWS);
  const hash = hashOf({ ...kept, view: name, ...params });
  // A selection that was not exported must not bar the way to a view.
  return leadsSomewhere(hash) ? hash : hashOf({ ...kept, fn: undefined, type: undefined, view: name, ...params });
}

/** Whether an address has something to show. In an exported page, only some do. */
export function leadsSomewhere(hash: string): boolean {
  if (!carried) return true;
  const route: Route = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const { event, fn, copy, copies, type, focus, up, data, member } = route;
  switch (route.view) {
    case "code":
      return !fn || canAnswer("code", { event, fn, copy, copies });
    case "callers":
      return canAnswer("tree", { event, fn });
    case "flame":
      return canAnswer("tree", { event, fn: focus, up, data, member });
    case "types":
      return !type || canAnswer("type", { event, type });
  }
  return true;
}

export const go = (changes: Route) => visit(here(changes));

export const filterOf = (route: Route) => pick(route, FILTER);

export const RouteContext = createContext(current);
export const useRoute = () => useContext(RouteContext);

/** For the root of the page, which provides the route to the rest. */
export function useCurrentRoute(): Route {
  const [route, setRoute] = useState(current);
  useLayoutEffect(() => {
    notify = setRoute;
  }, []);
  return route;
}
