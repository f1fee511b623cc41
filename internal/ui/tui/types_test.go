package tui

import "testing"

func TestFromAnInstructionToItsFieldAndBack(t *testing.T) {
	s := start(t, openDemo(t), annotating("revenue")).lacks("cmpb * open")
	// The samples land on the jump, and their data cost belongs to the compare before it.
	s.keys("T").selects("51.75 * cmpb * open").shows("51.75 51.75 * je", "0x48(%rdi) * quantity", "0xb8(%rdi) * cents")
	s.find("movslq").keys("enter").shows("revenue › struct order").selects("0x48 4 int quantity")
	s.keys("enter").selects("read revenue+0x15 line_total orders.c:24")
	s.keys("enter").selects("4010c5 * movslq").keys("q q q").selects("movslq")
}

func TestTypesAreFoundOnRequest(t *testing.T) {
	s := start(t, openDemo(t), annotating("revenue")).keys("down d").shows("uses no memory")
	start(t, s.recording, annotating("revenue")).keys("d").selects("_Bool open")
}

func TestTypeBrowser(t *testing.T) {
	s := start(t, openDemo(t), usual()).keys("T").selects("256 struct order has advice")
	s.keys("enter").selects("0 1 _Bool open").shows("7-byte hole", "4-byte hole", "cache line 2, from 0x80", "» revenue uses")
	s.keys("tab").selects("0xb8 8 long cents").keys("tab").selects("quantity").keys("H").selects("open")
	s.keys("enter").shows("read revenue+0x10", "write fill+ * orders.c:37").keys("q")
	s.keys("A").shows("they lie on 1", "hot long cents;").keys("q")
	s.find("customer").keys("enter").shows("No sampled instruction")
	s.keys("H f").shows("› open", "fill").selects("revenue").keys("enter").shows("callers", "main")
}

func TestStartAtAType(t *testing.T) {
	options := usual()
	options.Start, options.Types.Name = AtTypes, "order"
	start(t, openDemo(t), options).selects("_Bool open").keys("home").shows("256 bytes, 11 unused, on 4 cache lines")
}

func TestRowsOfTypesLeadToLayouts(t *testing.T) {
	s := start(t, openDemo(t), usual()).keys("s end up up up enter").selects("struct order open")
	s.keys("enter").shows("revenue").keys("a").shows("7-byte hole")
}
