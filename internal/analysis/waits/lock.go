package waits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// KernelLock stands for any lock within the kernel, such as that of a file or of the address space.
const KernelLock = "[in the kernel]"

// LockNamer names what threads wait on. It is not safe for concurrent use.
type LockNamer struct {
	whole     *query.Subject
	addresses []profile.DataAddress
	names     map[lockKey]string
	fields    map[fieldKey]string
}

type lockKey struct {
	address addr.Runtime
	region  *profile.Region
	fieldKey
}

type fieldKey struct {
	stack profile.StackID
	kind  Kind
}

// NewLockNamer reads the data addresses of the view's recording.
func NewLockNamer(v *query.View) (*LockNamer, error) {
	addresses, err := v.DataAddresses()
	return &LockNamer{whole: v.Whole(), addresses: addresses, names: map[lockKey]string{}, fields: map[fieldKey]string{}}, err
}

// Name returns the variable or the field of a lock or a condition, or else its address. It is empty for other waits.
func (n *LockNamer) Name(w *Wait) string {
	data := &n.addresses[w.Row]
	switch {
	case w.inKernel:
		return KernelLock
	case !w.onFutex || !data.Use.Has(profile.Passed):
		return ""
	}
	key := lockKey{data.Address, data.Region, fieldKey{n.whole.Samples.Stack[w.Row], w.kind}}
	name, known := n.names[key]
	if !known {
		name = n.find(data, key.fieldKey)
		n.names[key] = name
	}
	return name
}

func (n *LockNamer) find(data *profile.DataAddress, key fieldKey) string {
	if variable, ok := n.whole.VariableAt(data); ok {
		return variable.Name + query.WriteMembers(n.whole.MembersAt(variable), false)
	}
	if _, known := n.fields[key]; !known {
		n.fields[key] = n.field(key)
	}
	if field := n.fields[key]; field != "" {
		return field
	}
	return fmt.Sprintf("%#x", uint64(data.Address))
}

// field names a lock in the heap by what the program passed to the library, such as &cache->lock.
// The calls are tried from the innermost out, as far as the first that is not the runtime's own.
func (n *LockNamer) field(key fieldKey) string {
	s := n.whole
	for stack, depth := key.stack, 0; stack != profile.NoStack && depth < nearFrames; stack = s.Stacks[stack].Parent {
		place := s.Places()[s.Leaf(stack)]
		if place.Module.InKernel {
			continue
		}
		depth++
		if query.IsRuntimeLibrary(place.Module) || !place.Found || place.Module.CheckCode(place.Address) != nil {
			continue
		}
		// A lock is the first argument, or else the second, as in pthread_cond_wait and the constructor of a guard.
		for argument := range 2 {
			if name := fieldName(s.Analyzer(place.Module).Argument(place.Address, argument), key.kind); name != "" {
				return name
			}
		}
		if !query.IsRuntime(s.AppendSymbols(nil, place)[0]) {
			break
		}
	}
	return ""
}

// fieldName returns "" unless the access is to a field of the user's own type that fits the kind of wait.
func fieldName(access *datatype.Access, kind Kind) string {
	if access == nil || access.Outcome != datatype.Typed {
		return ""
	}
	steps := query.OwnMembers(access.Type, access.Offset)
	words := "cond Cond sem_t semaphore barrier Barrier latch"
	if kind == Lock {
		words = "mutex Mutex rwlock RwLock"
	}
	fits := func(step query.Member) bool {
		template, _, _ := strings.Cut(step.Type.Name, "<")
		_, ok := match([]rule{{words: words}}, []string{template})
		return ok
	}
	if !slices.ContainsFunc(steps, fits) {
		return ""
	}
	return query.WriteField(steps)
}
