package text

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

const skidNote = "The samples are imprecise, so data cost is charged to the instruction that ran before each (--skid)."

// DataLabel describes an access as perf does: struct node +0x8 (value).
func DataLabel(access *datatype.Access) string {
	label := query.ShortTypeName(query.TypeName(access))
	if access.Outcome == datatype.Typed {
		label += " " + query.FormatOffset(access.Offset)
	}
	if access.Field != "" {
		label += " (" + access.Field + ")"
	}
	return label
}

// TypeOptions choose the views of data types.
type TypeOptions struct {
	Style
	Unit                                 listing.Unit
	Layouts, TypeStats, InstructionStats bool
	// Verbose opens nested members that have no cost, lists every site and variant,
	// explains each access, and shortens no function's name.
	Verbose bool
}

// Types draws the statistics, then the layouts.
func Types(w io.Writer, result *layout.Result, options TypeOptions) error {
	t := typeWriter{TypeOptions: options, Result: result}
	if result.MovesData {
		t.printf("# %s\n\n", skidNote)
	}
	if options.TypeStats {
		t.writeTypeStats()
	}
	if options.InstructionStats {
		t.writeInstructionStats()
	}
	for i := 0; options.Layouts && i < len(result.Types); i++ {
		t.writeLayout(result.Types[i])
	}
	_, err := w.Write(t.out)
	return err
}

type typeWriter struct {
	TypeOptions
	*layout.Result
	out []byte

	whole     *layout.Type
	cacheLine int64 // the last one that was marked
}

func (t *typeWriter) printf(format string, args ...any) { t.out = fmt.Appendf(t.out, format, args...) }

func (t *typeWriter) costWidth() int {
	if t.Unit.Measure == listing.PeriodCount {
		return 14
	}
	return 8
}

func (t *typeWriter) appendCost(cost profile.Cost) {
	t.out = t.appendUnit(t.out, t.Unit, cost, t.Unit.Percent(cost, t.whole.Cost, t.Event.Total), t.costWidth())
}

func (t *typeWriter) writeLayout(whole *layout.Type) {
	t.whole, t.cacheLine = whole, 0
	t.printf("Annotate type: '%s' in %s (%d samples):\n%s\n",
		plain.String(query.ShortTypeName(whole.TypeName)), plain.String(whole.Module.Path), whole.Cost.Samples, strings.Repeat("=", 76))
	for _, title := range [...]string{measureName(t.Unit), "Reads", "Writes"} {
		t.out = appendRight(t.out, []byte(title), t.costWidth())
	}
	if t.HasMemoryData {
		t.printf(" %8s %-12s", "Latency", "Level")
	}
	t.printf(" %10s %10s  field\n", "offset", "size")
	t.writeMember(&whole.Member, 0)
	if len(whole.Members) > 0 {
		t.printf("%s  /* %d bytes, %d of them unused; %s of %d bytes */\n", t.blank(), whole.Size, whole.Unused(),
			counted(int((whole.Size+t.CacheLine-1)/t.CacheLine), "cache line", "cache lines"), t.CacheLine)
	}
	t.writeSites()
	t.writeAdvice()
	t.printf("\n")
}

// blank is the columns before the field, left empty.
func (t *typeWriter) blank() string {
	width := 3*t.costWidth() + 22
	if t.HasMemoryData {
		width += 22
	}
	return strings.Repeat(" ", width)
}

