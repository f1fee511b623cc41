// Package infer finds the type and field that each instruction accesses. Begin with
// Workshop.NewAnalyzer and Analyzer.Function.
//
// DWARF says where variables are, but optimised code mostly works on pointers that no variable
// holds: in p->next->count, nothing describes p->next. So the function is put in SSA form, and
// types are carried from the values that DWARF describes to those that it does not.
//
// # Words
//
// A pointerView is one way to see a value as a pointer: "8 bytes into a struct node". A value
// may have several, since code casts, and a struct shares its address with its first member.
// A view is either derived from the value's operands, or claimed from outside, as by a
// variable's location. A claim is made at certain instructions, and its rank falls with the
// distance from them. A match is a view that fits an access.
//
// # Stages
//
// Each stage is a struct whose fields are all that its rules can reach. solver.solve runs them:
//
//	relevance     which values can bear on the wanted accesses
//	declarations  claims from the locations of variables, and from signatures
//	strideFinder  by what steps each index moves
//	forwardFlow   views through loads, sums and joins                  \
//	backwardFlow  claims from stores, comparisons and computed values   > in turns
//	guesser       claims for casts that nothing declares               /
//	answerer      the best match of each access, or why there is none
//
// They are made of these parts:
//
//	function   the instructions, their values and the binary around them; read-only
//	scopeTree  the function's blocks, inlined calls and variables; read-only but for caches
//	matcher    how well a view fits an access; it knows only types
//	factTable  what is known of each value; the only state that stages share
//	resolver   what an address may point to, given the facts; it changes none
//
// A rule that carries facts between values needs a dependency in relevance.go. Without
// one, Analyzer.Sampled and Analyzer.Function disagree, which a test catches.
package infer

// pointerSize is that of all the architectures whose code is decoded.
const pointerSize = 8
