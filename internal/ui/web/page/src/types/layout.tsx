import type { Layout, Member } from "../data/answers";
import { useEvent } from "../data/ask";
import { amount, baseName, counted, hex, percent } from "../data/format";
import { shortName, splitName } from "../data/names";
import { amend, useRoute, view, visit } from "../data/route";
import { Bar, Panel } from "../parts/controls";
import { List } from "../parts/list";
import { Name } from "../parts/name";
import { Notice } from "../parts/states";
import { CacheLines, isWithin, leavesOf, ownName } from "./lines";

/** The name comes first, since a long type would push it out of sight. */
function MemberName({ member: { declaration, type } }: { member: Member }) {
  const [, name] = declaration.split("  ");
  return (
    <>
      <Name text={name ?? declaration} title={type} />
      {name && (
        <span class="muted cut" title={type}>
          {" "}
          {shortName(type)}
        </span>
      )}
    </>
  );
}

export function TypeLayout({ layout }: { layout: Layout }) {
  const { size, cache_line: lineSize, cost } = layout;
  // C++'s library types derive from many empty classes, which would bury the members.
  const members = layout.members.filter((member) => member.size > 0 || member.depth === 0 || member.declaration.includes("["));
  const event = useEvent();
  const path = useRoute().member ?? "";
  const selected = members.find((member) => member.path === path) ?? (members[0] as Member);
  const sites = members
    .filter((member) => isWithin(member, selected.path))
    .flatMap((member) => member.sites.map((site) => ({ ...site, member })))
    .sort((a, b) => b.cost[1] - a.cost[1]);
  const codeOf = (site: (typeof sites)[number]) => view("code", { fn: site.function.id, at: site.address, type: layout.id });
  const flame = view("flame", { type: layout.id, data: layout.id, member: selected.path || undefined });
  const drawn = { lineSize, total: cost, selected: selected.path };
  const chosenSite = Number(useRoute().site ?? 0);
  const open = (site = sites[chosenSite]) => site && visit(codeOf(site));
  return (
    <div class="layout">
      <Panel
        title={<code title={layout.name}>{shortName(layout.name)}</code>}
        name="drawing"
        tools={
          <span class="muted" title={amount(cost, event)}>
            <b>{percent(cost, layout.base)}</b> · {counted(size, "byte")} on {counted(Math.ceil(size / lineSize), "cache line")}
            {layout.unused > 0 && `, ${layout.unused} unused`} · {layout.dso}
          </span>
        }
      >
        <div class="scrolling">
          <CacheLines leaves={leavesOf(members)} size={size} {...drawn} />
          {layout.advice.map((advice) => (
            <p key={advice} class="finding advice">
              <strong>Advice.</strong> {advice}{" "}
              <span class="muted">Measure it: it assumes that objects start on a cache line.</span>
            </p>
          ))}
          {layout.reordered.length > 0 && <CacheLines leaves={layout.reordered} size={0} {...drawn} />}
        </div>
      </Panel>
      <Panel title="Members" name="members" tools={<span class="muted">as shares of the type</span>}>
        <div class="row heading">
          <span class="bar">Cost</span>
          <span class="bar">Writes</span>
          <span class="figure">Offset</span>
          <span class="figure">Size</span>
        </div>
        <List
          label="Members"
          rows={members}
          selected={members.indexOf(selected)}
          onSelect={(member) => amend({ member: member.path || undefined, site: undefined })}
          keys={{ Enter: open, a: open, f: () => visit(flame) }}
        >
          {(member) => (
            <>
              <Bar cost={member.cost} base={cost} />
              <Bar cost={member.writes} base={cost} quiet />
              <span class="figure">{hex(member.offset)}</span>
              <span class="figure">{member.size}</span>
              <span class="indent" style={{ "--depth": member.depth }} />
              <span class="frame">
                <MemberName member={member} />
                {member.hole > 0 && <span class="tag">{member.hole} B hole before</span>}
                {member.padding > 0 && <span class="tag">{member.padding} padding</span>}
              </span>
            </>
          )}
        </List>
      </Panel>
      <Panel
        title={`Who touches ${ownName(selected) || "it"}`}
        name="touches"
        tools={[
          <span key="space" class="spacer" />,
          sites.length > 0 && (
            <a key="flame" href={flame}>
              Flame graph
            </a>
          ),
        ]}
      >
        {sites.length === 0 ? (
          <Notice title="No sampled instruction does" />
        ) : (
          <List
            label="Instructions that touch the member"
            rows={sites}
            selected={chosenSite}
            onSelect={(site) => amend({ site: String(sites.indexOf(site)) })}
            keys={{ Enter: open, a: open }}
            subjectOf={(site) => site.function}
          >
            {(site) => (
              <>
                <Bar cost={site.cost} base={cost} />
                <span class="frame">
                  <Name text={site.function.name} href={codeOf(site)} title={`${site.address} in ${site.function.name}`} />
                  <span class="muted cut" title={`${site.member.name} in ${site.source}`}>
                    {site.writes ? "writes" : "reads"} {site.member !== selected && ownName(site.member)}
                    {site.source !== site.function.name && ` in ${splitName(shortName(site.source))[1]}`}
                  </span>
                  {site.is_guess && <span class="tag">a guess</span>}
                </span>
                <span class="dso">{site.file ? `${baseName(site.file)}:${site.line}` : site.address}</span>
              </>
            )}
          </List>
        )}
      </Panel>
    </div>
  );
}
