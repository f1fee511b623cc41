package dwarf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// ErrNoSupplementary reports that entries refer to a dwz file that was not found.
var ErrNoSupplementary = errors.New("the supplementary debug file that dwz made is missing; install the package's common debug files")

// MissingSplitError reports a unit whose .dwo or .dwp file was not found.
// Its lines are still known; its functions and types are not.
type MissingSplitError struct {
	CompDir, Name string
	ID            uint64
	Stale         bool // a file was found, but it comes from another build
}

func (e *MissingSplitError) Error() string {
	if e.Stale {
		return fmt.Sprintf("the split debug file %s comes from another build (it lacks unit %#x); restore the one that was built with the binary", e.Name, e.ID)
	}
	return fmt.Sprintf("the split debug file %s, built in %s, is missing; put it or a .dwp file beside the binary", e.Name, e.CompDir)
}

// DamageError reports bytes that could not be read as DWARF.
type DamageError struct {
	File    string // "" for the binary's own debug information
	Section string
	Offset  uint64 // of the unit or table that is damaged
	Cause   error
}

func (e *DamageError) Error() string {
	place := e.Section
	if e.File != "" {
		place += " of " + e.File
	}
	return fmt.Sprintf("damaged DWARF in %s at offset %#x: %v", place, e.Offset, e.Cause)
}

func (e *DamageError) Unwrap() error { return e.Cause }

// maxProblems bounds the memory that a binary with nothing but damaged units can take.
const maxProblems = 1000

// Problems returns what the queries so far found damaged or missing, sorted by
// message: *DamageError, *MissingSplitError and ErrNoSupplementary.
func (d *Data) Problems() []error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var problems []error
	for _, message := range slices.Sorted(maps.Keys(d.problems)) {
		problems = append(problems, d.problems[message])
	}
	return problems
}

func (d *Data) report(problem error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.problems) < maxProblems {
		d.problems[problem.Error()] = problem
	}
}

func (f *file) damaged(id sectionID, offset uint64, cause error) {
	f.data.report(&DamageError{File: f.label, Section: f.sectionName(id), Offset: offset, Cause: cause})
}
