import type { Cost, SampledEvent } from "./answers";

export const NO_COST: Cost = [0, 0];

export const sum = (a: Cost = NO_COST, b: Cost = NO_COST): Cost => [a[0] + b[0], a[1] + b[1]];

/** From 0 to 1, by period as on the command line. */
export const share = (part: Cost, whole: Cost) => (whole[1] ? part[1] / whole[1] : 0);
export const percent = (part: Cost, whole: Cost) => `${(100 * share(part, whole)).toFixed(2)}%`;

// Making a number format is slow, and toLocaleString makes one for each call.
const grouped = new Intl.NumberFormat("en-US");
export const count = (n: number) => grouped.format(n);
export const counted = (n: number, noun: string, plural = `${noun}s`) => `${count(n)} ${n === 1 ? noun : plural}`;

const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
] as const;

/** Shows nanoseconds to three digits, or down to a resolution. */
export function duration(ns: number, resolution = ns / 100): string {
  const [size, unit] = TIME_UNITS.find(([size]) => Math.abs(ns) >= size) ?? [1, "ns"];
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, Math.abs(resolution))) - 1e-9));
  return ns === 0 ? "0" : `${(ns / size).toFixed(decimals)} ${unit}`;
}

const BYTE_UNITS = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
] as const;

function memory(n: number): string {
  const found = BYTE_UNITS.find(([size]) => Math.abs(n) >= size);
  return found ? `${(n / found[0]).toFixed(2)} ${found[1]}` : `${n} B`;
}

export function period(value: number, event?: SampledEvent): string {
  if (event?.is_bytes) return memory(Math.round(value));
  return event?.is_time ? duration(Math.round(value)) : count(Math.round(value));
}

export const amount = (cost: Cost, event?: SampledEvent) =>
  `${counted(cost[0], "sample")} · ${period(cost[1], event)}${event?.is_time || event?.is_bytes ? "" : " events"}`;

export const bytes = (n: number) => (n < 10240 ? `${n} B` : `${Math.round(n / 1024)} KiB`);
export const greatest = (costs: (Cost | undefined)[]) =>
  costs.reduce<Cost>((most, cost) => (cost && cost[1] > most[1] ? cost : most), NO_COST);

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const hex = (n: number) => `0x${n.toString(16)}`;

/** Joins the class names whose conditions hold. */
export const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");
