import type { SourceLine } from "../data/answers";
import { type Route, view } from "../data/route";

/** A line of code, as a link if it can be listed. */
export function CodeLink({ line: { name, fn, at, number }, params }: { line: SourceLine; params?: Route }) {
  return fn ? <a href={view("code", { ...params, fn, at, line: `L${number}` })}>{name}</a> : <span>{name}</span>;
}
