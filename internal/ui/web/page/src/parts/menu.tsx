// Every function on the page has the same menu, which a right click or the key m opens.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Frame } from "../data/answers";
import { view } from "../data/route";
import { Group } from "./group";
import { FilterLinks } from "./stackfilter";

/** A row of a comparison has only a name, since it stands for a function of each recording. */
export type Subject = Frame | Pick<Frame, "name">;

export const hasCode = (frame: Frame) => frame.kind !== "unnamed" && frame.kind !== "end" && !frame.is_given;

interface Opened {
  subject: Subject;
  x: number;
  y: number;
}

let show = (_: Opened) => {};

/** Opens the menu at the pointer. */
export function openMenu(subject: Subject | undefined, event: MouseEvent) {
  if (!subject) return;
  event.preventDefault();
  show({ subject, x: event.clientX, y: event.clientY });
}

/** Opens the menu below the selected row of what has the focus, or else below its top. */
export function openMenuAtFocus(subject?: Subject) {
  const focused = document.activeElement ?? document.body;
  const { left, top, height } = (focused.querySelector("[aria-selected=true]") ?? focused).getBoundingClientRect();
  const ROW = 22;
  if (subject) show({ subject, x: left + ROW, y: top + Math.min(height, ROW) });
}

export function MenuButton({ subject }: { subject: Subject }) {
  return (
    <button
      type="button"
      class="more"
      aria-haspopup="dialog"
      title="Filter by this function, or go elsewhere ( m, or a right click )"
      onClick={({ currentTarget }) => {
        currentTarget.focus();
        openMenuAtFocus(subject);
      }}
    >
      More ▾
    </button>
  );
}

export function FunctionMenu() {
  const [opened, setOpened] = useState<Opened>();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    show = setOpened;
    const box = dialog.current;
    if (!opened || !box) return;
    box.showModal();
    box.querySelector<HTMLElement>("a[href]")?.focus();
    const MARGIN = 8;
    box.style.left = `${Math.max(0, Math.min(opened.x, innerWidth - box.offsetWidth - MARGIN))}px`;
    box.style.top = `${Math.max(0, Math.min(opened.y, innerHeight - box.offsetHeight - MARGIN))}px`;
  }, [opened]);
  if (!opened) return null;
  const { subject } = opened;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click, and the browser closes a dialog on Esc
    <dialog
      ref={dialog}
      class="menu"
      aria-label="Function"
      onClick={({ target, currentTarget }) => (target as Element).closest(".whole") || currentTarget.close()}
      onContextMenu={(event) => {
        if (event.target === event.currentTarget) event.preventDefault();
      }}
    >
      <code class="whole">{subject.name}</code>
      <Group label="Actions">
        {"id" in subject && (
          <>
            {hasCode(subject) && <a href={view("code", { fn: subject.id })}>Code</a>}
            <a href={view("callers", { fn: subject.id })}>Callers and callees</a>
            <a href={view("flame", { fn: subject.id, focus: subject.id })}>Flame graph from here</a>
          </>
        )}
        <FilterLinks name={subject.name} />
      </Group>
    </dialog>
  );
}
