// Package listing puts cost on the instructions and source lines of functions.
package listing

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe what to list.
type Options struct {
	// Symbol names a function, a label or an inlined function. If it is empty,
	// every function with samples of its own is listed.
	Symbol string
	// Copy, if positive, keeps one call site of an inlined function, counted from 1.
	Copy int
	// MostCopies, if positive, lists only so many of an inlined function's copies: the costliest.
	MostCopies int
	Grouped    bool    // show the whole group of the chosen event
	Limit      float64 // functions below this percentage are left out
	Source     bool    // read inline chains and source files
	Top        int     // if positive, the most functions
	Types      bool    // say what data each instruction accesses
	Syntax     disasm.Syntax
	// Hot keeps only the blocks and loops that hold the cost, and with no Symbol only such functions.
	Hot bool
	// Brief analyses only hot loops. With no Symbol, it lists loops only in functions that are hot too.
	Brief bool
	// CPUModel names the timing model. If it is empty, the recording's CPU chooses one.
	CPUModel  string
	Latencies Latencies
	// Branches, if set, is the branch records of the same samples.
	Branches *branches.Summary
}

// Listing is a set of functions, the hottest first. Each is decoded only when it
// is asked for, so that a long listing need not fit in memory.
type Listing struct {
	Summary

	view     *query.View
	events   []profile.EventID // the columns
	options  Options
	targets  []*target
	data     map[instructionKey]dataCharge
	landings map[*query.Frame][]landing // by machine function
	model    *timing.Model              // or nil
	rates    rateCosts
}

// Summary is what is known of a listing without decoding any function.
type Summary struct {
	Functions []*query.Frame
	Events    []profile.Event // the columns; each Total is the base of global percentages
	GroupName string
	HasStacks bool
	HasTypes  bool
	// MovesData tells that data cost is charged to the instruction before each imprecise sample.
	MovesData bool
	// MovesCode tells that some samples are imprecise, so that blamed cost differs from own cost.
	MovesCode bool
	Model     Model
	Warnings  []string
}

// Costs holds a cost for each event of a listing. It is nil where all are zero.
type Costs []profile.Cost

// At returns the cost of a column.
func (c Costs) At(column int) profile.Cost {
	if c == nil {
		return profile.Cost{}
	}
	return c[column]
}

func (c *Costs) add(other Costs) {
	if *c == nil {
		*c = slices.Clone(other)
		return
	}
	for i := range other {
		(*c)[i].Add(other[i])
	}
}

// compare puts the greater cost first.
func (c Costs) compare(other Costs) int {
	for i := range max(len(c), len(other)) {
		if a, b := c.At(i), other.At(i); a != b {
			return cmp.Or(cmp.Compare(b.Period, a.Period), cmp.Compare(b.Samples, a.Samples))
		}
	}
	return 0
}

// Function is a machine function, or all copies of an inlined one.
type Function struct {
	Frame          *query.Frame // of kind query.Source for an inlined function
	Address        addr.ELF
	Self, Children Costs
	// Blamed is the cost that its instructions are blamed for. It differs from Self only for an inlined function.
	Blamed Costs
	// DataWhole is what the cost of its accesses is a share of: Blamed, and what its calls were charged from their callees.
	DataWhole    Costs
	Instructions []Instruction
	SkippedAtEnd int     // instructions that Options.Hot left out after the last
	Loops        []*Loop // each before those inside it
	Lines        []*Line // by file and number
	Copies       []*Copy // of an inlined function, by host and line
	// OmittedCopies counts those that Options.MostCopies left out. Self and Children still include their cost.
	OmittedCopies int
	// Focus is the index of the instruction to open at: the label that was asked for, or else the hottest.
	Focus int
	// WhyNoLines is set if source was asked for, and there are no Lines.
	WhyNoLines string
	Warnings   []string
}

// Instruction is one line of disassembly.
type Instruction struct {
	Address        addr.ELF
	Bytes          []byte
	Text           string
	Self, Children Costs
	// Blamed is Self after skid correction: an imprecise sample counts for the instruction that ran before it.
	Blamed Costs
	Loop   *Loop // the innermost that holds it, or nil
	// Frames is the inline chain, innermost first. Neighbours with equal chains share the slice.
	Frames []Frame
	// Jump is where a branch within the function goes, or 0.
	Jump         addr.ELF
	IsJumpTarget bool
	IsHot        bool // it lies in a hot block, or in a small hot loop
	*Notes            // nil if there are none
}

// Notes are the properties that few instructions have.
type Notes struct {
	Branch  *branches.Instruction // if branch records show that it ran
	Starts  *query.Frame          // the label or cold part that starts here
	Copy    *Copy                 // the copy of an inlined function that starts or resumes here
	Target  *Target
	Callees []Callee // the costliest first
	Data    *Data    // on every access, if types were asked for
	Link    *Link    // if it lies on the chain of its loop
	Timing  *Timing  // if latencies were asked for, and the model knows it
	Skipped int      // instructions that Options.Hot left out before it
}

// Link is an instruction's part in the chain that one iteration of a loop hands to the next.
type Link struct{ Cycles int }

// HotLink returns the instruction's part in the chain of a hot loop, or nil.
func (i *Instruction) HotLink() *Link {
	if i.Notes == nil || i.Link == nil || !i.Loop.IsHot {
		return nil
	}
	return i.Link
}

// StartsHotLoop returns the hot loop whose header the instruction is, or nil.
func (i *Instruction) StartsHotLoop() *Loop {
	if i.Loop == nil || i.Loop.Address != i.Address || !i.Loop.IsHot {
		return nil
	}
	return i.Loop
}

