package listing

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/query"
)

// Reader builds the functions of a listing. Each goroutine needs its own.
type Reader struct {
	listing *Listing
	chains  *query.ChainReader
	texts   texts
	decoder disasm.Arch

	names                 map[string]string // demangled
	lastLinked, lastShown string

	// Reused from one function to the next.
	decoded, sorted []disasm.Inst
	finders         []*flow.Finder
	instructions    []Instruction
	onlyHost        host // of a function that is not an inlined one
}

// NewReader returns a reader of the listing's functions.
func (l *Listing) NewReader() *Reader {
	return &Reader{listing: l, chains: l.view.NewChainReader(), names: map[string]string{}}
}

// functionBuilder holds the work on one function.
type functionBuilder struct {
	*Reader
	*Function
	target *target
	module *module.Module
	copyOf []*Copy // by instruction, for an inlined function
	// Runs of instructions in ascending order of address: a cold part can lie before its function.
	runs []run
	// own is code that has no other name than ownName. Most addresses in a listing are jumps within it.
	own     addr.Range
	ownName string
}

type run struct {
	addr.Range
	first, end int
	finder     *flow.Finder // of those instructions
}

// Function builds the i-th function. Its instructions are valid until the reader's next call.
func (r *Reader) Function(i int) *Function {
	t := r.listing.targets[i]
	b := &functionBuilder{Reader: r, target: t, module: t.frame.Module, Function: &Function{
		Frame: t.frame, Address: t.frame.Address, Self: t.self, Children: t.children, OmittedCopies: t.omittedCopies,
	}}
	if t.copies != nil {
		b.Address = t.ranges[0].Start
	}
	// A listing of all functions has the finding of the trust report instead.
	if folding := t.frame.DescribeFolding(); folding != "" && (r.listing.options.Symbol != "" || len(r.listing.targets) == 1) {
		b.Warnings = append(b.Warnings, folding)
	}
	b.decode()
	b.describe()
	b.placeLabels()
	if t.copies != nil {
		b.placeCopies()
	}
	if r.listing.options.Source {
		b.placeLines()
	}
	if r.listing.HasTypes {
		b.placeData()
	}
	b.chargeSelf()
	b.chargeVisits()
	b.followFlow()
	b.addUpData()
	b.placeTimings()
	b.chooseFocus()
	if r.listing.options.Hot {
		b.keepHot()
	}
	return b.Function
}

// followFlow adds all that takes a control-flow graph: blame, loops, and which blocks are hot.
func (b *functionBuilder) followFlow() {
	var hosts []*host
	var loops [][]*Loop
	wantsLoops := b.wantsLoops()
	for _, frame := range b.target.hosts() {
		if h := b.readHost(frame, wantsLoops); h != nil {
			b.blame(h, b.listing.landings[frame])
			placed := make([]*Loop, len(h.Loops))
			if wantsLoops {
				b.placeLoops(h, placed)
			}
			hosts, loops = append(hosts, h), append(loops, placed)
		}
	}
	b.chargeLoops()
	b.placeRates()
	for i, h := range hosts {
		b.describeLoops(h, loops[i])
		b.placeBranches(h, loops[i])
		if wantsLoops {
			b.markHot(h, loops[i])
		}
	}
}

func (b *functionBuilder) wantsLoops() bool {
	options := &b.listing.options
	if !options.Brief || options.Symbol != "" || options.Hot {
		return true
	}
	for column, event := range b.listing.Events {
		if query.Percent(b.Self.At(column).Period, event.Total.Period) >= HotPercent {
			return true
		}
	}
	return false
}

func (b *functionBuilder) decode() {
	executed := make([]addr.ELF, 0, len(b.target.visits))
	for address := range b.target.landed {
		executed = append(executed, address)
	}
	slices.Sort(executed)
	if decoder := b.module.Arch(); b.decoder == nil || b.decoder.Spec() != decoder.Spec() {
		b.decoder = decoder.Remembering()
	}
	b.decoded = b.decoded[:0]
	for _, r := range b.target.ranges {
		first := len(b.decoded)
		if b.decoded = b.module.DecodeWith(b.decoder, b.decoded, r, executed); len(b.decoded) > first {
			b.addRun(first)
		}
	}
	slices.SortFunc(b.runs, func(x, y run) int { return cmp.Compare(x.Start, y.Start) })
	b.instructions = zeroed(b.instructions, len(b.decoded))
	b.Instructions = b.instructions
}

// addRun takes the instructions that were decoded last.
func (b *functionBuilder) addRun(first int) {
	if len(b.runs) == len(b.finders) {
		b.finders = append(b.finders, new(flow.Finder))
	}
	insts, finder := b.decoded[first:], b.finders[len(b.runs)]
	finder.Index(insts)
	b.runs = append(b.runs, run{addr.Range{Start: insts[0].Addr, End: insts[len(insts)-1].End()}, first, len(b.decoded), finder})
}

