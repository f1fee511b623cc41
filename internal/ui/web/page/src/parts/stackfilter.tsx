// The filters that look at stacks. Each parameter of the address holds one pattern on each line.

import { useContext, useState } from "preact/hooks";
import { RecordingContext, source } from "../data/ask";
import { shortName } from "../data/names";
import { go, here, type Route, useRoute } from "../data/route";

interface Rule {
  name: string;
  verb: string;
  /** The flag that a pattern takes the place of. Without one, patterns add up. */
  replaces?: string;
  help: string;
}

const RULES: Rule[] = [
  { name: "keep", verb: "Focus", replaces: "--focus", help: "Keep only the samples that pass through it" },
  { name: "ignore", verb: "Ignore", help: "Drop the samples that pass through it" },
  { name: "hide", verb: "Hide", help: "Remove its frames, and give its self cost to its callers" },
  { name: "from", verb: "Show from", replaces: "--show-from", help: "Start every stack at it" },
];

/** Places in a tree, which a new filter can take away. */
const PLACES: Route = { path: undefined, caller: undefined, callee: undefined };
const SPECIAL = /[\\.+*?()|[\]{}^$]/g;

const exactly = (name: string) => `^${name.replace(SPECIAL, "\\$&")}$`;
const patternsOf = (route: Route, rule: Rule) => route[rule.name]?.split("\n") ?? [];
const setting = (rule: Rule, patterns: string[]): Route => ({ ...PLACES, [rule.name]: patterns.join("\n") || undefined });

/** Shows the name itself for a pattern that matches exactly that. */
function readable(pattern: string) {
  const name = pattern.slice(1, -1).replace(/\\(.)/g, "$1");
  return exactly(name) === pattern ? name : `/${pattern}/`;
}

function adding(route: Route, rule: Rule, pattern: string) {
  const kept = rule.replaces ? [] : patternsOf(route, rule).filter((other) => other !== pattern);
  return setting(rule, [...kept, pattern]);
}

export const isReplaced = (route: Route, flag: string) =>
  RULES.some((rule) => rule.replaces && route[rule.name] && flag.startsWith(`${rule.replaces} `));

/** The filters that take no pattern, each with the address that turns it on or off. */
function useSwitches() {
  const recording = useContext(RecordingContext);
  const route = useRoute();
  const switches = [
    {
      name: "mine",
      label: "My code only",
      usual: recording.mine,
      help: "Give the cost of libraries to the code that calls them",
    },
    { name: "collapse", label: "Collapse recursion", usual: recording.collapsed, help: "Show a function once in each stack" },
  ];
  return switches.map(({ name, label, usual, help }) => {
    const isOn = route[name] ? route[name] === "1" : usual;
    return { label, help, isOn, toggled: here({ ...PLACES, [name]: isOn === usual ? String(Number(!isOn)) : undefined }) };
  });
}

/** The filters on a function's menu. */
export function FilterLinks({ name }: { name: string }) {
  const route = useRoute();
  const switches = useSwitches();
  if (!source.live) return null;
  return (
    <>
      <hr />
      {RULES.map((rule) => (
        <a key={rule.name} href={here(adding(route, rule, exactly(name)))}>
          {rule.verb} <small>{rule.help}</small>
        </a>
      ))}
      <hr />
      {switches.map(({ label, help, isOn, toggled }) => (
        <a key={label} href={toggled}>
          {label} <small>{isOn ? "Turn this off" : help}</small>
        </a>
      ))}
    </>
  );
}

export function PatternChips() {
  const route = useRoute();
  const chips = RULES.flatMap((rule) =>
    patternsOf(route, rule).map((pattern, _, all) => {
      const others = all.filter((other) => other !== pattern);
      return (
        <a key={rule.name + pattern} class="chip" href={here(setting(rule, others))} title={`Remove this filter: ${pattern}`}>
          {rule.verb.toLowerCase()} {shortName(readable(pattern))} <b>×</b>
        </a>
      );
    }),
  );
  return <>{chips}</>;
}

export function PatternForm() {
  const route = useRoute();
  const [chosen, choose] = useState(0);
  const [text, setText] = useState("");
  const submit = () => {
    const rule = RULES[chosen];
    if (rule && text) go(adding(route, rule, text));
    setText("");
  };
  return (
    <span class="pattern">
      <select aria-label="Kind of filter" value={chosen} onChange={(event) => choose(event.currentTarget.selectedIndex)}>
        {RULES.map((rule, i) => (
          <option key={rule.name} value={i}>
            {rule.verb}
          </option>
        ))}
      </select>
      <input
        type="text"
        aria-label="Pattern of function names"
        placeholder="regular expression"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") submit();
        }}
      />
    </span>
  );
}

/** The switches that are on, as chips that remove them, or those that are off, as offers. */
export function SwitchChips({ on }: { on: boolean }) {
  const chips = useSwitches()
    .filter(({ isOn }) => isOn === on)
    .map(({ label, help, toggled }) => (
      <a key={label} class={on ? "chip" : "offer"} href={source.live ? toggled : undefined} title={help}>
        {!on && "+ "}
        {label} {on && source.live && <b>×</b>}
      </a>
    ));
  return <>{chips}</>;
}