// Frame is one source function of an inline chain.
type Frame struct {
	Function *query.Frame
	Line     *Line
}

// Line is a source line, with the cost of its code within the function listed.
type Line struct {
	File   string // empty if unknown
	Number int    // 0 for code that the compiler gave to no line
	// Self is the cost of its own instructions, Inlined that of code inlined at
	// it, and Children all of that with the cost of its calls.
	Self, Inlined, Children Costs
	// Blamed and BlamedInlined are Self and Inlined after skid correction.
	Blamed, BlamedInlined Costs
	Source                *module.Source // nil if the file was not found
}

// Text returns the line's source, if it is at hand.
func (l *Line) Text() (string, bool) {
	if l.Source == nil || l.Number < 1 || l.Number > len(l.Source.Lines) {
		return "", false
	}
	return l.Source.Lines[l.Number-1], true
}

// Copy is one call site of an inlined function.
type Copy struct {
	Number         int // from 1
	Host           *query.Frame
	File           string
	Line           int
	Self, Children Costs
}

// Target is where a call, or a jump out of the function, leads.
type Target struct {
	Module  *module.Module // nil if no binary at hand defines it
	Address addr.ELF       // 0 if unknown
	Name    string         // empty in code with no symbol
	// IsIndirect says that the instruction reads the address from memory, so its own text does not name it.
	IsIndirect bool
	Through    *Target // where a PLT stub leads in turn
}

// Callee is a function that recorded stacks show a call to have reached.
type Callee struct {
	Frame *query.Frame
	Cost  Costs
}

// New chooses the functions and adds up their cost.
func New(v *query.View, options Options) (*Listing, error) {
	return list(v, options, chooseTargets)
}

// NamesOnlyCode reports whether a listing of some events can do without the symbols of code that is not at hand.
// With a limit, it must know which of those functions it would have left out anyway.
func (o *Options) NamesOnlyCode(events []profile.Event) bool {
	return o.Symbol == "" && o.Limit == 0 && !o.Hot && !slices.ContainsFunc(events, func(e profile.Event) bool { return e.HasStacks })
}

// chooser returns the targets to list, with their samples gathered.
type chooser func(options *Options, g *gatherer) ([]*target, error)

func list(v *query.View, options Options, choose chooser) (*Listing, error) {
	if err := checkArchitecture(v.Subject); err != nil {
		return nil, err
	}
	if options.Hot && options.Symbol == "" {
		options.Limit = max(options.Limit, HotPercent)
	}
	events := v.MainGroup()
	if !options.Grouped {
		events = events[:1]
	}
	first := v.Events[events[0]]
	summary := Summary{GroupName: first.GroupName, HasStacks: first.HasStacks, Warnings: v.WarnOfOtherEvents(events, v.SampledEvents())}
	l := &Listing{Summary: summary, view: v, events: events, options: options}
	// A call's cost includes that of callees which the filter does not show.
	selection := v.AnyLanding().Select(events, nil)
	for _, id := range events {
		event := v.Events[id]
		event.Total = selection.Totals[id]
		l.Events = append(l.Events, event)
	}
	var err error
	g := &gatherer{View: v, events: events, selection: selection, omitted: omissions{}}
	if options.NamesOnlyCode(v.Events) && !v.IsRewritten() {
		g.places = v.PlacesOfCode()
	} else {
		g.places = v.Places()
	}
	if l.targets, err = choose(&options, g); err != nil {
		return nil, err
	}
	l.targets = slices.DeleteFunc(l.targets, func(t *target) bool { return len(t.ranges) == 0 || !g.reaches(t.self, options.Limit) })
	slices.SortFunc(l.targets, func(a, b *target) int {
		return cmp.Or(a.self.compare(b.self), a.children.compare(b.children), query.CompareFrames(a.frame, b.frame))
	})
	if err := l.dropUndecodable(g.omitted); err != nil {
		return nil, err
	}
	if options.Top > 0 {
		l.targets = l.targets[:min(len(l.targets), options.Top)]
	}
	for _, t := range l.targets {
		l.Functions = append(l.Functions, t.frame)
		t.keepCostliestCopies(options.MostCopies)
	}
	parallel.Do(l.readVariables, func() { err = l.chooseModel() }, func() { l.gatherLandings(g) }, func() {
		if options.Types {
			l.chargeData(selection)
		}
	})
	if err != nil {
		return nil, err
	}
	return l, v.Err()
}

// readVariables reads the names that nearly every function's text needs. All readers would otherwise wait for the first to do that.
func (l *Listing) readVariables() {
	if len(l.targets) > 0 {
		l.targets[0].frame.Module.Variables()
	}
}

// checkArchitecture refuses a recording that could not be annotated even with all its binaries at hand.
func checkArchitecture(s *query.Subject) error {
	var refusal error
	for _, m := range s.UsedModules() {
		if m.Arch() != nil || m.Machine() == elf.EM_NONE {
			return nil
		}
		if refusal == nil {
			refusal = m.CheckCode(0)
		}
	}
	return refusal
}

// Len returns the number of functions.
func (s *Summary) Len() int { return len(s.Functions) }

// Modules returns the modules that the functions lie in.
func (l *Listing) Modules() []*module.Module {
	var modules []*module.Module
	for _, t := range l.targets {
		if !slices.Contains(modules, t.frame.Module) {
			modules = append(modules, t.frame.Module)
		}
	}
	return modules
}

// WhyEmpty explains a listing that has no function, though no limit was given.
func (l *Listing) WhyEmpty() string {
	if l.view.IsEmpty() {
		return l.view.WhyEmpty()
	}
	return "no sample lies in a function that has a name; `hotlens info` says what is missing"
}
