import type { ComponentChildren } from "preact";
import type * as PrismTypes from "prismjs";
// @ts-expect-error: only the whole of Prism has types, and that would also bring languages and a plugin that fetches files
import core from "prismjs/components/prism-core";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-go";
import "prismjs/components/prism-rust";

const prism: typeof PrismTypes = core;

export type Piece = [text: string, kind?: string];

function languageOf(path: string): string {
  const extension = /\.(\w+)$/.exec(path)?.[1] ?? "";
  // The C++ library's headers have no extension, and C++'s rules also suit most other languages.
  return { c: "c", s: "clike", S: "clike", rs: "rust", go: "go" }[extension] ?? "cpp";
}

/** Splits consecutive lines into pieces of one colour each. Prism makes tokens only, never markup. */
export function highlight(lines: string[], path: string): Piece[][] {
  const text = lines.join("\n");
  // An excerpt can start within a comment.
  const opener = /^(?:(?!\/\*|").)*?\*\//s.test(text.slice(0, 4000)) ? "/*\n" : "\n";
  const result: Piece[][] = [[]];
  const add = (tokens: PrismTypes.TokenStream, kind?: string) => {
    if (Array.isArray(tokens)) for (const token of tokens) add(token, kind);
    else if (typeof tokens !== "string") add(tokens.content, tokens.type);
    else {
      tokens.split("\n").forEach((part, i) => {
        if (i > 0) result.push([]);
        if (part) result.at(-1)?.push([part, kind]);
      });
    }
  };
  add(prism.tokenize(opener + text, prism.languages[languageOf(path)] ?? {}));
  return result.slice(1);
}

const OPERAND = /(<.*>|%\w+|\b(?:[xwvqdshbzp]\d{1,2}|sp|[xw]zr)\b|[$#]?-?\b(?:0x[\da-f]+|\d[\da-f]*)\b)/;

/** Colours disassembly. Where it leads and what it touches never come from its text. */
export function highlightInstruction(text: string): Piece[] {
  const [, mnemonic = "", operands = ""] = /^((?:(?:lock|rep\w*|notrack|bnd) )*\S*)(.*)$/s.exec(text) ?? [];
  const kindOf = (part: string) => (part[0] === "<" ? "function" : /^[%a-z]/.test(part) ? "register" : "number");
  return [[mnemonic, "mnemonic"], ...operands.split(OPERAND).map((part, i): Piece => [part, i % 2 ? kindOf(part) : undefined])];
}

export function drawPieces(pieces: Piece[]): ComponentChildren {
  return pieces.map(([text, kind]) => (kind ? <span class={`t-${kind}`}>{text}</span> : text));
}
