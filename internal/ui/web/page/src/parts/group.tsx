import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { onKey } from "./viewport";

const CONTROLS = "a[href], button:enabled, summary";

/** Links and buttons that together are one stop of the Tab key. The arrows move among them. */
export function Group(props: { label: string; class?: string; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const controls = () => [...(box.current?.querySelectorAll<HTMLElement>(CONTROLS) ?? [])];
  const visible = () => controls().filter((control) => !control.matches("details:not([open]) > :not(summary) *"));
  function placeStop() {
    const all = controls();
    const isCurrent = (control: HTMLElement) => control.matches("[aria-current=true], [aria-current=page]");
    const stop = all.find((control) => control === document.activeElement) ?? all.find(isCurrent) ?? all[0];
    for (const control of all) control.tabIndex = control === stop ? 0 : -1;
  }
  useLayoutEffect(placeStop);
  function move(event: KeyboardEvent) {
    const all = visible();
    const from = event.target as HTMLElement;
    if (!all.includes(from)) return;
    const [before, after] = [all.slice(0, all.indexOf(from)), all.slice(all.indexOf(from) + 1)];
    const { top, bottom } = from.getBoundingClientRect();
    onKey(event, {
      ArrowLeft: () => before.at(-1)?.focus(),
      ArrowRight: () => after[0]?.focus(),
      ArrowUp: () => before.findLast((other) => other.getBoundingClientRect().bottom <= top + 1)?.focus(),
      ArrowDown: () => after.find((other) => other.getBoundingClientRect().top >= bottom - 1)?.focus(),
      Home: () => all[0]?.focus(),
      End: () => all.at(-1)?.focus(),
    });
  }
  return (
    <div ref={box} class={props.class} role="toolbar" aria-label={props.label} onKeyDown={move} onFocusIn={placeStop}>
      {props.children}
    </div>
  );
}
