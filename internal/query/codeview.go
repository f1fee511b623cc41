package query

import (
	"context"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/recent"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// codeView is a compiled CodeFilter: the part of a view that does not depend on the samples.
type codeView struct {
	subject *Subject // with the stacks that the stack filter leaves

	// Each of these is nil if it would be all true.
	shown   []bool // by location of subject: --dsos and --symbols name it
	passed  []bool // by recorded stack: the stack filter keeps it
	landed  []bool // by recorded stack: it passed, and now ends in a shown location
	counted []bool // by recorded stack: it is within the base of percentages

	wanted     []*wantedName
	warnings   []string
	remembered recent.Cache[any, any]
}

func newCodeView(ctx context.Context, recorded *Subject, f CodeFilter) (*codeView, error) {
	c := &codeView{subject: recorded}
	if f.OnlyNamed {
		c.counted = recorded.namedStacks()
	}
	var rewritten []profile.StackID // by recorded stack
	switch {
	case f.IsZero():
	case f.StackFilter == StackFilter{Focus: f.Focus, Ignore: f.Ignore}: // no frame is removed
		rules := newStackRules(&f)
		c.passed = recorded.stacksKept(ctx, rules)
		c.warnings = rules.unmatched()
	default:
		rules := newStackRules(&f)
		var err error
		if c.subject, rewritten, err = recorded.rewrite(ctx, rules); err != nil {
			return nil, err
		}
		c.warnings = rules.unmatched()
		// Most such filters drop no sample, and passes over the samples are far faster with none to test.
		if slices.Contains(c.subject.Samples.Stack, profile.NoStack) {
			c.passed = make([]bool, len(rewritten))
			for id, stack := range rewritten {
				c.passed[id] = stack != profile.NoStack
			}
		}
	}
	c.landed = c.passed
	if len(f.DSOs) == 0 && len(f.Symbols) == 0 {
		return c, nil
	}
	c.chooseModules(&f)
	if len(f.Symbols) > 0 {
		c.chooseSymbols(ctx, &f)
	}
	c.landed = make([]bool, len(recorded.Stacks))
	for id := range c.landed {
		stack := profile.StackID(id)
		if rewritten != nil {
			stack = rewritten[id]
		}
		c.landed[id] = stack != profile.NoStack && (c.passed == nil || c.passed[id]) && c.shown[c.subject.Leaf(stack)]
	}
	return c, nil
}

// stacksKept says of each stack whether the rules keep its samples.
func (s *Subject) stacksKept(ctx context.Context, rules *stackRules) []bool {
	entries, places := s.entriesFor(ctx, rules), s.Places()
	if ctx.Err() != nil {
		return nil // which the cache drops
	}
	ofLocation := make([]marks, len(s.Locations))
	for location := range profile.LocationID(len(ofLocation)) {
		for _, frameMarks := range rules.judge(places[location], entries.At(location)) {
			ofLocation[location] |= frameMarks
		}
	}
	ofStack, kept := make([]marks, len(s.Stacks)), make([]bool, len(s.Stacks))
	for id := 1; id < len(kept); id++ {
		stack := s.Stacks[id]
		ofStack[id] = ofStack[stack.Parent] | ofLocation[stack.Location]
		kept[id] = rules.keepsSample(ofStack[id])
	}
	return kept
}

// namedStacks says of each stack whether it ends in a symbol.
func (s *Subject) namedStacks() []bool {
	named, places := make([]bool, len(s.Stacks)), s.Places()
	for id := 1; id < len(named); id++ {
		named[id] = places[s.Stacks[id].Location].Symbol != object.NoSymbol
	}
	return named
}

// chooseModules opens no binary.
func (c *codeView) chooseModules(f *CodeFilter) {
	s := c.subject
	c.shown = make([]bool, len(s.Locations))
	for _, locations := range s.byModule() {
		named := f.namesModule(s.ModuleOf(locations[0]))
		for _, location := range locations {
			c.shown[location] = named
		}
	}
	var known []string
	for _, m := range s.recorded.UsedModules() {
		known = append(known, m.Name, m.Path)
	}
	c.warnings = append(c.warnings, unmatched("--dsos", f.DSOs, known)...)
}

// chooseSymbols keeps a location if any of its frames is named: a function brings its
// labels and what is inlined in it, and an inlined function brings its part of each host.
func (c *codeView) chooseSymbols(ctx context.Context, f *CodeFilter) {
	f.wanted = newWantedNames(f.Symbols)
	c.wanted = f.wanted
	candidates := slices.Clone(c.shown)
	frames := c.keepNamed(ctx, f, candidates)
	isWidened := false
	for _, name := range f.wanted {
		if !name.settle(frames) {
			c.warnings = append(c.warnings, matchesNothing("--symbols", name.text, namesOf(frames)))
		} else if name.acceptsShort {
			isWidened = true
		}
	}
	if isWidened {
		c.keepNamed(ctx, f, candidates)
	}
}

// keepNamed shows those of some locations that the filter names, and returns the frames of them all.
func (c *codeView) keepNamed(ctx context.Context, f *CodeFilter, candidates []bool) []*Frame {
	var metByWorker []map[*Frame]bool
	Collect(ctx, c.subject, func() func([]struct{}, profile.LocationID) []struct{} {
		reader, met := c.subject.NewEntryReader(Detail{Inlined: !f.NoInline}), map[*Frame]bool{}
		metByWorker = append(metByWorker, met)
		return func(none []struct{}, location profile.LocationID) []struct{} {
			if candidates[location] {
				entries := reader.At(location)
				c.shown[location] = f.namesAny(entries)
				for _, e := range entries {
					met[e.Frame], met[e.Function] = true, true
				}
			}
			return none
		}
	})
	var frames []*Frame
	for _, met := range metByWorker {
		frames = slices.AppendSeq(frames, maps.Keys(met))
	}
	return frames
}

func namesOf(frames []*Frame) []string {
	var names []string
	for _, frame := range frames {
		if frame.Kind != Unnamed {
			names = append(names, frame.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *CodeFilter) namesModule(m *module.Module) bool {
	return allows(f.DSOs, m.Name) || slices.Contains(f.DSOs, m.Path)
}

// names accepts a frame by its symbol, or by the source function that the symbol was compiled from.
func (f *CodeFilter) names(e *Entry) bool {
	isEither := func(name *wantedName) bool { return name.means(e.Frame) || name.means(e.Function) }
	return f.namesModule(e.Frame.Module) && (len(f.Symbols) == 0 || slices.ContainsFunc(f.wanted, isEither))
}

func (f *CodeFilter) namesAny(entries []Entry) bool {
	for i := range entries {
		if f.names(&entries[i]) {
			return true
		}
	}
	return false
}
