import type { CodeLoop, Frame, Site, SourceFile } from "../data/answers";
import { baseName, counted, greatest, sum } from "../data/format";
import type { Peak } from "./heat";
import { highlight, type Piece } from "./highlight";
import type { Code, Instruction } from "./unpack";

/** A line of the assembly pane: an instruction, or a heading before it. */
export interface AssemblyRow {
  index: number;
  instruction: Instruction;
  heading?: string;
  /** The heading stands for cold instructions, of which `instruction` is the first. */
  isFold?: boolean;
}

/** A line of the source pane. */
export type SourceRow = { depth: number } & (
  | { kind: "line"; file: number; line: number; site?: number; margin: number }
  | { kind: "heading"; file: number; frame?: Frame }
  | { kind: "gap" }
);

export const nameOfLoop = ({ address, file, line }: CodeLoop) => (file ? `loop at ${baseName(file)}:${line}` : `loop ${address}`);

/** For each instruction, the first of the stretch of cold code that it lies in, if any. */
export function coldStretches({ instructions, focus }: Code): Map<string, string> {
  const starts = new Map<string, string>();
  let start: string | undefined;
  for (const [i, { address, is_hot }] of instructions.entries()) {
    start = is_hot || i === focus ? undefined : (start ?? address);
    // A fold takes a row too, so one instruction alone stays.
    const isAlone = start === address && (instructions[i + 1]?.is_hot || i + 1 === focus || i + 1 === instructions.length);
    if (start && !isAlone) starts.set(address, start);
  }
  return starts;
}

/** Turns the tabs that a line starts with into spaces. Libraries that mix the two, as libstdc++ does, take a tab for eight. */
export const withSpaces = (text: string) => text.replace(/^\t+/, (tabs) => " ".repeat(8 * tabs.length));

/** A function arranged for drawing. */
export class Listing {
  readonly assembly: AssemblyRow[] = [];
  /** The index of an instruction's row, by its address. */
  readonly rowAt = new Map<string, number>();
  /** The instructions that have any cost, the hottest first: by what they are blamed for, and what they call. */
  readonly hottest: Instruction[];
  readonly linePeak: Peak;
  readonly instructionPeak: Peak;
  /** If any code is folded away, the sites of the rest. */
  private readonly unfoldedSites?: Set<number>;
  private readonly sitesOf = new Map<number, number[]>();
  private readonly callsAt = new Map<number, number[]>();

  /** `coloured` holds the function's highlighted excerpts, which no filter changes. */
  constructor(
    readonly code: Code,
    private readonly coloured: Map<string, Piece[][]>,
    isFolded: (address: string) => boolean,
  ) {
    const add = (groups: Map<number, number[]>, key: number, item: number) =>
      groups.get(key)?.push(item) ?? groups.set(key, [item]);
    for (const [i, site] of code.sites.entries()) add(this.sitesOf, site.scope, i);
    for (const [i, scope] of code.scopes.entries()) add(this.callsAt, scope.caller, i);
    this.linePeak = {
      self: greatest(code.sites.map((s) => sum(s.self, s.inlined))),
      total: greatest(code.sites.map((s) => s.total)),
    };
    this.instructionPeak = {
      self: greatest(code.instructions.map((i) => i.self)),
      total: greatest(code.instructions.map((i) => i.total)),
    };
    const hosts = new Map(code.copies.map((copy) => [copy.number, copy.host.name]));
    const loops = new Map(code.loops.filter((loop) => loop.is_hot).map((loop) => [loop.address, loop]));
    const addHeading = (instruction: Instruction, heading: string, isFold?: boolean) =>
      this.assembly.push({ index: this.assembly.length, instruction, heading, isFold });
    let folded: Instruction[] = [];
    const addFold = () => {
      if (!folded[0]) return;
      addHeading(folded[0], `⋯ ${counted(folded.length, "instruction")} with little cost`, true);
      folded = [];
    };
    let copy: number | undefined; // whose heading is still to be shown
    for (const instruction of code.instructions) {
      copy = instruction.copy ?? copy;
      if (isFolded(instruction.address)) {
        folded.push(instruction);
        continue;
      }
      addFold();
      const { starts, address } = instruction;
      const loop = loops.get(address);
      if (copy) addHeading(instruction, `copy ${copy}, in ${hosts.get(copy)}`);
      if (starts) addHeading(instruction, `${starts}:`);
      if (loop) addHeading(instruction, nameOfLoop(loop));
      copy = undefined;
      this.rowAt.set(instruction.address, this.assembly.length);
      this.assembly.push({ index: this.assembly.length, instruction });
    }
    addFold();
    if (this.rowAt.size < code.instructions.length)
      this.unfoldedSites = new Set(this.assembly.flatMap((row) => (row.heading ? [] : this.chain(row.instruction.site))));
    this.hottest = code.hottest.map((i) => code.instructions[i] as Instruction);
    if (this.unfoldedSites) this.hottest = this.hottest.filter(({ address }) => this.rowAt.has(address));
  }

