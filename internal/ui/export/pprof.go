package export

import (
	"bufio"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// The numbers of the fields of profile.proto.
const (
	profileSampleType, profileSample, profileMapping, profileLocation, profileFunction, profileString = 1, 2, 3, 4, 5, 6
	profileTime, profileDuration, profilePeriodType, profilePeriod, profileDefaultSampleType          = 9, 10, 11, 12, 14
	valueType, valueUnit                                                                              = 1, 2
	sampleLocations, sampleValues, sampleLabel                                                        = 1, 2, 3
	labelKey, labelText, labelNumber                                                                  = 1, 2, 3
)

// Pprof writes a gzipped profile.proto. It encodes each stack as it goes, since
// google/pprof's model of them all takes hundreds of megabytes.
func Pprof(w io.Writer, v *query.View, samples *calltree.Labelled) error {
	packed := gzip.NewWriter(w)
	p := &pprofWriter{View: v, samples: samples, out: bufio.NewWriterSize(packed, 256<<10)}
	p.text("") // the format wants it first
	p.writeTypes()
	p.numberLocations()
	var entries *query.PerLocation[query.Entry]
	parallel.Do(p.writeSamples, func() { entries = p.readEntries() })
	if err := v.Err(); err != nil {
		return err
	}
	p.writeCode(entries)
	for _, text := range p.texts.Values {
		// A strict reader refuses bad UTF-8, such as a thread's name cut within a character.
		p.write(profileString, message(strings.ToValidUTF8(text, "\uFFFD")))
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	return packed.Close()
}

type pprofWriter struct {
	*query.View
	samples *calltree.Labelled
	out     *bufio.Writer // keeps its first error for Flush

	types []sampleType
	used  []profile.LocationID // in the order of their ids, which count from 1
	idOf  []uint32             // by location; 0 if no chosen stack has it
	texts query.Interner[string]
}

func (p *pprofWriter) write(field uint64, contents message) {
	_, _ = p.out.Write(message(p.out.AvailableBuffer()).nested(field, contents))
}

// text returns an index into the table of strings.
func (p *pprofWriter) text(text string) uint64 { return uint64(p.texts.ID(text)) }

// signed keeps a value within the format's int64.
func signed(value uint64) uint64 { return min(value, math.MaxInt64) }

// numberLocations goes by the order of the samples, which does not depend on the number of workers.
func (p *pprofWriter) numberLocations() {
	stacks := p.samples.Stacks
	seen := make([]bool, len(stacks))
	p.idOf = make([]uint32, len(p.Locations))
	for _, sum := range p.samples.Sums {
		for id := sum.Stack; id != profile.NoStack && !seen[id]; id = stacks[id].Parent {
			seen[id] = true
			if location := stacks[id].Location; p.idOf[location] == 0 {
				p.used = append(p.used, location)
				p.idOf[location] = uint32(len(p.used))
			}
		}
	}
}

func (p *pprofWriter) writeSamples() {
	stacks := p.samples.Stacks
	threadLabels, dataLabels := make([]message, len(p.Threads)), make([]message, len(p.samples.Data))
	var sample, list message
	for _, sum := range p.samples.Sums {
		list = list[:0]
		for id := sum.Stack; id != profile.NoStack; id = stacks[id].Parent {
			list = list.item(uint64(p.idOf[stacks[id].Location]))
		}
		sample, list = sample[:0].nested(sampleLocations, list), list[:0]
		for i := range p.types {
			list = list.item(p.types[i].valueOf(sum.Event, sum.Cost))
		}
		if thread := p.Threads[sum.Thread]; threadLabels[sum.Thread] == nil && thread != profile.NoThread() {
			threadLabels[sum.Thread] = slices.Concat(p.textLabel("thread", thread.Name), p.numberLabel("pid", thread.PID), p.numberLabel("tid", thread.TID))
		}
		if data := p.samples.Data[sum.Data]; dataLabels[sum.Data] == nil {
			dataLabels[sum.Data] = slices.Concat(p.textLabel("type", data.Type), p.textLabel("field", data.Field))
		}
		sample = append(append(sample.nested(sampleValues, list), threadLabels[sum.Thread]...), dataLabels[sum.Data]...)
		if sum.Labels != 0 {
			for _, label := range p.LabelSets[sum.Labels] {
				// The labels of an earlier export are not written twice.
				if isRenewed := len(dataLabels[sum.Data]) > 0 && (label.Key == "type" || label.Key == "field"); !isRenewed {
					sample = append(sample, p.textLabel(label.Key, label.Value)...)
				}
			}
		}
		p.write(profileSample, sample)
	}
}

func (p *pprofWriter) textLabel(key, text string) message {
	if text == "" {
		return nil
	}
	return message{}.nested(sampleLabel, message{}.number(labelKey, p.text(key)).number(labelText, p.text(text)))
}

func (p *pprofWriter) numberLabel(key string, value int32) message {
	return message{}.nested(sampleLabel, message{}.number(labelKey, p.text(key)).number(labelNumber, uint64(value)))
}
