import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { currentStep } from "../data/route";

/** Follows the size and scroll position of an element, for views that draw only what shows. */
export function useViewport(element: RefObject<HTMLElement | null>) {
  const [viewport, setViewport] = useState({ top: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const box = element.current;
    if (!box) return;
    const measure = () => setViewport({ top: box.scrollTop, width: box.clientWidth, height: box.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    box.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", measure);
    };
  }, [element]);
  return viewport;
}

/** Where a viewport must be scrolled to show a stretch. One that lies far off comes to rest a third of the way down. */
export function topToShow(viewport: { top: number; height: number }, top: number, height: number): number {
  const above = viewport.top - (top - height);
  const below = top + 2 * height - (viewport.top + viewport.height);
  if (Math.max(above, below) > 3 * height) return top - viewport.height / 3;
  return above > 0 ? viewport.top - above : viewport.top + Math.max(0, below);
}

/** Scrolls a stretch into view. */
export function reveal(box: HTMLElement, top: number, height: number) {
  const wanted = topToShow({ top: box.scrollTop, height: box.clientHeight }, top, height);
  if (wanted !== box.scrollTop) box.scrollTop = wanted;
}

/** Gives a view the keyboard when it appears, unless someone is typing. */
export function useFirstFocus(element: RefObject<HTMLElement | null>, wanted = true) {
  useLayoutEffect(() => {
    if (wanted && !document.activeElement?.matches("input, select")) element.current?.focus({ preventScroll: true });
  }, [element, wanted]);
}

let lastPane: HTMLElement | undefined;
addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLElement && target.matches(".keyed")) lastPane = target;
});

/** Gives the keyboard back to the pane that had it last. */
export function focusPane() {
  (lastPane?.isConnected ? lastPane : document.querySelector<HTMLElement>("main .keyed"))?.focus({ preventScroll: true });
}

/** Lets Back return a pane to where it was scrolled. Call it after any effect that scrolls to new content. */
export function useKeptScroll(element: RefObject<HTMLElement | null>, name: string, content?: unknown) {
  const step = currentStep();
  useLayoutEffect(() => {
    const box = element.current;
    if (!box) return;
    box.scrollTop = step.scrollsWhenLeft.get(name) ?? box.scrollTop;
    const keep = () => step.scrolls.set(name, box.scrollTop);
    keep();
    box.addEventListener("scroll", keep, { passive: true });
    return () => box.removeEventListener("scroll", keep);
  }, [element, name, step, content]);
}

/** Runs the action for a key, unless the key is a shortcut of the browser's. */
export function onKey(event: KeyboardEvent, actions: Record<string, (() => unknown) | undefined>) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}
