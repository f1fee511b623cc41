package ssa

// blockState is what the locations have in one vertex of the dominator tree.
type blockState struct {
	writes, phis locationSet
}

type locationSet []uint64

func (s locationSet) has(l Location) bool { return s[l>>6]>>(l&63)&1 != 0 }

func (s locationSet) add(l Location) {
	if l != NoLocation {
		s[l>>6] |= 1 << (l & 63)
	}
}

// placePhis puts a Phi for each location on the iterated dominance frontier of its writes.
func (f *Function) placePhis() {
	visited, visit := make([]int32, len(f.blocks)), int32(0)
	for changed := true; changed; {
		changed = false
		for _, b := range f.Order {
			join, phis := &f.Vertices[b], f.blocks[b].phis
			if len(join.Preds) < 2 {
				continue
			}
			visit++
			for _, pred := range join.Preds {
				for ; pred != join.Dominator && visited[pred] != visit; pred = f.Vertices[pred].Dominator {
					from := &f.blocks[pred]
					visited[pred] = visit
					for i, had := range phis {
						phis[i] |= from.writes[i] | from.phis[i]
						changed = changed || phis[i] != had
					}
				}
			}
		}
	}
}
