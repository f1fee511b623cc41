// The filters that look at stacks. Each parameter of the address holds one pattern on each line.

import { useContext, useState } from "preact/hooks";
import type { Frame } from "../data/answers";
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

/** Links that filter by one function. */
export function FilterLinks({ frame }: { frame: Frame }) {
  const route = useRoute();
  if (!source.live) return null;
  return (
    <>
      {RULES.map((rule) => (
        <a key={rule.name} href={here(adding(route, rule, exactly(frame.name)))} title={rule.help}>
          {rule.verb}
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

export function StackSwitches() {
  const recording = useContext(RecordingContext);
  const route = useRoute();
  const switches: [name: string, label: string, usual: boolean][] = [
    ["mine", "My code only", recording.mine],
    ["collapse", "Collapse recursion", recording.collapsed],
  ];
  return (
    <>
      {switches.map(([name, label, usual]) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={route[name] ? route[name] === "1" : usual}
            onChange={() => go({ ...PLACES, [name]: route[name] ? undefined : String(Number(!usual)) })}
          />
          {label}
        </label>
      ))}
    </>
  );
}
