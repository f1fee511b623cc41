import type { Callee, Cost, Notes, PackedCode, PackedInstructions } from "../data/answers";

/** One row of the columns that instructions.go describes. A cost with no samples is undefined. */
export interface Instruction extends Notes {
  address: string;
  text: string;
  site: number;
  jump?: string;
  self?: Cost;
  total?: Cost;
  blamed?: Cost;
  /** The cost of its access. */
  charged?: Cost;
  callees?: Callee[];
}

export interface Code extends Omit<PackedCode, "instructions"> {
  instructions: Instruction[];
}

function costAt(column: number[], index: number): Cost | undefined {
  const samples = column[2 * index] ?? 0;
  const period = column[2 * index + 1] ?? 0;
  return samples || period ? [samples, period] : undefined;
}

function instructionAt(columns: PackedInstructions, index: number): Instruction {
  // Each is named, since spreading them would give the objects many shapes, which slows every loop over them.
  const { is_hot, link, timing, branch, starts, starts_id, copy, destination, data } = columns.distinct_notes[
    columns.notes[index] as number
  ] as Notes;
  return {
    address: columns.addresses[index] as string,
    text: columns.texts[index] as string,
    site: columns.sites[index] as number,
    jump: columns.jumps[index] || undefined,
    self: costAt(columns.self, index),
    total: costAt(columns.total, index),
    blamed: costAt(columns.blamed, index),
    charged: costAt(columns.charged, index),
    callees: columns.callees[index],
    is_hot,
    link,
    timing,
    branch,
    starts,
    starts_id,
    copy,
    destination,
    data,
  };
}

export function unpack(code: PackedCode): Code {
  return { ...code, instructions: code.instructions.addresses.map((_, index) => instructionAt(code.instructions, index)) };
}
