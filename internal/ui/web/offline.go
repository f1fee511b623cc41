package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// detailedEvents have more than their lists, timeline and trees in an offline page: the first
// on show, the one that waits lead to, and those with the most samples. A recording of all system calls has hundreds.
const detailedEvents = 4

// What an offline page holds for each of those.
const (
	hottestBySelf  = 40
	hottestInlined = 15
	hottestByTotal = 20
	// alwaysExported of each of those lists are there even if they are too cheap for the trees to show.
	alwaysExported = 5
	hottestTypes   = 20
	hottestFields  = 4 // of each type, with a flame graph and the code that touches it most
	// hotPercent of all cost earns a call or an inlined copy in those functions its own code.
	hotPercent = 1
	// tableNodes is how much of a tree the page asks for to show callers and callees.
	tableNodes = 600
)

// WriteOffline writes the page as one file that needs no server. It holds the summary,
// the timeline and the trees of each event, and for the main events the details of the hottest functions and types.
func (s *Site) WriteOffline(ctx context.Context, w io.Writer) error {
	book := &answerBook{ctx: ctx, site: s, answers: map[string][]byte{}}
	described, err := book.add(ask("recording", nil))
	if err != nil {
		return err
	}
	recording := described[0].(recordingAnswer)
	if recording.HasWaits {
		if err := book.addThreads("waits", recording); err != nil {
			return err
		}
	}
	if recording.CanShare {
		if err := book.addThreads("sharing", recording); err != nil {
			return err
		}
	}
	samplesOf := func(e event) uint64 {
		if e.Name == recording.Event || e.Name == profile.OffCPUEvent {
			return math.MaxUint64
		}
		return e.Total[0]
	}
	events := slices.SortedStableFunc(slices.Values(recording.Events), func(x, y event) int { return cmp.Compare(samplesOf(y), samplesOf(x)) })
	for rank, e := range events {
		var common url.Values
		if e.Name != recording.Event {
			if s.options.Filter.Event != "" {
				continue
			}
			common = url.Values{"event": {e.Name}}
		}
		if err := book.addEvent(common, rank < detailedEvents); err != nil {
			return err
		}
	}
	// Marshal escapes "<", and writes the packed answers in base64.
	answers, err := json.Marshal(book.answers)
	if err != nil {
		return err
	}
	return writePage(w, answers)
}

type question struct {
	name       string
	parameters url.Values
}

// ask returns a question with the common parameters, and pairs of names and values.
func ask(name string, common url.Values, pairs ...string) question {
	q := question{name, url.Values{}}
	maps.Copy(q.parameters, common)
	for pair := range slices.Chunk(pairs, 2) {
		q.parameters.Set(pair[0], pair[1])
	}
	return q
}

// key is what the page looks an answer up by. Nothing is escaped, since Go and browsers do that differently.
func (q question) key() string {
	parts := []string{q.name}
	for _, name := range slices.Sorted(maps.Keys(q.parameters)) {
		parts = append(parts, name+"="+q.parameters.Get(name))
	}
	return strings.Join(parts, "\n")
}

// answerBook collects answers as gzipped JSON, each alone, so that the page unpacks only what it shows.
type answerBook struct {
	ctx     context.Context
	site    *Site
	answers map[string][]byte
	packers []*gzip.Writer // one for each worker, since making one clears a megabyte
}

// failure stands in for an answer that a server would have refused.
type failure struct {
	Error string `json:"error"`
}

// add returns the answers, and the first failure among them.
func (b *answerBook) add(questions ...question) ([]any, error) {
	answers, packed, errs := make([]any, len(questions)), make([]bytes.Buffer, len(questions)), make([]error, len(questions))
	for len(b.packers) < parallel.Workers(len(questions)) {
		b.packers = append(b.packers, gzip.NewWriter(nil))
	}
	parallel.Each(len(questions), func(worker, i int) {
		if answers[i], errs[i] = b.site.answer(b.ctx, questions[i].name, questions[i].parameters); errs[i] != nil {
			answers[i] = failure{errs[i].Error()}
		}
		// Neither can fail: the values are plain, and the writer is memory.
		packer := b.packers[worker]
		packer.Reset(&packed[i])
		_ = structured.Write(packer, answers[i])
		_ = packer.Close()
	})
	for i, q := range questions {
		b.answers[q.key()] = packed[i].Bytes()
	}
	return answers, cmp.Or(errs...)
}

