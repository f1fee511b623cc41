import type { ComponentChildren } from "preact";
import type { Cost, Frame } from "../data/answers";
import { useEvent, useFigures } from "../data/ask";
import { amount, classes, count, percent, share } from "../data/format";
import { amend, here, type Route, useRoute, view } from "../data/route";
import { Group } from "./group";
import { hasCode, MenuButton } from "./menu";
import { Name } from "./name";
import { focusPane } from "./viewport";

/** Where a click on a function leads: to its code if it has any. */
export const addressOf = (frame: Frame) => view(hasCode(frame) ? "code" : "callers", { fn: frame.id });

export function FrameName({ frame, href }: { frame: Frame; href?: string }) {
  return (
    <span class={`frame ${frame.kind}`}>
      <Name text={frame.name} href={href} />
      {(frame.kind === "inlined" || frame.kind === "label") && <span class="tag">{frame.kind}</span>}
    </span>
  );
}

/** Links to the other views of a function. */
export function FrameLinks({ frame }: { frame: Frame }) {
  const current = useRoute().view;
  return (
    <Group class="links" label="This function">
      {current !== "code" && hasCode(frame) && <a href={view("code", { fn: frame.id })}>Code</a>}
      {current !== "callers" && <a href={view("callers", { fn: frame.id })}>Callers</a>}
      <MenuButton subject={frame} />
    </Group>
  );
}

/** A cost over a bar as long as its share. */
export function Bar({ cost, base, quiet, inSamples }: { cost: Cost; base: Cost; quiet?: boolean; inSamples?: boolean }) {
  const event = useEvent();
  const { figure } = useFigures();
  if (cost[0] === 0) return <span class="bar" />;
  return (
    <span
      class={classes("bar", quiet && "quiet")}
      style={{ "--share": share(cost, base) }}
      title={`${percent(cost, base)} · ${amount(cost, event)}`}
    >
      {inSamples ? count(cost[0]) : figure(cost, base)}
    </span>
  );
}

/** Buttons that set one parameter of the address, and clear the selections that would no longer make sense. */
export function Choice({
  name,
  options,
  clears,
}: {
  name: string;
  clears?: Route;
  options: [value: string | undefined, label: string][];
}) {
  const chosen = useRoute()[name];
  return (
    <Group class="choice" label={options.map(([, label]) => label).join(", ")}>
      {options.map(([value, label]) => (
        <a key={label} href={here({ ...clears, [name]: value })} aria-current={value === chosen}>
          {label}
        </a>
      ))}
    </Group>
  );
}

export function Search({ label, onEnter }: { label: string; onEnter?: (backwards: boolean) => void }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      title="The key / leads here"
      spellcheck={false}
      value={useRoute().search ?? ""}
      onInput={(event) => amend({ search: event.currentTarget.value || undefined })}
      onKeyDown={(event) => {
        if (event.key === "Enter" && onEnter) onEnter(event.shiftKey);
        else if (event.key === "Enter") focusPane();
      }}
    />
  );
}

export function Panel(props: {
  title: ComponentChildren;
  tools?: ComponentChildren;
  name?: string;
  children: ComponentChildren;
}) {
  return (
    <section class={classes("panel", props.name)}>
      <header>
        <h2>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}
