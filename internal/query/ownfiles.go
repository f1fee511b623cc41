package query

// OwnFiles returns the test by which --mine tells the user's own source files, for an analysis
// that needs the hidden frames too. It heeds --mine=DIR, and is not safe for concurrent use.
func (v *View) OwnFiles() func(place Place, file string) bool {
	return newOwnSources(v.Filter.MineDir).has
}
