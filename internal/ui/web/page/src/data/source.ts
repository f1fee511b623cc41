import type { Answers } from "./answers";

/** A question's parameters. Those that are undefined are not sent. */
export type Params = Record<string, string | undefined>;

/** Where answers come from: a server, or the page itself. */
export interface DataSource {
  /** Whether it can answer under any filter. */
  readonly live: boolean;
  /** The signal says that the answer is no longer wanted, so that the server can stop working on it. */
  ask<Q extends keyof Answers>(question: Q, params: Params, signal?: AbortSignal): Promise<Answers[Q]>;
}

export function definedPairs(params: Params): [string, string][] {
  return Object.entries(params)
    .filter((pair): pair is [string, string] => pair[1] !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Names a question as `question.key` in offline.go does. */
export function keyOf(question: string, params: Params): string {
  return [question, ...definedPairs(params).map((pair) => pair.join("="))].join("\n");
}

const REMEMBERED = 40;

interface Remembered {
  answer: Promise<unknown>;
  work: AbortController;
  /** How many still want the answer. */
  askers: number;
  arrived: boolean;
}

/** Keeps the last answers, so that Back is instant. Those who ask one question share it. */
export function remembering(source: DataSource): DataSource {
  const known = new Map<string, Remembered>();
  const forget = (key: string, entry: Remembered) => known.get(key) === entry && known.delete(key);
  function begin(key: string, question: keyof Answers, params: Params) {
    const work = new AbortController();
    const entry: Remembered = { answer: source.ask(question, params, work.signal), work, askers: 0, arrived: false };
    entry.answer.then(
      () => {
        entry.arrived = true;
      },
      () => forget(key, entry),
    );
    return entry;
  }
  return {
    live: source.live,
    ask<Q extends keyof Answers>(question: Q, params: Params, signal?: AbortSignal) {
      const key = keyOf(question, params);
      const entry = known.get(key) ?? begin(key, question, params);
      known.delete(key);
      known.set(key, entry);
      for (const oldest of [...known.keys()].slice(0, -REMEMBERED)) known.delete(oldest);
      entry.askers++;
      signal?.addEventListener("abort", () => {
        if (--entry.askers > 0 || entry.arrived) return;
        forget(key, entry);
        entry.work.abort();
      });
      return entry.answer as Promise<Answers[Q]>;
    },
  };
}

export const server: DataSource = {
  live: true,
  async ask(question, params, signal) {
    const response = await fetch(`ask/${question}?${new URLSearchParams(definedPairs(params))}`, { signal }).catch(() => {
      throw new Error("hotlens no longer answers; run `hotlens web` again, and open the URL that it prints");
    });
    if (!response.ok) throw new Error((await response.text()).trim());
    return response.json();
  },
};
