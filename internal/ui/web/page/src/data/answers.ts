// The answers of package web, which defines what each field means.

export type Cost = readonly [samples: number, period: number];

export interface Frame {
  id: string;
  name: string;
  dso: string;
  kind: "function" | "label" | "cold" | "inlined" | "unnamed" | "end";
  kernel?: boolean;
}

export interface SampledEvent {
  name: string;
  total: Cost;
  has_stacks: boolean;
  is_time: boolean;
  is_wait: boolean;
}

export interface Recording {
  name: string;
  before?: string;
  events: SampledEvent[];
  event: string;
  inlined: boolean;
  flags?: string[];
}

export interface Trust {
  warnings: string[];
  recording: {
    command_line?: string[];
    arch?: string;
    cpu_name?: string;
    start_ns?: number;
    end_ns?: number;
    processes: number;
  };
  events: { name: string; frequency?: number; fixed_period?: number; stacks?: string }[];
  binaries: { dso: string; path: string; status: string; debug_info?: string; samples: number; period: number }[];
  trust: { kind: string; percent: number; cause: string; remedy: string }[];
  consequences: string[];
}

export interface Track {
  name: string;
  pid: number;
  tid: number;
  total: Cost;
  periods: number[];
  waiting?: number[];
}

export interface Timeline {
  from: number;
  to: number;
  all: Track;
  tracks: Track[];
  omitted: number;
}

export interface FunctionRow extends Frame {
  self: Cost;
  total: Cost;
}

export interface Functions {
  base: Cost;
  shown: Cost;
  rows: FunctionRow[];
  count: number;
}

export interface PackedNode {
  f: number;
  t: Cost;
  s?: Cost;
  d?: Change;
  n?: number;
  r?: Cost;
  c?: PackedNode[];
}

export interface Tree {
  base: Cost;
  frames: Frame[];
  trail: PackedNode[];
  touching?: string;
}

export interface Access {
  type?: string;
  type_id?: string;
  offset?: number;
  field?: string;
  member?: string;
  is_guess?: boolean;
  reason?: string;
  cost?: Cost;
}

export interface Instruction {
  address: string;
  text: string;
  site: number;
  self?: Cost;
  total?: Cost;
  starts?: string;
  copy?: number;
  jump?: string;
  destination?: string;
  callees?: { id: string; name: string; cost: Cost }[];
  data?: Access;
}

export interface Site {
  scope: number;
  file: number;
  line: number;
  self?: Cost;
  inlined?: Cost;
  total?: Cost;
}

export interface SourceFile {
  path: string;
  found: boolean;
  excerpts?: { first: number; lines: string[] }[];
}

export interface Copy {
  number: number;
  host: Frame;
  file: string;
  line: number;
  self: Cost;
  total: Cost;
}

export interface Code extends Frame {
  base: Cost;
  self: Cost;
  total: Cost;
  focus: number;
  instructions: Instruction[];
  scopes: { frame: number; caller: number }[];
  sites: Site[];
  frames: Frame[];
  files: SourceFile[];
  copies: Copy[];
  called: Frame[];
  warnings: string[];
}

export interface TypeRow {
  id: string;
  name: string;
  dso: string;
  size: number;
  cost: Cost;
  has_advice: boolean;
}

export interface Types {
  base: Cost;
  rows: TypeRow[];
  untyped: Cost;
  moves_data: boolean;
  warnings: string[];
}

export interface TouchSite {
  function: Frame;
  source: string;
  file: string;
  line: number;
  address: string;
  cost: Cost;
  writes: boolean;
  is_guess: boolean;
}

export interface Member {
  path: string;
  depth: number;
  name: string;
  declaration: string;
  offset: number;
  size: number;
  hole: number;
  padding: number;
  is_struct: boolean;
  cost: Cost;
  writes: Cost;
  sites: TouchSite[];
}

export interface Layout extends TypeRow {
  base: Cost;
  cache_line: number;
  unused: number;
  members: Member[];
  advice: string[];
  reordered: Member[];
}

export interface Change {
  before: number;
  after: number;
  before_samples: number;
  after_samples: number;
  low: number;
  high: number;
  significant: boolean;
}

export interface Changes {
  total: Change;
  confidence: number;
  rows: (Change & { name: string; dso: string })[];
  count: number;
  warnings: string[];
}

export interface ChangedLine extends Change {
  file?: string;
  before_line?: number;
  after_line?: number;
  before_text?: string;
  after_text?: string;
  edited?: boolean;
}

export interface ChangedLines extends Change {
  total: Change;
  lines: ChangedLine[];
  warnings: string[];
}

export interface Answers {
  recording: Recording;
  trust: Trust;
  timeline: Timeline;
  functions: Functions;
  tree: Tree;
  matches: Cost;
  code: Code;
  types: Types;
  type: Layout;
  changes: Changes;
  "changed-lines": ChangedLines;
  "changed-tree": Tree;
}