  instructionAt(address?: string): Instruction | undefined {
    return this.assembly[this.rowAt.get(address ?? "") ?? -1]?.instruction;
  }

  /** Whether an instruction is part of the code, even if it is folded away. */
  has = (address: string) => this.rowAt.has(address) || this.code.instructions.some((other) => other.address === address);

  /** The hottest instruction of the label or cold part that has an id, or of the code before any label. */
  hottestOfPart(id: string): Instruction | undefined {
    let part = this.code.id;
    const within = new Set<Instruction>();
    for (const instruction of this.code.instructions) {
      part = instruction.starts_id ?? part;
      if (part === id) within.add(instruction);
    }
    return this.hottest.find((instruction) => within.has(instruction));
  }

  /** A site and the sites that it was inlined at, innermost first. */
  chain(site: number): number[] {
    const chain = [];
    for (let at = site; this.code.sites[at]; at = this.code.scopes[this.site(at).scope]?.caller ?? -1) chain.push(at);
    return chain;
  }

  site = (index: number) => this.code.sites[index] as Site;
  file = (index: number) => this.code.files[index] as SourceFile;
  frameOf = (scope: number) => this.code.frames[this.code.scopes[scope]?.frame ?? -1];
  /** The scopes inlined at a site. */
  calls = (site: number) => this.callsAt.get(site) ?? [];

  /** The instructions of a site, with those inlined there. */
  instructionsOf(site: number): Set<Instruction> {
    const within = new Set([site]);
    for (const at of within)
      for (const scope of this.calls(at)) for (const inner of this.sitesOf.get(scope) ?? []) within.add(inner);
    return new Set(site < 0 ? [] : this.code.instructions.filter((instruction) => within.has(instruction.site)));
  }

  /** A line's text, coloured on first use. */
  text(file: number, line: number): Piece[] | undefined {
    const { excerpts, path } = this.file(file);
    const excerpt = excerpts?.find(({ first, lines }) => first <= line && line < first + lines.length);
    if (!excerpt) return undefined;
    const key = `${path}:${excerpt.first}+${excerpt.lines.length}`;
    if (!this.coloured.has(key)) this.coloured.set(key, highlight(excerpt.lines, path));
    return this.coloured.get(key)?.[line - excerpt.first];
  }

  /** The source, with the calls at the open sites expanded in place. */
  source(open: Set<number>): SourceRow[] {
    const rows: SourceRow[] = [];
    const addScope = (scope: number, depth: number) => {
      const byFile = new Map<number, Map<number, number>>();
      for (const site of this.sitesOf.get(scope) ?? []) {
        if (this.unfoldedSites?.has(site) === false) continue;
        const { file, line } = this.site(site);
        byFile.set(file, (byFile.get(file) ?? new Map()).set(line, site));
      }
      for (const [file, sites] of byFile) {
        rows.push({ kind: "heading", depth, file, frame: this.frameOf(scope) });
        let previous = 0;
        const lines = this.linesToShow(file, [...sites.keys()], depth === 0 ? 3 : 0);
        const margin = depth === 0 ? 0 : this.sharedIndentation(file, lines);
        for (const line of lines) {
          if (previous && line > previous + 1 && this.file(file).found) rows.push({ kind: "gap", depth });
          const site = sites.get(line);
          rows.push({ kind: "line", depth, file, line, site, margin });
          if (site !== undefined && open.has(site)) for (const call of this.calls(site)) addScope(call, depth + 1);
          previous = line;
        }
      }
    };
    for (const scope of this.calls(-1)) addScope(scope, 0);
    return rows;
  }

  /** How many blanks all of some lines start with. Inlined code, which is indented anyway, is shown without them. */
  private sharedIndentation(file: number, lines: number[]): number {
    const indentations = lines.flatMap((line) => {
      const pieces = this.text(file, line) ?? [];
      return pieces.some(([text]) => text.trim()) ? withSpaces(pieces[0]?.[0] ?? "").search(/\S|$/) : [];
    });
    return indentations.reduce((least, indentation) => Math.min(least, indentation), Infinity);
  }

  private linesToShow(file: number, withCode: number[], context: number): number[] {
    const from = (withCode.find((line) => line > 0) ?? 0) - context;
    const to = (withCode.at(-1) ?? 0) + context;
    if (this.unfoldedSites) return withCode;
    const lines = new Set(withCode);
    for (const { first, lines: texts } of this.file(file).excerpts ?? []) {
      for (let line = Math.max(from, first); line <= to && line < first + texts.length; line++) lines.add(line);
    }
    return [...lines].sort((a, b) => a - b);
  }
}
