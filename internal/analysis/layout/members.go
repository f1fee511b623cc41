package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
)

// Site is the instructions of one source line, in one function, that touch a member.
type Site struct {
	Function *query.Frame // the machine function
	Source   *query.Frame // the innermost source function
	File     string       // empty if unknown
	Line     int
	Usage
	Instructions []Instruction // the costliest first
}

// Instruction is one access of a site.
type Instruction struct {
	Address addr.ELF
	Access  *datatype.Access
	Usage
}

// mostMembers bounds how many nested members without cost are listed: types that
// hold each other twice over can have millions.
const mostMembers = 2000

func (b *builder) layOut(key typeKey) *Type {
	t := &Type{Module: key.module, Member: Member{Member: datatype.Member{TypeName: key.typ.Name, Type: key.typ, Size: key.typ.Size}}}
	for queue, count := []*Member{&t.Member}, 0; len(queue) > 0 && count < mostMembers; queue = queue[1:] {
		queue[0].expand()
		queue, count = append(queue, queue[0].Members...), count+len(queue[0].Members)
	}
	chains := b.NewChainReader()
	for _, c := range b.byType[key] {
		member := &t.Member
		member.add(&c.Usage)
		for _, step := range c.Access.Path {
			member.expand()
			if step.In != element(member.Type) {
				break
			}
			member = member.Members[step.Index]
			member.add(&c.Usage)
		}
		member.addSite(c, chains.At(placeOf(c.Touch)))
	}
	t.Walk(func(member *Member, _ int) bool {
		member.sortSites()
		return true
	})
	t.Advice = b.advise(t, b.byType[key])
	return t
}

// element looks through arrays.
func element(t *datatype.Type) *datatype.Type {
	for t != nil && t.Kind == datatype.KindArray {
		t = t.Elem
	}
	return t
}

func (m *Member) expand() {
	inner := element(m.Type)
	if m.Members != nil || inner == nil || !inner.HasMembers() {
		return
	}
	prefix := m.Field
	for array := m.Type; array != inner && m.Path != nil; array = array.Elem {
		prefix += "[]"
	}
	end := int64(0)
	m.Members = make([]*Member, len(inner.Members))
	for i, declared := range inner.Members {
		child := &Member{Member: declared, Path: append(slices.Clip(m.Path), datatype.Step{In: inner, Index: i}), Field: prefix}
		if declared.Role != datatype.RoleBase && declared.Name != "" {
			child.Field = strings.TrimPrefix(prefix+"."+declared.Name, ".")
		}
		// A variant's fields leave room for the enum's tag, which is no hole.
		if inner.Kind == datatype.KindStruct && m.Role != datatype.RoleVariant {
			child.Hole = max(0, declared.Offset-end)
		}
		end = max(end, declared.Offset+declared.Size)
		child.Offset += m.Offset
		m.Members[i] = child
	}
	if len(inner.Members) > 0 && m.Role != datatype.RoleVariant && m.Role != datatype.RoleBase {
		m.Padding = max(0, inner.Size-end)
	}
}

// Walk visits the member and then, as long as visit returns true, those within it.
func (m *Member) Walk(visit func(member *Member, depth int) bool) { m.walk(visit, 0) }

func (m *Member) walk(visit func(*Member, int) bool, depth int) {
	if visit(m, depth) {
		for _, child := range m.Members {
			child.walk(visit, depth+1)
		}
	}
}

func (m *Member) addSite(c *charge, chain []query.Link) {
	link := query.Link{Function: c.function}
	if len(chain) > 0 {
		link = chain[0]
	}
	// Charges come in order of address, so a function's sites are the last ones.
	var site *Site
	for i := len(m.Sites) - 1; i >= 0 && m.Sites[i].Function == c.function && site == nil; i-- {
		if known := m.Sites[i]; known.Source == link.Function && known.File == link.File && known.Line == link.Line {
			site = known
		}
	}
	if site == nil {
		site = &Site{Function: c.function, Source: link.Function, File: strings.Clone(link.File), Line: link.Line}
		m.Sites = append(m.Sites, site)
	}
	site.add(&c.Usage)
	if last := len(site.Instructions) - 1; last < 0 || site.Instructions[last].Address != c.Address {
		site.Instructions = append(site.Instructions, Instruction{Address: c.Address, Access: c.Access})
	}
	site.Instructions[len(site.Instructions)-1].add(&c.Usage)
}

func (m *Member) sortSites() {
	for _, site := range m.Sites {
		slices.SortStableFunc(site.Instructions, func(a, b Instruction) int { return compareCosts(a.Cost, b.Cost) })
	}
	slices.SortStableFunc(m.Sites, func(a, b *Site) int {
		return cmp.Or(compareCosts(a.Cost, b.Cost), query.CompareFrames(a.Function, b.Function))
	})
}

// Unused returns the bytes in holes and padding among the member's own members.
func (m *Member) Unused() int64 {
	unused := m.Padding
	for _, child := range m.Members {
		unused += child.Hole
	}
	return unused
}
