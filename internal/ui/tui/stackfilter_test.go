package tui

import "testing"

func TestStackFiltersApplyToTheSelectedFunctionAndAreUndone(t *testing.T) {
	options := usual()
	options.Report.Children = false
	s := start(t, openDemo(t), options).selects("92.69% * revenue")
	s.keys("f down down").selects("Hide revenue").keys("enter").shows("hide revenue")
	// 1,123 of the 2,189 samples are in revenue's own instructions, and the others in what is inlined there.
	s.keys("home").selects("51.30% * main").shows("in revenue 100%")
	s.keys("f end up up up enter a u d i t enter").shows("hide revenue › focus on audit").selects("6.21% * audit")
	s.keys("esc esc home").selects("92.69% * revenue")
	s.keys("f end enter ( enter").shows("missing closing")
	s.keys("M").shows("my code")
}
