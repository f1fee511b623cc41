package ssa

// joinPhis gives operands to the phis that are used, and replaces those that join only one value.
func (f *Function) joinPhis() {
	var work, phis []ID
	for id := range f.Nodes {
		if n := &f.Nodes[id]; n.Kind == Phi && (n.Used || n.location == NoLocation) {
			n.Used = true
			work = append(work, ID(id))
		}
	}
	arena := f.operands
	for len(work) > 0 {
		id := work[len(work)-1]
		work = work[:len(work)-1]
		n := &f.Nodes[id]
		if n.location == NoLocation {
			continue
		}
		if need := len(f.Vertices[n.block].Preds); cap(arena) < need {
			f.operands = make([]Operand, 0, max(need, 512, 2*cap(f.operands)))
			arena = f.operands
		}
		n.Operands = f.appendOperands(arena, n)
		arena = n.Operands[len(n.Operands):]
		for _, operand := range n.Operands {
			if from := &f.Nodes[operand.Node]; !from.Used {
				if from.Used = true; from.Kind == Phi {
					work = append(work, operand.Node)
				}
			}
		}
	}
	for id := range f.Nodes {
		if n := &f.Nodes[id]; n.Kind == Phi && n.Used {
			phis = append(phis, ID(id))
		}
	}
	f.replaceTrivial(phis)
}

func (f *Function) appendOperands(operands []Operand, phi *Node) []Operand {
	join := &f.Vertices[phi.block]
	for _, pred := range join.Preds {
		operand := Operand{Inst: int32(f.firstInst(pred)), Back: f.Vertices[pred].Rank >= join.Rank}
		if int(pred) < len(f.Graph.Blocks) {
			operand.Inst = int32(f.Graph.Blocks[pred].End - 1)
		}
		operand.Value = f.before(phi.location, pred, f.definedBy[operand.Inst].end)
		if last := len(operands) - 1; operand.Node != Undefined && (last < 0 || operands[last].Value != operand.Value) {
			operands = append(operands, operand)
		}
	}
	return operands
}

// maxReplacementRounds is enough for the loop nests of real code. A phi that stays is still right.
const maxReplacementRounds = 8

func (f *Function) replaceTrivial(phis []ID) {
	for round, changed := 0, true; changed && round < maxReplacementRounds; round++ {
		changed = false
		for _, id := range phis {
			if n := &f.Nodes[id]; !n.replaced {
				if only, ok := f.onlyOperand(id); ok {
					n.A, n.replaced, n.Used, changed = only, true, false, true
				}
			}
		}
	}
	for id := range f.Nodes {
		n := &f.Nodes[id]
		n.A, n.B = f.resolve(n.A), f.resolve(n.B)
		for i := range n.Operands {
			n.Operands[i].Value = f.resolve(n.Operands[i].Value)
		}
	}
	for _, values := range [...][]Value{f.values, f.Addresses} {
		for i, v := range values {
			values[i] = f.resolve(v)
		}
	}
}

func (f *Function) onlyOperand(phi ID) (only Value, ok bool) {
	for _, operand := range f.Nodes[phi].Operands {
		switch v := f.resolve(operand.Value); {
		case v == Value{Node: phi} || v == only:
		case ok || v.Node == phi:
			return Value{}, false
		default:
			only, ok = v, true
		}
	}
	return only, ok
}

func (f *Function) resolve(v Value) Value {
	for f.Nodes[v.Node].replaced {
		v = f.Nodes[v.Node].A.Plus(v.Offset)
	}
	return v
}
