package module

import "github.com/hotlens/hotlens/internal/datatype"

// NewAnalyzer lets the tests put a module's image to the use that it is made for.
func (m *Module) NewAnalyzer() *datatype.Analyzer {
	if image := m.Image(); image != nil {
		return datatype.New(image)
	}
	return nil
}