// indexOf returns the instruction that holds an address, or -1.
func (b *functionBuilder) indexOf(a addr.ELF) int {
	at := sort.Search(len(b.runs), func(i int) bool { return b.runs[i].End > a })
	if at == len(b.runs) || !b.runs[at].Contains(a) {
		return -1
	}
	i, isStart := b.runs[at].finder.Find(a)
	if !isStart {
		i--
	}
	return b.runs[at].first + i
}

func (b *functionBuilder) notes(i int) *Notes {
	if b.Instructions[i].Notes == nil {
		b.Instructions[i].Notes = &Notes{}
	}
	return b.Instructions[i].Notes
}

// describe gives each instruction its bytes, its text and where it leads.
func (b *functionBuilder) describe() {
	b.texts.turnTo(b.module.Arch(), b.listing.options.Syntax, b.appendName)
	for _, r := range b.runs {
		b.nameRun(r.Range)
		code := slices.Clone(b.module.Code(r.Start, int(r.End-r.Start))) // the result outlives the mapped file
		for i := r.first; i < r.end; i++ {
			inst, out := &b.decoded[i], &b.Instructions[i]
			out.Address, out.Bytes = inst.Addr, code[inst.Addr-r.Start:inst.End()-r.Start]
			if inst.Flow == disasm.FlowCall || inst.Flow == disasm.FlowJump || inst.Flow == disasm.FlowBranch {
				out.Text = b.texts.print(out.Bytes, inst.Addr)
				b.resolveFlow(i)
			} else {
				out.Text = b.texts.of(out.Bytes, inst.Addr)
			}
		}
	}
}

func (b *functionBuilder) resolveFlow(i int) {
	inst := &b.decoded[i]
	if !inst.Indirect && inst.Flow != disasm.FlowCall {
		to := b.indexOf(inst.Target)
		if to >= 0 {
			b.Instructions[to].IsJumpTarget = true
		}
		// An inlined function's jumps also lead into the code around it.
		if to >= 0 || b.target.copies != nil && b.functionAt(inst.Target) == b.functionAt(inst.Addr) {
			b.Instructions[i].Jump = inst.Target
			return
		}
	}
	if target, ok := b.module.TargetOf(b.decoded, i); ok {
		notes := b.notes(i)
		notes.Target = b.convert(&target)
		notes.Target.IsIndirect = inst.Indirect
	}
}

func (b *functionBuilder) functionAt(a addr.ELF) object.SymbolID {
	return query.Place{Module: b.module, Symbol: b.module.Symbols().Lookup(a)}.Function()
}

func (b *functionBuilder) convert(t *module.Target) *Target {
	if t == nil {
		return nil
	}
	return &Target{Module: t.Module, Address: t.Address, Name: b.display(t.Symbol), Through: b.convert(t.Through)}
}

func (r *Reader) display(linked string) string {
	if linked == r.lastLinked { // as for a jump within the function, and for a call's target after its text
		return r.lastShown
	}
	name, known := r.names[linked]
	if !known {
		name = r.listing.view.Display(linked)
		r.names[linked] = name
	}
	r.lastLinked, r.lastShown = linked, name
	return name
}

// nameRun sets own to a run, if that is all of one symbol and has no label.
func (b *functionBuilder) nameRun(r addr.Range) {
	table := b.module.Symbols()
	if first, end := table.Within(r); end == first+1 && table.Symbols[first].Range == r {
		b.own, b.ownName = r, b.display(table.Symbols[first].Name)
	}
}

func (b *functionBuilder) appendName(dst []byte, a addr.ELF) []byte {
	name, start := b.ownName, b.own.Start
	if !b.own.Contains(a) {
		linked, from, ok := b.module.NameAt(a)
		if !ok {
			return dst
		}
		name, start = b.display(linked), from
	}
	if dst = append(dst, name...); a != start {
		dst = strconv.AppendUint(append(dst, "+0x"...), uint64(a-start), 16)
	}
	return dst
}

func (b *functionBuilder) placeLabels() {
	table := b.module.Symbols()
	for _, r := range b.runs {
		for id, end := table.Within(r.Range); id < end; id++ {
			if symbol := &table.Symbols[id]; symbol.Kind != object.Function {
				b.notes(b.indexOf(symbol.Start)).Starts = b.listing.view.SymbolFrame(b.module, id)
			}
		}
	}
}

func (b *functionBuilder) chooseFocus() {
	if at := b.indexOf(b.target.focus); b.target.focus != 0 && at >= 0 {
		b.Focus = at
		return
	}
	var most Costs
	for i := range b.Instructions {
		if in := &b.Instructions[i]; in.Children != nil || in.Blamed != nil {
			if heat := in.Heat(); heat.compare(most) < 0 {
				b.Focus, most = i, heat
			}
		}
	}
}
