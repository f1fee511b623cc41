package query

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/recent"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// lazyAddresses is shared by all subjects that have the same rows.
type lazyAddresses struct {
	find  func(context.Context) ([]profile.DataAddress, error)
	found recent.Cache[struct{}, []profile.DataAddress]
}

// FindAddressesWith tells a new subject how to get the data address of each sample, should a question need them.
func (s *Subject) FindAddressesWith(find func(context.Context) ([]profile.DataAddress, error)) {
	s.addresses.find = find
}

// DataAddresses returns the memory that each sample used, by row.
func (v *View) DataAddresses() ([]profile.DataAddress, error) {
	lazy := v.recorded.addresses
	return lazy.found.Get(v.ctx, struct{}{}, func() ([]profile.DataAddress, error) {
		if lazy.find == nil {
			return make([]profile.DataAddress, v.Samples.Len()), nil
		}
		return lazy.find(v.ctx)
	})
}

// CanHaveAddresses reports whether an event was recorded so that its samples give data addresses.
func (s *Subject) CanHaveAddresses() bool {
	return slices.ContainsFunc(s.Events, func(e profile.Event) bool { return e.HasMemory || e.Stacks == profile.StackCopies && e.Precision == 0 })
}

// CanShare reports whether there are several threads, and data addresses to show what they share.
func (s *Subject) CanShare() bool {
	return s.CanHaveAddresses() && slices.ContainsFunc(s.Threads, func(t profile.Thread) bool { return t.TID != s.Threads[0].TID })
}

// NoAddressesRemedy says how to record so that samples have data addresses.
const NoAddressesRemedy = "record with `hotlens record`, whose DWARF stacks hold the registers, and with no :p on the event; or with `perf mem record` or `perf c2c record`"

// Variable is a global or static variable, and a place in it.
type Variable struct {
	Name   string
	Module *module.Module
	Start  addr.ELF
	Offset int64
}

// VariableAt returns the variable that holds an address. It reads only symbols.
func (s *Subject) VariableAt(data *profile.DataAddress) (Variable, bool) {
	if data.Region == nil || data.Region.Kind != profile.ImageRegion {
		return Variable{}, false
	}
	m, address := s.Modules.At(data.Region.Module), addr.ELF(data.Address-data.Region.Base)
	table := m.Variables()
	id := table.Lookup(address)
	if id == object.NoSymbol {
		return Variable{}, false
	}
	symbol := &table.Symbols[id]
	name := strings.ReplaceAll(s.Display(symbol.Name), "(anonymous namespace)::", "")
	return Variable{Name: compilerSuffix.ReplaceAllString(name, ""), Module: m, Start: symbol.Start, Offset: int64(address - symbol.Start)}, true
}

// compilerSuffix is what gcc adds to the name of a function's static variable, and what link-time optimization adds to any.
var compilerSuffix = regexp.MustCompile(`(\.(lto_priv|llvm))?\.\d+$`)

// RegionName returns what holds an address: a binary or a file by its short name, or a label such as [heap].
func (s *Subject) RegionName(data *profile.DataAddress) string {
	switch r := data.Region; {
	case r == nil:
		return "[unknown]"
	case r.Kind == profile.ImageRegion:
		return s.Modules.At(r.Module).Name
	case strings.HasPrefix(r.Name, "/"):
		return path.Base(r.Name)
	}
	return data.Region.Name
}

// MembersAt returns the members that lead from the start of a variable to its place, with the index
// into each array on the way. It reads debug information, and returns nothing without it.
func (s *Subject) MembersAt(variable Variable) []Member {
	analyzer := s.Analyzer(variable.Module)
	if analyzer == nil {
		return nil
	}
	address := variable.Start + addr.ELF(variable.Offset)
	t, start, ok := analyzer.Global(address)
	if !ok {
		return nil
	}
	return MembersOf(t, int64(address-start))
}

// Member is a step into a struct or an array.
type Member struct {
	In    *datatype.Type
	Name  string // of a field; empty for an element, a base class or an anonymous member
	Index int64  // of an element
	Type  *datatype.Type
}

// MembersOf returns the steps to an offset in a type. They end at a union, since an address does not say which member is meant.
func MembersOf(t *datatype.Type, offset int64) (steps []Member) {
	const deepest = 64 // only damaged types go deeper
	for len(steps) < deepest {
		step := Member{In: t}
		switch {
		case t.Kind == datatype.KindArray && t.Elem.Size > 0:
			step.Type, step.Index = t.Elem, offset/t.Elem.Size
			offset %= t.Elem.Size
		case t.Kind == datatype.KindStruct:
			m := memberAt(t, offset)
			if m == nil {
				return steps
			}
			if step.Type = m.Type; m.Role == datatype.RoleField {
				step.Name = m.Name
			}
			offset -= m.Offset
		default:
			return steps
		}
		steps, t = append(steps, step), step.Type
	}
	return steps
}

func memberAt(t *datatype.Type, offset int64) *datatype.Member {
	for i := range t.Members {
		if m := &t.Members[i]; m.Offset <= offset && offset < m.Offset+m.Size {
			return m
		}
	}
	return nil
}

// WriteMembers writes steps as source code would, such as [1].hits. It stops
// where they enter a type of a library, whose fields mean nothing to its user.
func WriteMembers(steps []Member, withIndexes bool) string {
	var text strings.Builder
	for _, step := range steps {
		switch {
		case step.In.Kind == datatype.KindArray && withIndexes:
			fmt.Fprintf(&text, "[%d]", step.Index)
		case step.In.Kind == datatype.KindArray:
			text.WriteString("[]")
		case IsLibraryType(step.In) && !onlyWraps(step.In):
			return text.String()
		case step.Name != "" && !IsLibraryType(step.In):
			text.WriteString("." + step.Name)
		}
	}
	return text.String()
}

// IsLibraryType recognises the types of threading and standard libraries.
func IsLibraryType(t *datatype.Type) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(t.Name, "struct "), "union ")
	return hasAnyPrefix(name, []string{"pthread_", "__", "sem_t", "std::", "core::", "alloc::", "absl::", "lock_api::", "parking_lot::", "sync.", "sync/", "internal/"})
}

// onlyWraps knows the library types that hold the user's own, and add nothing to a name.
func onlyWraps(t *datatype.Type) bool {
	return hasAnyPrefix(t.Name, []string{"std::array<", "alloc::sync::ArcInner<", "core::cell::UnsafeCell<"})
}

// OwnMembers is MembersOf from the first struct that is no library's, such as the T within Rust's ArcInner<T>.
func OwnMembers(t *datatype.Type, offset int64) []Member {
	steps := MembersOf(t, offset)
	if own := slices.IndexFunc(steps, func(step Member) bool { return step.In.HasMembers() && !IsLibraryType(step.In) }); own >= 0 {
		return steps[own:]
	}
	return nil
}

// WriteField names a field by its type, such as struct cache.lock. It is empty for no steps.
func WriteField(steps []Member) string {
	if len(steps) == 0 {
		return ""
	}
	return ShortTypeName(steps[0].In.Name) + WriteMembers(steps, false)
}
