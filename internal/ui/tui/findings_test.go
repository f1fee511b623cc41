package tui

import "testing"

func TestFindingsLeadToTheirCode(t *testing.T) {
	s := start(t, openDemo(t), usual())
	s.keys("x").shows(`92.7% Strided access`, `Try Keep the fields`).selects(`orders.c:30 in revenue`)
	s.keys("enter").selects(`cmpb`)
	s.keys("q down").selects(`orders.c:24 in line_total`)
	s.keys("down enter").shows(`why › main`).selects(`movslq`)
	s.keys("q end up home").keys("enter").selects(`cmpb`)
}

func TestAFindingLeadsToItsField(t *testing.T) {
	start(t, openDemo(t), usual()).keys("x").shows("d field").keys("d").shows("why › struct order").selects("open")
}