func (t *typeWriter) writeMember(m *layout.Member, depth int) {
	indent := strings.Repeat("    ", depth)
	if m.Hole > 0 {
		t.printf("%s  %s/* %d-byte hole */\n", t.blank(), indent, m.Hole)
	}
	if line := m.Offset / t.CacheLine; line > t.cacheLine {
		t.cacheLine = line
		t.printf("%s  %s", t.blank(), indent)
		t.out = append(t.paint(t.out, blue, fmt.Sprintf("/* --- cache line %d, from offset %#x --- */", line, line*t.CacheLine)), '\n')
	}
	t.appendCost(m.Cost)
	t.appendCost(m.Reads)
	t.appendCost(m.Writes)
	if t.HasMemoryData {
		t.appendMemory(&m.Usage)
	}
	t.printf(" %10s %#10x  %s%s", strings.TrimPrefix(query.FormatOffset(m.Offset), "+"), m.Size, indent, plain.String(Declaration(&m.Member)))
	if len(m.Members) == 0 || depth > 0 && m.Cost.IsZero() && !t.Verbose {
		t.printf(";\n")
		return
	}
	t.printf(" {\n")
	const mostColdVariants = 4
	cold := 0
	for _, child := range m.Members {
		if child.Role == datatype.RoleVariant && child.Cost.IsZero() && !t.Verbose {
			if cold++; cold > mostColdVariants {
				continue
			}
		}
		t.writeMember(child, depth+1)
	}
	if cold > mostColdVariants {
		t.printf("%s  %s    /* %s with no cost (-v lists them) */\n", t.blank(), indent, counted(cold-mostColdVariants, "more variant", "more variants"))
	}
	if m.Padding > 0 {
		t.printf("%s  %s    /* %d-byte padding */\n", t.blank(), indent, m.Padding)
	}
	t.printf("%s  %s};\n", t.blank(), indent)
}

// Declaration writes a member as its type and its name.
func Declaration(m *datatype.Member) string {
	text := query.ShortTypeName(m.TypeName)
	switch {
	case m.Role == datatype.RoleBase:
		return text + " (base)"
	case m.Role == datatype.RoleVariant:
		return m.Name + " (variant)"
	case m.Name != "":
		text += "  " + m.Name
	}
	if m.BitSize > 0 {
		text += fmt.Sprintf(":%d", m.BitSize)
	}
	return text
}

func (t *typeWriter) appendMemory(usage *layout.Usage) {
	latency, level := "", ""
	if mean, ok := usage.MeanLatency(); ok {
		latency = fmt.Sprintf("%.0f", mean)
	}
	if levels := usage.Levels(); len(levels) > 0 {
		level = fmt.Sprintf("%s %.0f%%", levels[0].Name, query.Percent(levels[0].Samples, usage.Cost.Samples))
	}
	t.printf(" %8s %-12s", latency, level)
}

// writeSites lists the code behind each hot field.
func (t *typeWriter) writeSites() {
	const hotFieldPercent, mostSites = 1, 3
	first := true
	t.whole.Walk(func(m *layout.Member, _ int) bool {
		if !t.Verbose && query.Percent(m.Cost.Period, t.whole.Cost.Period) < hotFieldPercent {
			return false
		}
		if len(m.Sites) > 0 && first {
			t.printf("\nTouched by:\n")
			first = false
		}
		for i, site := range m.Sites {
			if i == mostSites && !t.Verbose {
				t.printf("%*s  and %s (-v lists them)\n", t.costWidth(), "", counted(len(m.Sites)-i, "more line", "more lines"))
				break
			}
			t.writeSite(cmp.Or(m.Field, query.NoField), site)
		}
		return !m.Cost.IsZero()
	})
}

func (t *typeWriter) writeSite(field string, site *layout.Site) {
	name := func(frame *query.Frame) string {
		if t.Verbose {
			return frame.Name()
		}
		return symname.Shorten(frame.Name(), longestName)
	}
	where := name(site.Source)
	if site.File != "" {
		where += fmt.Sprintf(" at %s:%d", path.Base(site.File), site.Line)
	}
	if site.Source.Name() != site.Function.Name() {
		where += ", in " + name(site.Function)
	}
	verb := "used"
	if site.Writes.IsZero() {
		verb = "read"
	} else if site.Reads.IsZero() {
		verb = "written"
	}
	t.appendCost(site.Cost)
	t.printf("  %s: %s by %s\n", plain.String(field), verb, plain.String(where))
	for i := 0; t.Verbose && i < len(site.Instructions); i++ {
		t.printf("%*s      %x: %s\n", t.costWidth(), "", uint64(site.Instructions[i].Address), plain.String(site.Instructions[i].Access.Explanation()))
	}
}
