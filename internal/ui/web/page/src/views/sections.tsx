// The page has a section for each question, and a section has one or more views of its answer.

import type { ComponentType } from "preact";
import { useContext } from "preact/hooks";
import { CodeView } from "../code/view";
import { CompareView } from "../compare/view";
import type { Answers } from "../data/answers";
import { RecordingContext, source, useEvent } from "../data/ask";
import { canAnswer } from "../data/embedded";
import { useRoute, view, visit } from "../data/route";
import { ChartView } from "../flame/chart";
import { FlameView } from "../flame/view";
import { Group } from "../parts/group";
import { SharingView } from "../threads/sharing";
import { WaitsView } from "../threads/waits";
import { TypesView } from "../types/view";
import { BottomUp, Callers, TopDown } from "./calls";
import { HeatMapView } from "./heatmap";
import { Summary } from "./summary";

interface View {
  /** The address's `view`. */
  name?: string;
  title: string;
  Draw: ComponentType;
  /** Why this profile cannot give the view, which then has no link. */
  whyAbsent?: string | false;
}

export interface Section {
  title: string;
  question: string;
  views: View[];
}

export function useSections(): Section[] {
  const recording = useContext(RecordingContext);
  const { event } = useRoute();
  const unless = (question: keyof Answers) =>
    !canAnswer(question, { event }) && "It was not exported for this event; export again with `--event`.";
  const noTimes = !useEvent()?.has_times && "Its samples have no times.";
  const noCode = recording.has_code ? unless("types") : "It names functions, but their instructions are not at hand.";
  const noWaits = !recording.has_waits && "It has no waits; record with `--off-cpu`.";
  const noSharing = !recording.can_share && "That takes several threads, and samples with registers or data addresses.";
  const noChart = noTimes || (!source.live && "An exported page cannot choose a range of time; run `hotlens web`.");
  const noEarlier = !recording.before && "There is nothing to compare with; run `hotlens web --before FILE`.";
  return [
    { title: "Summary", question: "Why is it slow?", views: [{ title: "Summary", Draw: Summary }] },
    {
      title: "Calls",
      question: "Which calls lead to the cost?",
      views: [
        { name: "flame", title: "Flame graph", Draw: FlameView },
        { name: "top-down", title: "Top down", Draw: TopDown },
        { name: "bottom-up", title: "Bottom up", Draw: BottomUp },
        { name: "callers", title: "Callers", Draw: Callers, whyAbsent: unless("types") },
      ],
    },
    {
      title: "Code",
      question: "Which lines and instructions?",
      views: [{ name: "code", title: "Code", Draw: CodeView, whyAbsent: noCode }],
    },
    {
      title: "Data",
      question: "Which fields and cache lines?",
      views: [
        { name: "types", title: "Types", Draw: TypesView, whyAbsent: noCode },
        { name: "sharing", title: "Shared lines", Draw: SharingView, whyAbsent: noSharing || unless("sharing") },
      ],
    },
    {
      title: "Time",
      question: "What did each thread do, and wait for?",
      views: [
        { name: "waits", title: "Waits", Draw: WaitsView, whyAbsent: noWaits },
        { name: "chart", title: "Flame chart", Draw: ChartView, whyAbsent: noChart },
        { name: "heat", title: "Heat map", Draw: HeatMapView, whyAbsent: noTimes || unless("heat") },
      ],
    },
    {
      title: "Compare",
      question: "Did the change help?",
      views: [{ name: "compare", title: "Compare", Draw: CompareView, whyAbsent: noEarlier }],
    },
  ];
}

const offered = (section: Section) => section.views.filter((view) => !view.whyAbsent);
export const holds = (section: Section, name?: string) => section.views.some((view) => view.name === name);

/** Goes to a section's first view, or from one of its views to the next. */
export function enter(section: Section, from?: string) {
  const views = offered(section);
  const next = views[(views.findIndex(({ name }) => name === from) + 1) % views.length];
  if (next) visit(view(next.name));
}

export function Navigation({ sections }: { sections: Section[] }) {
  const current = useRoute().view;
  const siblings = sections.filter((section) => holds(section, current)).flatMap(offered);
  return (
    <nav>
      <Group class="sections" label="Sections">
        {sections.map((section, i) =>
          offered(section)
            .slice(0, 1)
            .map(({ name }) => (
              <a
                key={section.title}
                href={view(name)}
                title={`${section.question} ( ${i + 1} )`}
                aria-current={holds(section, current) && "page"}
              >
                {section.title}
              </a>
            )),
        )}
      </Group>
      {siblings.length > 1 && (
        <Group class="choice" label="Views">
          {siblings.map(({ name, title }) => (
            <a key={title} href={view(name)} aria-current={name === current}>
              {title}
            </a>
          ))}
        </Group>
      )}
    </nav>
  );
}
