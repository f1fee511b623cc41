import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Answers, Cost, Recording, SampledEvent } from "./answers";
import { carried, embedded } from "./embedded";
import { percent, period } from "./format";
import { filterOf, useRoute } from "./route";
import { keyOf, type Params, remembering, server } from "./source";

export const source = remembering(carried ? embedded(carried) : server);

export interface Asked<T> {
  /** While loading, this is the answer to the question asked before. */
  answer?: T;
  error?: Error;
  loading: boolean;
  /** The parameters that the answer is for. */
  params: Params;
}

/** Asks a question whenever its parameters change. */
export function useAnswer<Q extends keyof Answers>(question: Q, params: Params): Asked<Answers[Q]> {
  const key = keyOf(question, params);
  const [last, setLast] = useState<{ key?: string; params: Params; answer?: Answers[Q]; error?: Error }>({ params });
  // An effect would ask only after the page is drawn. This way, the server works meanwhile.
  const interest = useMemo(() => {
    const interest = new AbortController();
    source.ask(question, params, interest.signal).then(
      (answer) => interest.signal.aborted || setLast({ key, params, answer }),
      (error) => interest.signal.aborted || setLast({ key, params, error }),
    );
    return interest;
  }, [key]);
  useLayoutEffect(() => () => interest.abort(), [interest]);
  const loading = last.key !== key;
  return { answer: last.answer, error: loading ? undefined : last.error, loading, params: last.params };
}

/** Asks under the filter that the address holds. */
export function useFiltered<Q extends keyof Answers>(question: Q, params: Params = {}): Asked<Answers[Q]> {
  return useAnswer(question, { ...filterOf(useRoute()), ...params });
}

export const RecordingContext = createContext<Recording>({
  name: "",
  events: [],
  event: "",
  inlined: true,
  mine: false,
  collapsed: false,
  has_code: true,
});

export function useEvent(): SampledEvent | undefined {
  const recording = useContext(RecordingContext);
  const name = useRoute().event ?? recording.event;
  return recording.events.find((event) => event.name === name);
}

/** Whether an event's costs show in its own unit at first. A share of all waiting, or of a heap, says little. */
export const startsInUnits = (event?: SampledEvent) => !!(event?.is_wait || event?.is_imported);

/** Writes a cost as the address asks: as a share of a whole, or in the event's own unit. */
export function useFigures() {
  const event = useEvent();
  const { costs } = useRoute();
  const inUnits = costs ? costs === "units" : startsInUnits(event);
  return { inUnits, figure: (cost: Cost, whole: Cost) => (inUnits ? period(cost[1], event) : percent(cost, whole)) };
}

/** The address's `event` for code that waits. */
export function useWaitingEvent(): string | undefined {
  const WAITING = "offcpu-time";
  return useContext(RecordingContext).event === WAITING ? undefined : WAITING;
}
