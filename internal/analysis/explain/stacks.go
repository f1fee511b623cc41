package explain

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// function is a function of a stack, with what the tables know of it.
type function struct {
	*query.Frame
	number int    // its index in stackReader.numbered
	plain  string // see plainName
	short  string // see shortName
	kind   Kind   // whose library lists it, or empty
	// isRoot says that it runs the program's code of its own accord, so that its callers are not to blame for that code.
	isRoot bool
}

// shortName is ShortName for a function that many samples ask about.
func (f *function) shortName() string {
	if f.short == "" {
		f.short = ShortName(f.Frame)
	}
	return f.short
}

// frame is a function at a line.
type frame struct {
	*function
	file       string // can point into a mapped file
	line       int
	standing   standing
	location   *location
	sourceLine *line // equal for all frames of one line
}

// standing is how well a frame serves as the place to show the user.
type standing uint8

const (
	ofRuntime standing = iota // the kernel, or a language's own library
	ofProgram                 // any other code, which must do where a stack has none of the user's own
	ofUser
)

// location is a place in code, with its frames from the innermost out.
type location struct {
	query.Place
	frames []frame
}

// stackReader finds the user's own line in a stack, and what that line called.
// It reads debug information only as far out as that line.
type stackReader struct {
	q         *inquiry
	places    []query.Place
	locations []*location // by id, once read
	functions map[*query.Frame]*function
	numbered  []*function
	lines     map[line]*line
	ways      profile.StackTable // see wayOf
	chains    *query.ChainReader
	inRuntime []bool // by module
	isOwnFile func(query.Place, string) bool

	runtimes, replacements, starters names
}

func newStackReader(q *inquiry) *stackReader {
	runtimeFiles := namesOf("libc.so* libc-2* libm.so* libm-2* libpthread* libstdc++* libc++* libgcc_s* libunwind* libgomp* libomp* ld-* libstd-* libjemalloc* libtcmalloc* libmimalloc*")
	inRuntime := make([]bool, len(q.Modules.All()))
	for id, m := range q.Modules.All() {
		inRuntime[id] = m.InKernel || m.Kind == module.VDSO || m.Kind == module.Marker || runtimeFiles.has(m.Name)
	}
	return &stackReader{
		q: q, places: q.Places(), locations: make([]*location, len(q.Locations)), functions: map[*query.Frame]*function{},
		lines: map[line]*line{}, chains: q.NewChainReader(), inRuntime: inRuntime, isOwnFile: q.OwnFiles(),
		runtimes:     namesOf("std::* gnu_cxx::* core::* alloc::* hashbrown::* runtime.* internal/* syscall.* sync.* sync/atomic.* IO_* int_malloc int_free*"),
		replacements: allocatorEntries(),
		starters:     namesOf("start_main start_main_impl start_call_main std::rt::lang_start*"),
	}
}

// readAll fills in the samples' sites.
func (r *stackReader) readAll(all hits) {
	r.describeLeaves(all)
	const hitsBetweenChecks = 1 << 10
	for i, h := range all {
		if i%hitsBetweenChecks == 0 && r.q.Err() != nil {
			return
		}
		r.read(h, r.at(r.q.Leaf(h.stack)))
	}
}

// describeLeaves looks up the lines at which samples landed. That is most of the work, and can be done
// side by side. In the order of their addresses, neighbours share the tables that a lookup decodes.
func (r *stackReader) describeLeaves(all hits) {
	var leaves []profile.LocationID
	seen := make([]bool, len(r.places))
	for _, h := range all {
		if id := r.q.Leaf(h.stack); !seen[id] && r.wantsLines(r.places[id]) {
			seen[id], leaves = true, append(leaves, id)
		}
	}
	slices.SortFunc(leaves, func(a, b profile.LocationID) int {
		return cmp.Or(cmp.Compare(r.places[a].Module.ID, r.places[b].Module.ID), cmp.Compare(r.places[a].Address, r.places[b].Address))
	})
	const leavesAtATime = 32
	parts := slices.Collect(slices.Chunk(leaves, leavesAtATime))
	readers := make([]*query.ChainReader, parallel.Workers(len(parts)))
	for i := range readers {
		readers[i] = r.q.NewChainReader()
	}
	chains := make([][]query.Link, len(r.places))
	parallel.Each(len(parts), func(worker, part int) {
		for _, id := range parts[part] {
			if r.q.Err() == nil {
				chains[id] = slices.Clone(readers[worker].At(r.places[id]))
			}
		}
	})
	for _, id := range leaves {
		r.locations[id] = r.withChain(r.places[id], chains[id])
	}
}

// read takes the samples to have landed at leaf, which can differ from their stack's own by skid.
func (r *stackReader) read(h *hit, leaf *location) {
	h.leaf, h.hasWay = leaf, false
	for _, least := range [...]standing{ofUser, ofProgram} {
		h.site, h.siteStack, h.callee, h.library = nil, profile.NoStack, nil, nil
		for stack, f := range r.outward(h) {
			if f.isRoot && f.standing != ofUser {
				break
			}
			if f.standing >= least {
				h.site, h.siteStack = f, stack
				break
			}
			h.callee = f.function
			if f.kind != "" && !h.outranks(f.kind) {
				h.library = f.function
			}
		}
		if h.site != nil {
			break
		}
	}
	r.nameCallee(h)
}

