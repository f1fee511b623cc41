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
    kernel_release?: string;
    start_ns?: number;
    end_ns?: number;
    processes: number;
    threads: number;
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
  o?: Cost;
  n?: number;
  r?: Cost;
  c?: PackedNode[];
}

export interface Tree {
  base: Cost;
  frames: Frame[];
  trail: PackedNode[];
}

export interface Costs {
  samples: number;
  period: number;
  children_samples: number;
  children_period: number;
}

export interface Access {
  type?: string;
  offset?: number;
  field?: string;
  evidence?: string;
  reason?: string;
  samples: number;
  period: number;
}

export interface Instruction extends Costs {
  address: string;
  text: string;
  site: number;
  label?: string;
  part?: string;
  copy?: number;
  jump?: string;
  destination?: string;
  callees?: { sym: string; dso: string; samples: number; period: number }[];
  callee_ids?: string[];
  data?: Access;
  type_id?: string;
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

export interface Copy extends Costs {
  copy: number;
  sym: string;
  file?: string;
  line: number;
  host: string;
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

export interface Answers {
  recording: Recording;
  trust: Trust;
  timeline: Timeline;
  functions: Functions;
  tree: Tree;
  matches: Cost;
  code: Code;
}
