// Package endtoend holds only tests. They run whole command lines on recordings
// built in code, and take their expected values from how those were built, from
// the saved output of objdump and llvm-symbolizer, or from perf itself.
package endtoend