// outranks reports whether the library function that the samples are in decides their kind, though one of another kind lies further out.
func (h *hit) outranks(outer Kind) bool {
	// A copy that touches a page first only happens to be the one that faults. And the call that goes
	// on unwinding has the debug information of whatever was cleaned up just before it.
	return h.isIn(PageFaults) && outer == Copying || h.isIn(Exceptions) && outer != Exceptions
}

// nameCallee asks the call instruction for the name of a callee that has none. Without glibc's
// debug file, memcpy and its kin are nameless, and free has jumped on to a nameless function.
func (r *stackReader) nameCallee(h *hit) {
	if h.site == nil || h.library != nil || !h.leaf.Module.IsOfSystem() || h.leaf.Module.InKernel {
		return
	}
	var inner *frame
	for _, f := range r.outward(h) {
		isNameless := inner != nil && (inner.Kind == query.Unnamed || module.IsMadeUp(inner.Linked, inner.Address))
		if isNameless && f.Module != inner.Module {
			if called := r.q.calledAt(f.location); called != nil && called.kind != "" {
				h.library = called
			} else if called != nil && f == h.site {
				h.callee = called
			}
			return
		}
		if inner = f; f == h.site {
			return
		}
	}
}

// outward yields the frames of the samples from the innermost out, each with the stack that ends in its location.
func (r *stackReader) outward(h *hit) iter.Seq2[profile.StackID, *frame] {
	return func(yield func(profile.StackID, *frame) bool) {
		for stack := h.stack; stack != profile.NoStack; stack = r.q.Stacks[stack].Parent {
			at := h.leaf
			if stack != h.stack {
				at = r.at(r.q.Leaf(stack))
			}
			for i := range at.frames {
				if !yield(stack, &at.frames[i]) {
					return
				}
			}
		}
	}
}

// callerOf returns the frame of the same standing that led to the function of the samples' site, or nil.
func (r *stackReader) callerOf(h *hit) *frame {
	passed := false
	for _, f := range r.outward(h) {
		if f.isRoot && f.standing != ofUser {
			break
		}
		if passed && f.standing >= h.site.standing && f.function != h.site.function {
			return f
		}
		passed = passed || f == h.site
	}
	return nil
}

func (r *stackReader) at(id profile.LocationID) *location {
	if r.locations[id] == nil {
		r.locations[id] = r.describe(r.places[id])
	}
	return r.locations[id]
}

// wantsLines spares the debug information of the kernel and the C library, which is large and holds no line of the user's.
func (r *stackReader) wantsLines(p query.Place) bool {
	return p.Found && (r.q.Filter.MineDir != "" || !r.isRuntime(p.Module))
}

func (r *stackReader) isRuntime(m *module.Module) bool { return r.inRuntime[m.ID] }

func (r *stackReader) describe(p query.Place) *location { return r.describeAs(p, p) }

// describeAs gives a place the frames of another in the same function.
func (r *stackReader) describeAs(p, like query.Place) *location {
	var chain []query.Link
	if r.wantsLines(p) {
		chain = r.chains.At(like)
	}
	return r.withChain(p, chain)
}

func (r *stackReader) withChain(p query.Place, chain []query.Link) *location {
	if len(chain) == 0 {
		chain = []query.Link{{Function: r.q.Grouped(r.q.AppendSymbols(nil, p)[0])}}
	}
	at := &location{Place: p, frames: make([]frame, len(chain))}
	for i, link := range chain {
		f := &at.frames[i]
		*f = frame{function: r.function(link.Function), file: link.File, line: link.Line, location: at}
		key := line{f.function, f.file, f.line}
		if f.sourceLine = r.lines[key]; f.sourceLine == nil {
			f.sourceLine = new(key)
			r.lines[key] = f.sourceLine
		}
		f.standing = r.standingOf(f)
	}
	return at
}

func (r *stackReader) standingOf(f *frame) standing {
	hide := r.q.Filter.Hide
	switch {
	case hide != nil && hide.MatchString(f.Name()), r.replacements.has(f.plain):
		return ofRuntime
	case r.isOwnFile(f.location.Place, f.file):
		return ofUser
	case f.kind != "" || r.isRuntime(f.Module) || r.runtimes.has(f.plain) || strings.HasSuffix(f.Linked, "@plt"):
		return ofRuntime
	}
	return ofProgram
}

func (r *stackReader) function(f *query.Frame) *function {
	known := r.functions[f]
	if known == nil {
		known = &function{Frame: f, number: len(r.numbered), plain: plainName(f.Linked)}
		known.isRoot = r.starters.has(known.plain) || runsDestructors(f)
		if f.Module.InKernel {
			known.plain = "kernel:" + known.plain // it has its own memcpy, mutex_lock and so on
		}
		if i := slices.IndexFunc(r.q.kinds, func(k kind) bool { return k.library.has(known.plain) }); i >= 0 {
			known.kind = r.q.kinds[i].name
		}
		r.functions[f], r.numbered = known, append(r.numbered, known)
	}
	return known
}
