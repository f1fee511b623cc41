package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

// Tag is a row's value of a key that is read from each sample, such as where a load found its data.
type Tag struct {
	Key  Key
	Text string // as every output form shows it; it must own its memory
	// Number is the value of a key whose values are numbers, and otherwise 0.
	Number uint64
}

// Tags are those of a row, in the order of the sort keys.
type Tags []Tag

// Tag returns the tag of a key, or the zero one.
func (t Tags) Tag(key Key) Tag {
	if i := slices.IndexFunc(t, func(tag Tag) bool { return tag.Key == key }); i >= 0 {
		return t[i]
	}
	return Tag{}
}

func (t Tags) compare(other Tags) int {
	return slices.CompareFunc(t, other, func(x, y Tag) int {
		return cmp.Or(cmp.Compare(x.Number, y.Number), strings.Compare(x.Text, y.Text))
	})
}

// tagKey describes a key whose values are tags. Keys.go lists them all.
type tagKey struct {
	key      Key
	heading  string
	isNumber bool
	// needsNames tells that its values take opening the binaries.
	needsNames bool
	// open prepares to read the view's samples. It fails if the recording cannot give the key.
	open func(v *query.View, key Key, options *Options) (tagColumn, error)
	// ofBranch takes the place of open for a key about branch records.
	ofBranch func(*BranchID) Tag
}

// tagColumn gives the tags of one key. Only one goroutine calls it.
type tagColumn struct {
	// code returns what a sample's tag follows from, such as its index in a side table.
	code func(sample int) uint64
	// describe is called once for each code, and need not set Key. Codes with equal tags share a row.
	describe func(code uint64) Tag
}

// tagger numbers the combinations of tags that samples have. A combination is a shorter one and one more tag.
type tagger struct {
	columns      []openColumn
	tags         query.Interner[Tag]
	combinations query.Interner[combination]
}

type openColumn struct {
	tagColumn
	key     Key
	tagOf   map[uint64]uint32 // by code
	extends map[combination]uint64
}

type combination struct {
	rest uint64 // a shorter combination; before the first tag, the number that the caller started from
	tag  uint64
}

// newTagger returns nil if no key has tags.
func newTagger(v *query.View, options *Options) (*tagger, error) {
	var columns []openColumn
	for _, key := range options.Keys {
		described := tagKeyOf(key)
		if described == nil {
			continue
		}
		if described.ofBranch != nil {
			if options.Branches == NoBranches {
				return nil, fmt.Errorf("the key %s is about branch records, and only `hotlens report -b` reads those", key)
			}
			continue
		}
		column, err := described.open(v, key, options)
		if err != nil {
			return nil, err
		}
		columns = append(columns, openColumn{column, key, map[uint64]uint32{}, map[combination]uint64{}})
	}
	if columns == nil {
		return nil, nil
	}
	return &tagger{columns: columns}, nil
}

// number returns one number for start and a sample's tags together.
func (t *tagger) number(start uint64, sample int) uint64 {
	id := start
	for i := range t.columns {
		column := &t.columns[i]
		coded := combination{id, column.code(sample)}
		longer, known := column.extends[coded]
		if !known {
			longer = uint64(t.combinations.ID(combination{id, uint64(t.tagID(column, coded.tag))}))
			column.extends[coded] = longer
		}
		id = longer
	}
	return id
}

func (t *tagger) tagID(column *openColumn, code uint64) uint32 {
	id, known := column.tagOf[code]
	if !known {
		tag := column.describe(code)
		tag.Key = column.key
		id = uint32(t.tags.ID(tag))
		column.tagOf[code] = id
	}
	return id
}

// split undoes number.
func (t *tagger) split(id uint64) (start uint64, tags Tags) {
	tags = make(Tags, len(t.columns))
	for i := range slices.Backward(tags) {
		last := t.combinations.Values[id]
		tags[i] = t.tags.Values[last.tag]
		id = last.rest
	}
	return id, tags
}
