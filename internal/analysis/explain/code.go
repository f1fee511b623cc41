package explain

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/query"
)

type codeKey struct {
	module *module.Module
	symbol object.SymbolID
}

func codeKeyOf(p query.Place) codeKey {
	if !p.Found || p.Symbol == object.NoSymbol {
		return codeKey{}
	}
	return codeKey{p.Module, p.Function()}
}

// code is the instructions of one machine function.
type code struct {
	codeKey
	*flow.Graph
	loops   *loop.Function
	callees map[int]*function // by instruction, once asked for
}

// codeAt returns the function that holds a place, or nil if it cannot be decoded.
func (q *inquiry) codeAt(p query.Place) *code {
	key := codeKeyOf(p)
	c, known := q.code[key]
	if known || key.module == nil {
		return c
	}
	if loops := query.DecodeLoops(key.module, key.symbol, nil); loops != nil {
		c = &code{codeKey: key, Graph: loops.Graph, loops: loops, callees: map[int]*function{}}
	}
	q.code[key] = c
	return c
}

// indexOf returns the instruction that holds an address, or -1.
func (c *code) indexOf(a addr.ELF) int {
	i, starts := c.Find(a)
	if starts {
		return i
	}
	if i > 0 && a < c.Insts[i-1].End() {
		return i - 1
	}
	return -1
}

// instructionsOf lists those of some blocks.
func (c *code) instructionsOf(blocks []int32) (insts []int) {
	for _, block := range blocks {
		for i := c.Blocks[block].First; i < c.Blocks[block].End; i++ {
			insts = append(insts, i)
		}
	}
	return insts
}

// placeOf returns where an instruction lies.
func (c *code) placeOf(i int) query.Place {
	a := c.Insts[i].Addr
	return query.Place{Module: c.module, Address: a, Symbol: c.module.Symbols().Lookup(a), Found: true}
}

func (c *code) bytesOf(i int) []byte { return c.module.Code(c.Insts[i].Addr, int(c.Insts[i].Size)) }

func (c *code) mnemonic(i int) string { return c.module.Arch().Mnemonic(c.bytesOf(i)) }

// quote returns an instruction as annotate shows it, for use in a sentence.
func (c *code) quote(i int) string {
	text := string(c.module.Arch().AppendText(nil, c.bytesOf(i), c.Insts[i].Addr, disasm.ATT, nil))
	text, _, _ = strings.Cut(text, " # ")
	return "`" + strings.Join(strings.Fields(text), " ") + "`"
}

// calledAt returns the function that the call at a location names, or nil.
func (q *inquiry) calledAt(at *location) *function {
	c := q.codeAt(at.Place)
	if c == nil {
		return nil
	}
	i := c.indexOf(at.Address)
	if i < 0 || c.Insts[i].Flow != disasm.FlowCall {
		return nil
	}
	called, known := c.callees[i]
	if !known {
		if target, ok := c.module.TargetOf(c.Insts, i); ok && target.Symbol != "" {
			name, _, _ := strings.Cut(target.Symbol, "@")
			called = q.stacks.function(q.SourceFrame(c.module, dwarf.Frame{LinkageName: name}))
		}
		c.callees[i] = called
	}
	return called
}
