package disasm

func (g *Graph) findTables(*ABI, Reader) bool { return false }