func (b *answerBook) addEvent(common url.Values, isDetailed bool) error {
	lists, err := b.add(
		ask("functions", common, "order", "self"), ask("functions", common, "order", "inlined"), ask("functions", common, "order", "total"),
		ask("timeline", common), ask("tree", common), ask("tree", common, "up", "1"),
	)
	if err != nil || !isDetailed {
		return err
	}
	var ids []string
	for i, most := range [...]int{hottestBySelf, hottestInlined, hottestByTotal} {
		list := lists[i].(functionsAnswer)
		rows := list.Rows
		for rank, row := range rows[:min(len(rows), most)] {
			if rank < alwaysExported || float64(row.Total[1]) >= leastShare*float64(list.Base[1]) {
				ids = append(ids, row.ID)
			}
		}
	}
	found, err := b.add(ask("findings", common), ask("trust", common), ask("heat", common))
	if err != nil {
		return err
	}
	blamed, types := found[0].(findingsAnswer).leads()
	touching, err := b.addTypes(common, types)
	if err != nil {
		return err
	}
	ids = slices.Concat(ids, touching, blamed)
	listed, err := b.addFunctions(common, ids)
	if err != nil {
		return err
	}
	// From there, one click must reach whatever is hot.
	var onward []string
	var copies []question
	for _, code := range listed {
		onward = append(onward, code.hotNeighbours()...)
		for _, number := range code.hotCopies() {
			copies = append(copies, ask("code", common, "fn", code.ID, "copy", strconv.Itoa(number)))
		}
	}
	if _, err := b.addDetails(copies); err != nil {
		return err
	}
	_, err = b.addFunctions(common, slices.DeleteFunc(onward, func(id string) bool { return slices.Contains(ids, id) }))
	return err
}

// addFunctions adds the code, callers and callees of functions, and returns the code.
func (b *answerBook) addFunctions(common url.Values, ids []string) (listed []*codeAnswer, err error) {
	var details []question
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		nodes := strconv.Itoa(tableNodes)
		details = append(details, ask("code", common, "fn", id),
			ask("tree", common, "fn", id, "nodes", nodes), ask("tree", common, "fn", id, "nodes", nodes, "up", "1"))
	}
	answers, err := b.addDetails(details)
	for _, answer := range answers {
		if code, ok := answer.(*codeAnswer); ok {
			listed = append(listed, code)
		}
	}
	return listed, err
}

// addDetails takes code that cannot be listed for no failure of the export: the page gives the reason in its place.
func (b *answerBook) addDetails(questions []question) ([]any, error) {
	answers, err := b.add(questions...)
	if errors.Is(err, explorer.ErrChanged) {
		return nil, err
	}
	return answers, b.ctx.Err()
}

func isHot(part, whole cost) bool { return part[1] > 0 && part[1] >= whole[1]/100*hotPercent }

// hotNeighbours returns the functions that the code's hot calls lead to, and those that hold its hot copies.
func (c *codeAnswer) hotNeighbours() (ids []string) {
	all := &c.Instructions
	for i, note := range all.Notes {
		if destination := all.DistinctNotes[note].Destination; destination != "" && isHot(all.Total.at(i), c.Base) {
			ids = append(ids, destination)
		}
		for _, callee := range all.Callees[i] {
			if isHot(callee.Cost, c.Base) {
				ids = append(ids, callee.ID)
			}
		}
	}
	for _, inlined := range c.Copies {
		if isHot(inlined.Total, c.Base) {
			ids = append(ids, inlined.Host.ID)
		}
	}
	return ids
}

func (c *codeAnswer) hotCopies() (numbers []int) {
	if len(c.Copies) == 1 {
		return nil // the page offers no choice
	}
	for _, inlined := range c.Copies {
		if isHot(inlined.Total, c.Base) {
			numbers = append(numbers, inlined.Number)
		}
	}
	return numbers
}

// addTypes returns the functions that touch the hottest fields most.
func (b *answerBook) addTypes(common url.Values, ids []string) (functions []string, err error) {
	list, err := b.add(ask("types", common))
	if err != nil {
		return nil, err
	}
	rows := list[0].(typesAnswer).Rows
	ids = append(ids, each(rows[:min(len(rows), hottestTypes)], func(row typeRow) string { return row.ID })...)
	layouts, err := b.add(each(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) question { return ask("type", common, "type", id) })...)
	if err != nil {
		return nil, err
	}
	var flames []question
	for _, answer := range layouts {
		t := answer.(layoutAnswer)
		paths := []string{""}
		touched := slices.DeleteFunc(t.Members, func(m member) bool { return len(m.Sites) == 0 })
		slices.SortStableFunc(touched, func(x, y member) int { return cmp.Compare(y.Cost[1], x.Cost[1]) })
		for _, m := range touched[:min(len(touched), hottestFields)] {
			functions = append(functions, m.Sites[0].Function.ID)
			// A member within a base class or a nested struct makes those hot too.
			steps := strings.Split(m.Path, ".")
			for i := range steps {
				paths = append(paths, strings.Join(steps[:i+1], "."))
			}
		}
		for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
			flame := ask("tree", common, "data", t.ID)
			if path != "" {
				flame.parameters.Set("member", path)
			}
			flames = append(flames, flame, ask("tree", flame.parameters, "up", "1"))
		}
	}
	_, err = b.add(flames...)
	return functions, err
}
