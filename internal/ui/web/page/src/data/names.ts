import { currentRoute } from "./route";

/** Names up to this length are left whole, as the names of types are in `annotate`. */
const LONGEST = 60;

/** Leaves out the template arguments below a depth. The brackets of Rust's <T as Trait>::f hold the name itself, and stay. */
function elide(name: string, keep: number): string {
  let short = "";
  let depth = 0;
  for (const { 0: token, index } of name.matchAll(/operator(?:<=>|<<?=?|>>?=?|->)|->|[^<>o-]+|./gs)) {
    const followsName = index > 0 && !"<&*([, ".includes(name.charAt(index - 1)) && !name.startsWith("<impl ", index);
    if (token === "<" && (depth > 0 || followsName || name.endsWith("< ", index))) {
      if (depth <= keep) short += depth === keep ? "<..." : "<";
      depth++;
      continue;
    }
    if (token === ">" && depth > 0) depth--;
    if (depth <= keep) short += token;
  }
  return short;
}

/** A name without its template or type arguments, the most deeply nested first, unless the address asks for whole names. */
export function shortName(name: string): string {
  if (name.length <= LONGEST || currentRoute().names === "whole") return name;
  const shallow = elide(name, 1);
  return shallow.length <= LONGEST ? shallow : elide(name, 0).replace(/\[go\.shape\..*\]/, "[...]");
}

/** Splits a name before its last part, which says most: `std::map<long>::` and `find`. A closure stays with its function. */
export function splitName(name: string): [scope: string, own: string] {
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of name.matchAll(/operator\b.*|->|::(?![{<])|\/|\)\.|[<>()[\]{}]/gs)) {
    if (token === ").") depth--;
    else if ("<([{".includes(token)) depth++;
    else if (">)]}".includes(token)) depth--;
    else if (depth === 0 && (token === "::" || token === "/")) start = index + token.length;
  }
  return [name.slice(0, start), name.slice(start)];
}

/** The class or type that a scope ends in, bare: `map` of `std::map<long>::`, and `Vec` of `<alloc::Vec<T> as Drop>::`. */
function ownerIn(scope: string): string {
  const inner = scope.match(/<impl (?:.* for )?(.*)>::$/)?.[1] ?? scope.match(/^<(.*?)(?: as .*)?>::$/)?.[1];
  return splitName(inner ?? scope.slice(0, -2))[1].replace(/(?<=\w)<.*/, "");
}

/** A function's last part, after the bare class or type that it belongs to: `map::find`. */
export function withOwner(scope: string, own: string): string {
  return scope.endsWith("::") ? `${ownerIn(scope)}::${own}` : own;
}

/** A listing has little room beside its code. There, longer names lose their namespaces too. */
const LONGEST_IN_LISTING = 32;

const staysWhole = (name: string) => name.length <= LONGEST_IN_LISTING || currentRoute().names === "whole";

export const briefName = (name: string) => (staysWhole(name) ? name : withOwner(...splitName(elide(shortName(name), 0))));

export const briefType = (name: string) => (staysWhole(name) ? name : splitName(shortName(name))[1]);
