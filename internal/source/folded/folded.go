// Package folded is the source that reads folded stacks, the input of flame graph scripts.
// Each line is a stack and a count: `outermost;…;innermost 12`.
package folded

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// EventName names the one event. The format does not say what it counts.
const EventName = "samples"

// maxLine is a thousand frames with names of 16 KB, which C++ templates can reach.
const maxLine = 16 << 20

// maxFrames bounds the distinct paths through all stacks, which take 20 bytes each, and maxRows the lines.
const (
	maxFrames = 50_000_000
	maxRows   = 20_000_000
)

// Stacks is a file that has been read.
type Stacks struct {
	Header profile.Header

	names   []string // of the frames; the tree has an index in place of each location
	nameIDs map[string]profile.LocationID
	tree    profile.StackTable
	rows    []row

	twoCounts int // lines whose stack ends in a number too
}

type row struct {
	stack profile.StackID
	count uint64
}

func asUTF8(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
}

var (
	stackAndCount = regexp.MustCompile(`^[^\x00-\x08]*[ \t][-+]?\d[\d.,]*$`)
	framesAndRest = regexp.MustCompile(`^[^\x00-\x08]*[^\s;];[^\s;][^\x00-\x08]*$`)
)

// Is reports whether a file that starts with these bytes is meant as folded stacks. It also takes
// one with a wrong first line, so that Read can say what is wrong with it.
func Is(start []byte) bool {
	const linesToTry = 3
	lines := newScanner(bytes.NewReader(start))
	for tried := 0; tried < linesToTry && lines.Scan(); {
		line := bytes.TrimSpace(lines.Bytes())
		if isSkipped(line) {
			continue
		}
		hasCount, hasFrames := stackAndCount.Match(line), framesAndRest.Match(line)
		isCutOff := len(line) > len(start)/2 // by the end of start, perhaps
		if hasCount && (tried == 0 || hasFrames) || hasFrames && isCutOff {
			return true
		}
		tried++
	}
	return false
}

func isSkipped(line []byte) bool { return len(line) == 0 || line[0] == '#' }

func newScanner(input io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(asUTF8(input))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(splitLines)
	return lines
}

// splitLines is bufio.ScanLines, but a carriage return alone also ends a line.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	searched := line
	if advance == 0 && len(data) > 0 {
		searched = data[:len(data)-1] // a line feed may yet follow the last byte
	}
	if end := bytes.IndexByte(searched, '\r'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return advance, line, err
}

// Read reads all of input. name is for messages.
func Read(ctx context.Context, name string, input io.Reader) (*Stacks, error) {
	s := &Stacks{Header: profile.Header{Name: name, Format: profile.Folded}, nameIDs: map[string]profile.LocationID{}}
	lines, number := newScanner(input), 1
	for ; lines.Scan(); number++ {
		if number%source.SamplesPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// Files that were joined with cat have a byte order mark at the start of each.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if isSkipped(line) {
			continue
		}
		// A line that a failure to read has cut is not to blame.
		if err := s.readLine(line); err != nil && lines.Err() == nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s, line %d: it is longer than %d MiB; folded stacks have one stack on each line", name, number, maxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case s.twoCounts == len(s.rows) && s.twoCounts > 0:
		s.Header.Warnings = []string{name + " has two numbers on every line, and only the last is taken as the count; " +
			"if it comes from difffolded.pl, give its two inputs to `hotlens diff` instead"}
	}
	return s, nil
}

func (s *Stacks) readLine(line []byte) error {
	stack, digits := cutLastWord(line)
	count, err := parseCount(digits)
	if err != nil || count == 0 {
		return err
	}
	if before, word := cutLastWord(stack); len(before) > 0 && len(bytes.Trim(word, "0123456789")) == 0 {
		s.twoCounts++
	}
	if bytes.Count(stack, []byte(";")) >= source.MaxDepth {
		return fmt.Errorf("its stack has more than %d frames; remove that line", source.MaxDepth)
	}
	if len(s.rows) == maxRows || len(s.tree.Stacks) > maxFrames {
		return fmt.Errorf("the limit of %d lines or %d distinct frames of stacks is reached; leave out the lines with the lowest counts", maxRows, maxFrames)
	}
	id := profile.NoStack
	for name := range bytes.SplitSeq(stack, []byte(";")) {
		if name = bytes.TrimSpace(name); len(name) > 0 {
			id = s.tree.Intern(profile.Stack{Parent: id, Location: s.nameID(name)})
		}
	}
	if id == profile.NoStack { // py-spy writes such a line for the time outside Python
		id = s.tree.Intern(profile.Stack{Location: s.nameID([]byte(source.NoStackName))})
	}
	s.rows = append(s.rows, row{id, count})
	return nil
}

func cutLastWord(text []byte) (before, word []byte) {
	start := bytes.LastIndexAny(text, " \t") + 1
	return bytes.TrimSpace(text[:start]), text[start:]
}

// parseCount takes 12, and also the 12.0 or 12.00 of a script that adds up in floating point.
// It refuses 12.000, which is twelve thousand in much of the world.
func parseCount(text []byte) (uint64, error) {
	digits := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte(".00")), []byte(".0"))
	count, err := strconv.ParseUint(string(digits), 10, 63)
	switch {
	case err == nil:
		return count, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the count %.30s is too large; scale the counts down", text)
	case len(bytes.Trim(text, "0123456789+-.,eE")) == 0:
		return 0, fmt.Errorf("the count %.30s is not a whole number from 0 up; write it with digits alone, in a smaller unit if it has a fraction", text)
	}
	return 0, fmt.Errorf("it ends in %.30q, and not in a count; write each line as `main;parse;read 12`, or start it with #", text)
}

func (s *Stacks) nameID(name []byte) profile.LocationID {
	id, known := s.nameIDs[string(name)]
	if !known {
		id = profile.LocationID(len(s.names))
		s.names = append(s.names, string(name))
		s.nameIDs[s.names[id]] = id
	}
	return id
}

// Attach adds the names to a set, as the functions of one module.
func (s *Stacks) Attach(ctx context.Context, modules *module.Set) (source.Source, error) {
	summed := source.NewSummed(s.Header, []profile.Event{source.ImportedEvent(0, EventName, profile.Count, 1)})
	m := modules.AddGiven("", "", module.WhyGiven{
		Cause:  "folded stacks hold only the names of functions",
		Remedy: "open the recording that they were made from",
	})
	locationOf := make([]profile.LocationID, len(s.names))
	for i, name := range s.names {
		location := profile.Location{Module: m.ID, Offset: m.AddPoint([]module.Position{{Function: name}})}
		locationOf[i] = summed.Location(source.Frame{Location: location})
	}
	stackOf := make([]profile.StackID, len(s.tree.Stacks))
	for id := 1; id < len(stackOf); id++ {
		stack := s.tree.Stacks[id]
		stackOf[id] = summed.Call(stackOf[stack.Parent], locationOf[stack.Location])
	}
	for _, r := range s.rows {
		cost := profile.Cost{Samples: r.count, Period: r.count}
		if err := summed.Add(source.Row{Stack: stackOf[r.stack], Thread: summed.Thread(profile.NoThread()), Cost: cost}); err != nil {
			return nil, fmt.Errorf("%s: %w; scale the counts down", s.Header.Name, err)
		}
	}
	return summed, ctx.Err()
}
