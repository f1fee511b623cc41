import type { ComponentChildren } from "preact";
import { type Asked, useEvent } from "../data/ask";
import { NotIncluded } from "../data/embedded";
import { classes } from "../data/format";
import { filterOf, here, useRoute } from "../data/route";
import { definedPairs } from "../data/source";

/** Shows a message of hotlens, in which backquotes mark commands. */
export function Message({ text }: { text: string }) {
  return <>{text.split("`").map((part, i) => (i % 2 ? <code key={part}>{part}</code> : part))}</>;
}

export function Notice({ title, kind, children }: { title: string; kind?: "error"; children?: ComponentChildren }) {
  return (
    <div class={classes("notice", kind)} role={kind ? "alert" : "status"}>
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

function ClearFilter() {
  const set = definedPairs(filterOf(useRoute()));
  if (set.length === 0) return null;
  return <a href={here(Object.fromEntries(set.map(([name]) => [name, undefined])))}>Clear the filter</a>;
}

export function NoSamples() {
  return (
    <Notice title="No samples here">
      <ClearFilter />
    </Notice>
  );
}

export function Failure({ error, instead }: { error: Error; instead?: ComponentChildren }) {
  if (error instanceof NotIncluded) {
    return (
      <Notice title="Not in this exported page">
        It holds the hottest functions and types. For the rest, and for filters, run <code>hotlens web</code> on the recording.{" "}
        <ClearFilter />
      </Notice>
    );
  }
  return (
    <Notice title="This cannot be shown" kind="error">
      <Message text={error.message} /> <ClearFilter /> {instead}
    </Notice>
  );
}

interface LoadedProps<T> {
  asked: Asked<T>;
  /** A way onward if there is no answer. */
  instead?: ComponentChildren;
  children(answer: T): ComponentChildren;
}

/** Draws an answer, or why there is none yet. An outdated answer stays, dimmed, until the next arrives. */
export function Loaded<T>({ asked, instead, children }: LoadedProps<T>) {
  return (
    <div class="loaded" aria-busy={asked.loading}>
      {asked.error && <Failure error={asked.error} instead={instead} />}
      {!asked.error && asked.answer === undefined && <div class="notice waiting">Loading…</div>}
      {!asked.error && asked.answer !== undefined && children(asked.answer)}
    </div>
  );
}

/** Warnings take one line until they are opened. */
export function Warnings({ list, open }: { list: string[]; open?: boolean }) {
  const [first, ...others] = list;
  if (!first) return null;
  return (
    <details class="warnings" open={open}>
      <summary class="warning">
        {others.length > 0 && <b>{list.length} warnings: </b>}
        <Message text={first} />
      </summary>
      {others.map((warning) => (
        <p class="warning" key={warning}>
          <Message text={warning} />
        </p>
      ))}
    </details>
  );
}

export function NoStacks() {
  if (useEvent()?.has_stacks) return null;
  return <Warnings list={["This event has no stacks, so no callers show; record with `--call-graph dwarf`."]} />;
}
