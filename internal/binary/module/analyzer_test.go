package module

import "github.com/hotlens/hotlens/internal/datatype/infer"

// NewAnalyzer lets the tests put a module's image to the use that it is made for.
func (m *Module) NewAnalyzer() *infer.Analyzer {
	if image := m.Image(); image != nil {
		return new(infer.Workshop).NewAnalyzer(image)
	}
	return nil
}
