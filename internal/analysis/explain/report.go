package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/query"
)

// verdict is what a kind has to say about some samples.
type verdict struct {
	kind     Kind
	title    string
	evidence string
	advice   remedy
	// command is Finding.Command. Without one, the finding leads to the listing of its first site.
	command []string
	// focus matches the functions that the time is in. If no one line holds it, the command lists all that do.
	focus string
	// culprits, if set, are the samples that show where the cause is: the others are only its effect.
	culprits hits
	field    *Field
	// caveat, if set, follows the advice in any language.
	caveat string
	// isAside leaves the samples for other kinds to claim as well.
	isAside bool
}

// remedy is advice in the terms of each language. Where one is empty, general stands in.
type remedy struct{ general, c, cpp, rust, golang string }

func (r remedy) in(language dwarf.Language) string {
	special := map[dwarf.Language]string{dwarf.LanguageC: r.c, dwarf.LanguageCPlusPlus: r.cpp, dwarf.LanguageRust: r.rust, dwarf.LanguageGo: r.golang}[language]
	if special == "" {
		return r.general
	}
	return special
}

// report makes a finding of some samples, and claims them. The caller has seen that they are material.
func (q *inquiry) report(claimed hits, v verdict) {
	if !v.isAside {
		// An earlier finding may have claimed them as the rest of its line.
		overlaps := slices.ContainsFunc(claimed, func(h *hit) bool { return h.claimed })
		if claimed = claimed.open(); overlaps && !q.isMaterial(claimed.cost()) {
			return
		}
		for _, h := range claimed {
			h.claimed = true
		}
	}
	cost := claimed.cost()
	finding := Finding{
		Kind: v.kind, Title: v.title, Cost: cost, Percent: query.Percent(cost.Period, q.total.Period),
		Evidence: v.evidence, Field: v.field,
	}
	culprits := v.culprits.within(claimed)
	if len(culprits) == 0 {
		culprits = claimed
	}
	finding.Sites = q.dearestSites(culprits, func(h *hit) *frame { return h.site })
	if len(finding.Sites) > 0 {
		finding.Callers = q.dearestSites(dearestLine(culprits), q.stacks.callerOf)
	}
	finding.Advice = strings.TrimSpace(v.advice.in(languageOf(culprits)) + " " + v.caveat)
	finding.Command = q.commandFor(&v, culprits, finding.Sites)
	q.findings = append(q.findings, finding)
}

// line identifies a site.
type line struct {
	function *function
	file     string
	number   int
}

func lineOf(f *frame) *line {
	if f == nil {
		return nil
	}
	return f.sourceLine
}

// byLine puts last the code that the compiler gave to no line, since it shows the user nothing.
func byLine(all hits, frameOf func(*hit) *frame) []group[*line] {
	var numbered, others []group[*line]
	for _, g := range groupBy(all, func(h *hit) *line { return lineOf(frameOf(h)) }) {
		if g.key.number == 0 && g.key.file != "" {
			others = append(others, g)
		} else {
			numbered = append(numbered, g)
		}
	}
	return append(numbered, others...)
}

// dearestLine returns the samples at the dearest site, or all if none has a site.
func dearestLine(all hits) hits {
	if lines := byLine(all, func(h *hit) *frame { return h.site }); len(lines) > 0 {
		return lines[0].hits
	}
	return all
}

// representative returns the samples at the dearest site if they can speak for the rest, and else all.
func representative(all hits) hits {
	if first := dearestLine(all); first.percentOf(all) >= majority {
		return first
	}
	return all
}

func (q *inquiry) dearestSites(all hits, frameOf func(*hit) *frame) (sites []Site) {
	const (
		mostSites = 3
		// A line with less than this part of the dearest one's cost is not worth the reader's attention.
		negligible = 8
	)
	for _, g := range byLine(all, frameOf) {
		if len(sites) == mostSites || len(sites) > 0 && (g.cost.Period*negligible < sites[0].Cost.Period || g.key.number == 0 && g.key.file != "") {
			break
		}
		at := groupBy(g.hits, func(h *hit) *location { return frameOf(h).location })[0].key
		site := Site{
			Function: g.key.function.Frame, File: strings.Clone(g.key.file), Line: g.key.number,
			Cost: g.cost, Percent: query.Percent(g.cost.Period, q.total.Period),
		}
		if c := q.codeAt(at.Place); c != nil && c.indexOf(at.Address) >= 0 {
			site.Spot = listing.Spot{Module: at.Module, Address: c.Insts[c.indexOf(at.Address)].Addr}
			site.Host = q.SymbolFrame(c.module, c.symbol)
		}
		if site.Line > 0 {
			if source := at.Module.Source(site.File, at.Address); source != nil && !source.Changed && site.Line <= len(source.Lines) {
				site.Text = strings.Join(strings.Fields(source.Lines[site.Line-1]), " ")
			}
		}
		sites = append(sites, site)
	}
	return sites
}

