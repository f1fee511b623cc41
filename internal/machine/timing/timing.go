// Package timing says how long instructions take on a given core, when their data is in the
// first-level cache and every branch is predicted. Choose or Load gives a Model, FormOf gives
// an instruction's Form, and Model.Cost joins the two.
//
// The tables are those of LLVM's scheduling models (https://llvm.org, Apache License 2.0
// with LLVM Exceptions), as llvm-mca prints them. The program in generate rebuilds them.
package timing

//go:generate go run ./generate

import (
	"compress/gzip"
	"embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/machine/arch"
)

//go:embed tables/*.gz
var tables embed.FS

// Model is the timing of one kind of core. It is immutable.
type Model struct {
	Name string // LLVM's, such as skylake
	Arch *arch.Arch
	// Like names the core whose figures these are. It differs from Name where LLVM has no model of its own for a core.
	Like string
	Table

	keys []string // sorted
}

// Table is a model as it is stored.
type Table struct {
	IssueWidth int      // micro-operations that can start in one cycle
	Ports      []string // the units that execute them, by LLVM's names
	Costs      []Cost
	// ByKey has, for each key of the architecture, a position in Costs counting from 1, or 0 if the
	// core lacks it. Each is two bytes, the low one first: JSON reads bytes much faster than numbers.
	ByKey []byte
}

// Cost is what one instruction takes.
type Cost struct {
	MicroOps int
	// Latency is the cycles from its last operand to its result, a load included.
	Latency int
	// RegisterLatency counts from a register operand, which is not needed until the load is done.
	RegisterLatency int
	// AccumulatorLatency counts from Form.Accumulator.
	AccumulatorLatency int
	Uses               []Use
}

// Use is some cycles on any one of some ports.
type Use struct {
	Ports  PortSet
	Cycles float64
}

// PortSet has a bit for each position in Table.Ports.
type PortSet uint64

// Len returns the number of ports in the set.
func (s PortSet) Len() int { return bits.OnesCount64(uint64(s)) }

// loaders reads each model once, when it is first asked for.
var loaders = sync.OnceValue(func() map[string]func() (*Model, error) {
	byName := map[string]func() (*Model, error){}
	for _, core := range Cores() {
		byName[core.Name] = sync.OnceValues(core.read)
	}
	return byName
})

// Load returns the model of a core, by LLVM's name.
func Load(name string) (*Model, error) {
	if load := loaders()[strings.ToLower(name)]; load != nil {
		return load()
	}
	return nil, fmt.Errorf("there is no timing model named %q; choose from %s", name, strings.Join(Names(nil), ", "))
}

func (c Core) read() (*Model, error) {
	m := &Model{Name: c.Name, Arch: c.Arch, Like: c.Like}
	keys, err := readFile(m.Arch.Name + ".txt")
	if err != nil {
		return nil, err
	}
	m.keys = strings.Split(string(keys), "\n")
	table, err := readFile(m.Like + ".json")
	if err != nil {
		return nil, err
	}
	return m, json.Unmarshal(table, &m.Table)
}

func readFile(name string) ([]byte, error) {
	file, err := tables.Open("tables/" + name + ".gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

// Cost returns what an instruction takes, or nil if the model does not know it.
func (m *Model) Cost(form *Form) *Cost {
	if i, found := slices.BinarySearch(m.keys, form.Key); found {
		if position := binary.LittleEndian.Uint16(m.ByKey[2*i:]); position != 0 {
			return &m.Costs[position-1]
		}
	}
	return nil
}

// PortNames returns the names of some ports.
func (m *Model) PortNames(set PortSet) []string {
	var names []string
	for i, name := range m.Ports {
		if set>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Busiest returns the ports that some uses keep busy for longest, and for how many cycles,
// if the work is shared out as evenly as it can be.
func Busiest(uses []Use) (busiest PortSet, cycles float64) {
	work := map[PortSet]float64{}
	var sets []PortSet
	for _, use := range uses {
		if _, seen := work[use.Ports]; !seen {
			sets = append(sets, use.Ports)
		}
		work[use.Ports] += use.Cycles
	}
	// Work that can go only to a set of ports takes at least its sum over their number. The
	// tightest such bound is that of a union of overlapping sets, of which a core has few.
	candidates := slices.Clone(sets)
	for i := 0; i < len(candidates); i++ {
		ports, sum := candidates[i], 0.0
		for _, set := range sets {
			if set&^ports == 0 {
				sum += work[set]
			} else if set&ports != 0 && !slices.Contains(candidates, set|ports) {
				candidates = append(candidates, set|ports)
			}
		}
		if each := sum / float64(ports.Len()); each > cycles {
			busiest, cycles = ports, each
		}
	}
	return busiest, cycles
}
