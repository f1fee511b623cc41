package listing

// placeBranches adds what branch records say of a host's instructions and loops. placed is the result of placeLoops.
func (b *functionBuilder) placeBranches(h *host, placed []*Loop) {
	measured := b.listing.options.Branches.Measure(b.module, h.Graph.Insts)
	if measured == nil {
		return
	}
	for i := range measured.Instructions {
		if in := &measured.Instructions[i]; h.listed[i] >= 0 && in.Executed+in.Taken > 0 {
			b.notes(h.listed[i]).Branch = in
		}
	}
	for n, l := range placed {
		if l == nil || measured.Instructions[h.Header(n)].Executed == 0 || l.Depth > maxDescribedDepth {
			continue
		}
		l.Measured = measured.Loop(h.Header(n), func(i int) bool { return h.Contains(n, h.Graph.BlockOf(i)) })
	}
}
