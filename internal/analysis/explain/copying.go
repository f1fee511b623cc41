package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Copying is time in memcpy and its kin.
const Copying Kind = "copying"

func copyingKind() kind {
	return kind{name: Copying, needsTime: true, find: findCopying, library: append(clearing(), namesOf(
		"memcpy memcpy_* memmove memmove_* mempcpy mempcpy_* wmemcpy wmemmove bcopy strcpy strcpy_* strncpy strncpy_* stpcpy stpcpy_* strcat strcat_* strncat strncat_*",
		"runtime.memmove runtime.typedmemmove runtime.typedslicecopy runtime.duffcopy",
	)...)}
}

func clearing() names {
	return namesOf("memset memset_* wmemset bzero explicit_bzero runtime.memclr* runtime.typedmemclr runtime.duffzero")
}

// shifting is the operations that move all later elements of an array.
func shifting() names {
	return namesOf(
		"std::vector::erase std::vector::_M_erase std::vector::insert std::vector::_M_insert_* std::vector::emplace std::basic_string::erase std::basic_string::_M_erase std::basic_string::insert",
		"alloc::vec::Vec::remove alloc::vec::Vec::insert* alloc::vec::drain::Drain::drop* alloc::string::String::remove alloc::string::String::insert* slices.Delete* slices.Insert*",
	)
}

func findCopying(q *inquiry) {
	all := q.unclaimedIn(Copying)
	// A channel copies each value twice, but it is the channel that the user can change.
	inChannels := q.through(all, channelCalls())
	all = all.without(inChannels)
	// A compiler copies a large struct with one instruction in place of a call.
	repeated := map[*hit]string{}
	for _, f := range q.hotFunctions() {
		for _, h := range f.hits {
			if i := f.blamed[h]; !h.claimed && !h.isIn(Copying) && f.isRepeatedCopy(i) {
				all, repeated[h] = append(all, h), "`rep "+f.mnemonic(i)+"`"
			}
		}
	}
	if !q.isMaterial(all.cost()) {
		return
	}
	v := verdict{kind: Copying, title: "Copying", focus: "mem(p?cpy|move|set|clr)|st[rp]n?c(py|at)|duff", evidence: fmt.Sprintf("The time is in %s.", spentIn(all, func(h *hit) string { return cmp.Or(repeated[h], libraryName(h)) }))}
	first := dearestLine(all)
	mostly := func(functions names) bool { return q.through(first, functions).percentOf(first) >= majority }
	switch {
	case mostly(shifting()):
		v.evidence += " At the first line, each insertion or removal shifts all the elements after it."
		v.advice = remedy{
			general: "Do not insert or remove at the front of an array: keep an index to its first element, or use a ring buffer.",
			cpp:     "Use std::deque or an index to the first element, remove many at once with std::erase_if, or swap with the last and pop_back().",
			rust:    "Use a VecDeque, remove many at once with retain(), or use swap_remove() if the order is free.",
			golang:  "Drop the front with s = s[1:], remove many at once with slices.DeleteFunc, or swap with the last if the order is free.",
		}
	case q.joinsStrings(first):
		v.evidence += " At the first line, joining strings copies both each time."
		v.advice = appendRemedy()
	case mostly(namesOf("strcat* strncat*")):
		v.advice = remedy{general: "strcat reads the whole string each time: keep a pointer to its end, and copy there."}
	case q.through(all, clearing()).percentOf(all)+all.where(func(h *hit) bool { return strings.Contains(repeated[h], "stos") }).percentOf(all) >= majority:
		v.title = "Clearing memory"
		v.advice = remedy{general: "Clear only the part that was used, and do not clear what is about to be overwritten."}
	default:
		v.advice = remedy{
			general: "Copy less: pass a pointer and a length, swap two buffers in place of copying one, or build the data where it is needed.",
			cpp:     "Copy less: pass a const reference, a span or a string_view, std::move what is no longer needed, or build the data where it is needed.",
			rust:    "Copy less: borrow in place of clone() and to_vec(), put a large value in a Box, or share it with Rc or Arc.",
			golang:  "Copy less: pass a pointer or a slice, range by index over large elements, and avoid converting between string and []byte.",
		}
	}
	v.evidence += spread(all)
	q.report(all, v)
}

// isRepeatedCopy recognises x86's rep movs and rep stos.
func (c *code) isRepeatedCopy(i int) bool {
	return c.Insts[i].Mem.Is(disasm.MemWrite) && c.loops.IsRepeated(i)
}

// joinsStrings reports whether most of some samples are in the + of strings.
func (q *inquiry) joinsStrings(all hits) bool {
	return q.through(all, namesOf("runtime.concatstring* std::operator+*")).percentOf(all) >= majority
}

func appendRemedy() remedy {
	return remedy{general: "Append to one string with += in place of joining with +.", golang: "Append to one strings.Builder or []byte in place of joining strings with +."}
}