// languageOf returns the language of the dearest site, or else that of the code that ran.
func languageOf(all hits) dwarf.Language {
	h := dearestLine(all)[0]
	f := h.site
	if f == nil {
		f = &h.leaf.frames[0]
	}
	switch path.Ext(f.file) {
	case ".c":
		return dwarf.LanguageC
	case ".cc", ".cpp", ".cxx", ".hpp", ".hh":
		return dwarf.LanguageCPlusPlus
	case ".rs":
		return dwarf.LanguageRust
	case ".go":
		return dwarf.LanguageGo
	}
	if f.file != "" && f.Module.DWARF() != nil {
		if unit := f.Module.DWARF().UnitAt(f.location.Address); unit != nil && unit.Full().Language() != dwarf.LanguageOther {
			return unit.Full().Language()
		}
	}
	if h.library != nil && strings.HasPrefix(h.library.plain, "runtime.") {
		return dwarf.LanguageGo
	}
	return dwarf.LanguageOther
}

// longestName is the most of a function's name that a sentence can bear.
const longestName = 60

// ShortName returns a function's name without template arguments and the path of its Go package.
// If that is still long, it drops the outer namespaces.
func ShortName(f *query.Frame) string {
	const longest = 44
	// Go's linker escapes the dots in the last part of a package's path.
	name := strings.NewReplacer("__cxx11::", "", "[abi:cxx11]", "", "%2e", ".").Replace(withoutArguments(f.Name()))
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 && !strings.ContainsAny(name[:slash], "[(: ") {
		name = name[slash+1:]
	}
	for len(name) > longest && strings.Count(name, "::") > 1 {
		_, name, _ = strings.Cut(name, "::")
	}
	return name
}

// spentIn names the dearest of some functions with their shares of the samples, as in "malloc (60%) and free (35%)".
func spentIn(all hits, nameOf func(*hit) string) string {
	const mostNamed, leastShare = 3, 5
	groups, total := groupBy(all, nameOf), all.cost().Period
	if len(groups) == 1 && groups[0].cost.Period == total {
		return groups[0].key
	}
	var parts []string
	for i, g := range groups[:min(len(groups), mostNamed)] {
		if share := query.Percent(g.cost.Period, total); i == 0 || share >= leastShare {
			parts = append(parts, fmt.Sprintf("%s (%.0f%%)", g.key, share))
		}
	}
	return listed(parts)
}

// libraryName is for spentIn.
func libraryName(h *hit) string {
	switch {
	case h.library == nil:
		return ""
	case h.library.plain == "cfree": // glibc's old alias
		return "free"
	case strings.HasPrefix(h.library.plain, "mem"), strings.HasPrefix(h.library.plain, "str"):
		name, _, _ := strings.Cut(h.library.plain, "_") // without the variant, as in memmove_avx_unaligned
		return name
	}
	return h.library.shortName()
}

func listed(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

func counted(count int, thing string) string {
	if count == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", count, thing)
}

// isSpread reports whether some samples lie on many lines, none of which has most of them.
func isSpread(all hits) bool {
	const manyLines = 10
	placed := all.where(func(h *hit) bool { return h.site != nil })
	lines := byLine(placed, func(h *hit) *frame { return h.site })
	return len(lines) >= manyLines && lines[0].hits.percentOf(placed) < majority
}

// spread says that no one line holds a finding, if that is so. It starts with a space.
func spread(all hits) string {
	switch lines := byLine(all, func(h *hit) *frame { return h.site }); {
	case len(lines) == 0:
		return " No stack leads from it to a line of yours."
	case isSpread(all):
		return fmt.Sprintf(" It is spread over %d lines.", len(lines))
	}
	return ""
}

// majority is the percentage from which a part speaks for the whole.
const majority = 50
