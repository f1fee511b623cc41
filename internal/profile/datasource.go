package profile

import (
	"fmt"
	"strings"
)

// The methods here name the parts of a DataSource in perf's words, since people compare
// the two tools' tables and their scripts match on the words.

const notAvailable = "N/A"

// The fields of perf_mem_data_src, as the kernel's perf_event.h lays them out.
func (d DataSource) operation() uint64   { return d.bits(0, 5) }
func (d DataSource) levelFlags() uint64  { return d.bits(firstLevelBit, 11) }
func (d DataSource) snoop() uint64       { return d.bits(19, 5) | d.bits(38, 2)<<5 }
func (d DataSource) lock() uint64        { return d.bits(24, 2) }
func (d DataSource) tlb() uint64         { return d.bits(26, 7) }
func (d DataSource) levelNumber() uint64 { return d.bits(levelNumberShift, 4) }
func (d DataSource) block() uint64       { return d.bits(40, 3) }
func (d DataSource) hops() uint64        { return d.bits(43, 3) }

func (d DataSource) bits(first, count int) uint64 { return uint64(d) >> first & (1<<count - 1) }

// Bits within those fields. The lowest of each says that the hardware gave no value.
const (
	fieldAbsent    = 1 << 0
	operationLoad  = 1 << 1
	operationStore = 1 << 2
	snoopModified  = 1 << 4
	snoopPeer      = 1 << 6
	lockHeld       = 1 << 1
	tlbHit         = 1 << 1
	tlbMiss        = 1 << 2
)

// IsLoad reports whether the hardware said that the access read memory.
func (d DataSource) IsLoad() bool { return d.operation()&operationLoad != 0 }

// IsStore reports whether the hardware said that the access wrote memory.
func (d DataSource) IsStore() bool { return d.operation()&operationStore != 0 }

// IsLocked reports whether the access was atomic.
func (d DataSource) IsLocked() bool { return d.lock()&lockHeld != 0 }

// IsHITM reports whether another core held the line and had changed it: the mark of a line that threads share.
func (d DataSource) IsHITM() bool { return d.snoop()&snoopModified != 0 }

// IsFromPeer reports whether another core's cache gave the line. Arm says this in place of HITM.
func (d DataSource) IsFromPeer() bool { return d.snoop()&snoopPeer != 0 }

// IsRemote reports whether the data came from another node.
func (d DataSource) IsRemote() bool {
	const remoteLevels = 0b1111 << 5 // RAM and cache, one hop away and two
	return d&sourceRemote != 0 || d.levelFlags()&remoteLevels != 0
}

// namesOf returns the names of the set bits, lowest first. An empty name is left out.
func namesOf(bits uint64, names ...string) (set []string) {
	for i, name := range names {
		if bits>>i&1 != 0 && name != "" {
			set = append(set, name)
		}
	}
	return set
}

func anyOf(names []string) string {
	if len(names) == 0 {
		return notAvailable
	}
	return strings.Join(names, " or ")
}

// Operation names the kind of access, such as LOAD.
func (d DataSource) Operation() string {
	return append(namesOf(d.operation(), notAvailable, "LOAD", "STORE", "PFETCH", "EXEC"), "No")[0]
}

// Access names the level that was asked and what it answered, such as "L2 hit".
func (d DataSource) Access() string {
	level := d.accessedLevel()
	switch {
	case level == notAvailable:
		return level
	case d&sourceHit != 0:
		return level + " hit"
	case d&sourceMiss != 0:
		return level + " miss"
	}
	return level
}

func (d DataSource) accessedLevel() string {
	number := d.levelNumber()
	if number == 0 || number == levelNumberMask {
		return anyOf(namesOf(d.levelFlags(), "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)", "Remote RAM (2 hops)",
			"Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached"))
	}
	name := [levelNumberMask]string{
		1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L2 MHB", 6: "Memory-side Cache",
		8: "Uncached", 9: "CXL", 10: "I/O", 11: "Any cache", 12: "LFB/MAB", 13: "RAM", 14: "PMEM",
	}[number]
	if name == "" {
		name = fmt.Sprintf("Unknown level %d", number)
	}
	name = [8]string{1: "core, same node ", 2: "node, same socket ", 3: "socket, same board ", 4: "board "}[d.hops()] + name
	if d&sourceRemote != 0 {
		return "Remote " + name
	}
	return name
}

// Snoop names what the other cores' caches answered.
func (d DataSource) Snoop() string {
	return anyOf(namesOf(d.snoop(), notAvailable, "None", "Hit", "Miss", "HitM", "Fwd", "Peer"))
}

// TLB names where the address was translated, such as "L1 or L2 hit".
func (d DataSource) TLB() string {
	text := anyOf(namesOf(d.tlb(), notAvailable, "", "", "L1", "L2", "Walker", "Fault"))
	if d.tlb()&tlbHit != 0 {
		text += " hit"
	}
	if d.tlb()&tlbMiss != 0 {
		text += " miss"
	}
	return text
}

// Locked says in a word whether the access was atomic.
func (d DataSource) Locked() string {
	return append(namesOf(d.lock(), notAvailable, "Yes"), "No")[0]
}

// Blocked says why a load had to wait for an earlier store: Data, Addr or both.
func (d DataSource) Blocked() string {
	if d.block() == 0 || d.block()&fieldAbsent != 0 {
		return notAvailable
	}
	return strings.Join(namesOf(d.block(), "", "Data", "Addr"), " ")
}
