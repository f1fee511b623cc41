package export

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// Pprof writes a gzipped profile.proto, with two sample types for each event: the
// number of samples and their period.
func Pprof(w io.Writer, samples *explorer.Labelled, inlined bool) error {
	b := &pprofBuilder{
		Labelled: samples, inlined: inlined, chains: samples.NewChainReader(), out: &pprof.Profile{DurationNanos: signed(samples.End - samples.Start)},
		locations: make([]*pprof.Location, len(samples.Locations)), mappings: map[*module.Module]*pprof.Mapping{}, functions: map[functionIn]*pprof.Function{},
	}
	for _, id := range samples.Chosen {
		event := samples.Events[id]
		period := &pprof.ValueType{Type: event.Name, Unit: "count"}
		if event.IsTime {
			period.Unit = "nanoseconds"
		}
		b.out.SampleType = append(b.out.SampleType, &pprof.ValueType{Type: event.Name + "_samples", Unit: "count"}, period)
		if b.out.PeriodType == nil {
			b.out.PeriodType, b.out.Period, b.out.DefaultSampleType = period, signed(event.Total.Period/max(1, event.Total.Samples)), event.Name
		}
	}
	for i := range samples.Buckets {
		b.addSamples(&samples.Buckets[i])
	}
	b.orderMappings()
	packed := gzip.NewWriter(w)
	if err := b.out.WriteUncompressed(packed); err != nil {
		return err
	}
	return packed.Close()
}

func signed(value uint64) int64 { return int64(min(value, math.MaxInt64)) }

type pprofBuilder struct {
	*explorer.Labelled
	inlined   bool
	chains    *query.ChainReader
	out       *pprof.Profile
	locations []*pprof.Location // by location
	mappings  map[*module.Module]*pprof.Mapping
	functions map[functionIn]*pprof.Function
}

// functionIn exists because pprof keeps the file with the function, and not with the line.
type functionIn struct {
	frame *query.Frame
	file  string
}

func (b *pprofBuilder) addSamples(bucket *query.Bucket) {
	label, column := b.Labels[bucket.Group], 2*slices.Index(b.Chosen, bucket.Event)
	texts := map[string][]string{}
	for name, text := range map[string]string{"thread": label.Thread.Name, "type": label.Type, "field": label.Field} {
		if text != "" {
			texts[name] = []string{validText(text)}
		}
	}
	numbers := map[string][]int64{"pid": {int64(label.Thread.PID)}, "tid": {int64(label.Thread.TID)}}
	var stack []*pprof.Location
	for _, weighted := range bucket.Stacks {
		stack = stack[:0]
		for id := weighted.Stack; id != profile.NoStack; id = b.Stacks[id].Parent {
			stack = append(stack, b.location(b.Leaf(id)))
		}
		values := make([]int64, len(b.out.SampleType))
		values[column], values[column+1] = signed(weighted.Cost.Samples), signed(weighted.Cost.Period)
		b.out.Sample = append(b.out.Sample, &pprof.Sample{Location: slices.Clone(stack), Value: values, Label: texts, NumLabel: numbers})
	}
}

// validText mends what a strict protobuf reader would refuse, such as a thread's name cut within a character.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// location has the address that objdump shows, so equal builds merge whatever address they ran at.
func (b *pprofBuilder) location(id profile.LocationID) *pprof.Location {
	if known := b.locations[id]; known != nil {
		return known
	}
	place := b.Places()[id]
	location := &pprof.Location{ID: uint64(len(b.out.Location) + 1), Address: uint64(place.Address)}
	b.locations[id], b.out.Location = location, append(b.out.Location, location)
	if place.Module.Kind != module.Marker && place.Module.Kind != module.Unknown {
		location.Mapping = b.mapping(place, b.Locations[id])
	}
	chain := b.chains.At(place)
	if !b.inlined {
		chain = chain[:min(1, len(chain))]
	}
	var outer query.Link
	if len(chain) > 0 {
		outer, chain = chain[len(chain)-1], chain[:len(chain)-1]
	}
	for _, link := range chain {
		location.Line = append(location.Line, b.line(link.Function, link))
	}
	for _, symbol := range slices.Backward(b.Frames(false).At(id)) {
		if symbol.Kind != query.Unnamed { // pprof has its own name for those, and may find a better one
			location.Line = append(location.Line, b.line(symbol, outer))
		}
	}
	if m := location.Mapping; m != nil {
		m.HasFunctions = m.HasFunctions || len(location.Line) > 0
		if outer.File != "" {
			m.HasFilenames, m.HasLineNumbers, m.HasInlineFrames = true, true, b.inlined
		}
	}
	return location
}

func (b *pprofBuilder) line(frame *query.Frame, at query.Link) pprof.Line {
	key := functionIn{frame, at.File}
	if b.functions[key] == nil {
		function := &pprof.Function{ID: uint64(len(b.out.Function) + 1), Name: validText(frame.Name()), SystemName: validText(frame.Linked), Filename: validText(at.File)}
		if at.Function != nil {
			function.StartLine = int64(at.Function.DeclaredAt)
		}
		b.functions[key], b.out.Function = function, append(b.out.Function, function)
	}
	return pprof.Line{Function: b.functions[key], Line: int64(at.Line)}
}

// mapping returns a module's mapping, widened to hold a place.
func (b *pprofBuilder) mapping(place query.Place, location profile.Location) *pprof.Mapping {
	const pageMask = 0xfff
	start, m := uint64(place.Address)&^pageMask, b.mappings[place.Module]
	if m == nil {
		m = &pprof.Mapping{Start: math.MaxUint64, File: validText(place.Module.Path), BuildID: place.Module.HexBuildID()}
		b.mappings[place.Module] = m
	}
	if start < m.Start {
		if m.Start = start; place.Module.Kind == module.Binary {
			m.Offset = uint64(location.Instruction()) &^ pageMask
		}
	}
	m.Limit = max(m.Limit, start+pageMask+1, uint64(place.Address))
	return m
}

// orderMappings puts the program first, where pprof looks for it.
func (b *pprofBuilder) orderMappings() {
	rank := func(m *module.Module) int {
		switch {
		case m.Kind != module.Binary:
			return 2
		case strings.Contains(m.Name, ".so"):
			return 1
		}
		return 0
	}
	modules := b.UsedModules()
	slices.SortStableFunc(modules, func(x, y *module.Module) int { return cmp.Compare(rank(x), rank(y)) })
	for _, m := range modules {
		if mapping := b.mappings[m]; mapping != nil {
			mapping.ID, b.out.Mapping = uint64(len(b.out.Mapping)+1), append(b.out.Mapping, mapping)
		}
	}
}
