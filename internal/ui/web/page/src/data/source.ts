import type { Answers } from "./answers";

/** A question's parameters. Those that are undefined are not sent. */
export type Params = Record<string, string | undefined>;

/** Where answers come from: a server, or the page itself. */
export interface DataSource {
  /** Whether it can answer under any filter. */
  readonly live: boolean;
  ask<Q extends keyof Answers>(question: Q, params: Params): Promise<Answers[Q]>;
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

/** Keeps the last answers, so that Back is instant. */
export function remembering(source: DataSource): DataSource {
  const known = new Map<string, Promise<unknown>>();
  return {
    live: source.live,
    ask<Q extends keyof Answers>(question: Q, params: Params) {
      const key = keyOf(question, params);
      const answer = (known.get(key) as Promise<Answers[Q]> | undefined) ?? source.ask(question, params);
      known.delete(key);
      known.set(key, answer);
      answer.catch(() => known.delete(key));
      for (const oldest of [...known.keys()].slice(0, -REMEMBERED)) known.delete(oldest);
      return answer;
    },
  };
}

export const server: DataSource = {
  live: true,
  async ask(question, params) {
    const response = await fetch(`ask/${question}?${new URLSearchParams(definedPairs(params))}`).catch(() => {
      throw new Error("hotlens no longer answers; run `hotlens web` again, and open the URL that it prints");
    });
    if (!response.ok) throw new Error((await response.text()).trim());
    return response.json();
  },
};
