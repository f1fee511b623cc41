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
export function ownerIn(scope: string): string {
  const inner = scope.match(/<impl (?:.* for )?(.*)>::$/)?.[1] ?? scope.match(/^<(.*?)(?: as .*)?>::$/)?.[1];
  return splitName(inner ?? scope.slice(0, -2))[1].replace(/(?<=\w)<.*/, "");
}
