package dwarf

import (
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Frame is one source function at an address. An address in inlined code has several.
type Frame struct {
	Name, LinkageName string
	File              string // full and clean; "" if unknown
	Line, Column      int    // in this function: of the address, or of the call inlined there
	Function          Ref    // the abstract function, which all copies in a unit share
}

// QualifiedName returns the function's name with its namespaces and classes.
func (f Frame) QualifiedName() string { return f.Function.Entry().QualifiedName() }

// Declaration returns the source position of an entry, or "" and 0.
func (e Entry) Declaration() (file string, line int) {
	if v := e.Inherited(AttrDeclFile); v.Valid() {
		file = v.unit.lineTable().path(v.number)
	}
	return file, int(e.Inherited(AttrDeclLine).number)
}

// Frames appends the inline chain of an address to dst: innermost first, the
// concrete function last. Code with lines but no function, such as assembly,
// has one frame without a name. Only the first hit on an inlined copy allocates.
func (d *Data) Frames(dst []Frame, pc addr.ELF) []Frame {
	d.loadFrameSections()
	u := d.UnitAt(pc)
	if u == nil {
		return dst
	}
	var frame Frame
	lines := u.lineTable()
	r, hasRow := lines.rowAt(pc)
	if hasRow {
		frame.File, frame.Line, frame.Column = lines.path(uint64(r.file)), int(r.line), int(r.column)
	}
	tree := u.Full().functionAt(pc).inlines()
	if tree == nil {
		if hasRow {
			dst = append(dst, frame)
		}
		return dst
	}
	for i := max(0, tree.spans.find(pc)); i >= 0; i = int(tree.nodes[i].parent) {
		node := &tree.nodes[i]
		call := node.details(tree.unit)
		frame.Name, frame.LinkageName, frame.Function = call.Name, call.LinkageName, call.Function
		dst = append(dst, frame)
		frame.File, frame.Line, frame.Column = call.File, call.Line, call.Column
	}
	return dst
}

func (d *Data) loadFrameSections() {
	d.frameSections.Do(func() {
		d.main.prefetch(secInfo, secStr, secLine, secRnglists, secRanges, secAbbrev, secAranges, secLineStr, secStrOffsets, secAddr)
	})
}

// FunctionAt returns the concrete function that holds an address, or the zero Entry.
func (d *Data) FunctionAt(pc addr.ELF) Entry {
	if u := d.UnitAt(pc); u != nil {
		if f := u.Full().functionAt(pc); f != nil {
			return f.ref.Entry()
		}
	}
	return Entry{}
}

type functionIndex struct {
	functions []function
	spans     spans
}

type function struct {
	ref  Ref
	tree atomic.Pointer[inlineTree]
}

// functionAt looks inside functions and types only when it must: gcc defines lambdas
// and the methods of local classes there.
func (u *Unit) functionAt(pc addr.ELF) *function {
	if f := u.outerFunctions.Get(func() functionIndex { return u.indexFunctions(false) }).find(pc); f != nil {
		return f
	}
	return u.allFunctions.Get(func() functionIndex { return u.indexFunctions(true) }).find(pc)
}

func (index functionIndex) find(pc addr.ELF) *function {
	if i := index.spans.find(pc); i >= 0 {
		return &index.functions[i]
	}
	return nil
}

func (u *Unit) indexFunctions(nested bool) (index functionIndex) {
	var claims []span
	w := u.Root().Walk()
	for w.Next() {
		tag := w.Entry.abbrev.tag
		if tag == TagSubprogram && w.Entry.mayHaveCode() {
			before := len(claims)
			claims = appendSpans(claims, w.Entry, len(index.functions))
			if len(claims) > before {
				index.functions = append(index.functions, function{ref: w.Entry.Ref})
			}
		}
		if !nested && tag != TagNamespace {
			w.SkipChildren()
		}
	}
	index.spans = flatten(claims, lastWins)
	return index
}

// inlineTree holds a function, as node 0, and the calls inlined into it, parents first.
type inlineTree struct {
	unit  *Unit
	nodes []inlineNode
	spans spans // the innermost node of each address
}

type inlineNode struct {
	offset uint64
	parent int32
	depth  int32
	call   atomic.Pointer[Frame] // its names, and the position of the call to it
}

// maxInlineDepth bounds the length of an inline chain.
const maxInlineDepth = 1024

// inlines returns nil for a nil function. Workers that race build equal trees.
func (f *function) inlines() *inlineTree {
	if f == nil {
		return nil
	}
	if tree := f.tree.Load(); tree != nil {
		return tree
	}
	tree := &inlineTree{unit: f.ref.unit, nodes: []inlineNode{{offset: f.ref.offset, parent: -1}}}
	var claims []span
	parent := int32(0)
	w := f.ref.Entry().Walk()
	for w.Next() {
		for int(tree.nodes[parent].depth) >= w.Depth {
			parent = tree.nodes[parent].parent
		}
		switch tag := w.Entry.abbrev.tag; {
		case tag == TagSubprogram || w.Depth > maxInlineDepth:
			w.SkipChildren()
		case tag == TagInlinedSubroutine:
			claims = appendSpans(claims, w.Entry, len(tree.nodes))
			tree.nodes = append(tree.nodes, inlineNode{offset: w.Entry.offset, parent: parent, depth: int32(w.Depth)})
			parent = int32(len(tree.nodes) - 1)
		}
	}
	tree.spans = flatten(claims, lastWins)
	f.tree.Store(tree)
	return tree
}

func (n *inlineNode) details(u *Unit) *Frame {
	call := n.call.Load()
	if call == nil {
		call = new(describeCall(u.entryAt(n.offset)))
		n.call.Store(call)
	}
	return call
}

// describeCall returns a function's names with the position of the call that inlined it.
func describeCall(e Entry) Frame {
	call := Frame{
		Name: e.Name(), LinkageName: e.LinkageName(), Function: e.abstract(),
		Line: int(e.Value(AttrCallLine).number), Column: int(e.Value(AttrCallColumn).number),
	}
	// An absent attribute reads as file 0, which from DWARF 5 on is the unit's own source.
	call.File = e.unit.lineTable().path(e.Value(AttrCallFile).number)
	return call
}

// abstract returns the end of the entry's chain of abstract origins.
func (e Entry) abstract() Ref {
	for range maxOrigins {
		origin := e.Value(AttrAbstractOrigin).Ref().Entry()
		if !origin.Valid() {
			break
		}
		e = origin
	}
	return e.Ref
}
