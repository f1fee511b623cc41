package module

func (m *Module) loadJIT() *image {
	return &image{problem: &Problem{Missing, "the code of " + m.Name + " was generated at run time", "its names are not read"}}
}
