package explain

import "github.com/hotlens/hotlens/internal/machine/disasm"

// hotFunction is a machine function that holds a material cost.
type hotFunction struct {
	*code
	hits   hits
	blamed map[*hit]int // the instruction that the samples are due to
}

// hotFunctions returns the functions whose instructions are worth a look, the dearest first.
// It moves their samples to the instructions that are to blame, and so perhaps to other lines.
func (q *inquiry) hotFunctions() []*hotFunction {
	if q.hot != nil {
		return q.hot
	}
	q.hot = []*hotFunction{}
	inUser := q.hits.where(func(h *hit) bool { return !h.leaf.Module.InKernel && h.library == nil })
	for _, g := range groupBy(inUser, func(h *hit) codeKey { return codeKeyOf(h.leaf.Place) }) {
		if !q.isMaterial(g.cost) {
			break
		}
		if c := q.codeAt(g.hits[0].leaf.Place); c != nil {
			q.hot = append(q.hot, q.blame(c, g.hits))
		}
	}
	return q.hot
}

func (q *inquiry) blame(c *code, landed hits) *hotFunction {
	f := &hotFunction{code: c, blamed: map[*hit]int{}}
	locations := map[int]*location{}
	for _, h := range landed {
		i := c.indexOf(h.leaf.Address)
		if i < 0 {
			continue
		}
		if i > 0 && c.Insts[i-1].Flow == disasm.FlowNext {
			i--
		}
		if locations[i] == nil {
			locations[i] = q.stacks.describe(c.placeOf(i))
		}
		q.stacks.read(h, locations[i])
		f.hits, f.blamed[h] = append(f.hits, h), i
	}
	return f
}
