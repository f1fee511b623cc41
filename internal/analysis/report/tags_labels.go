package report

import (
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

// labelPrefix and the key of a label make a sort key, such as label:route.
const labelPrefix = "label:"

// Label returns the key of the label that a sort key groups by, if it is such a one.
func (k Key) Label() (string, bool) {
	label, ok := strings.CutPrefix(string(k), labelPrefix)
	return label, ok && label != ""
}

func openLabel(v *query.View, key Key, _ *Options) (tagColumn, error) {
	label, _ := key.Label()
	return tagColumn{
		code:     func(sample int) uint64 { return uint64(v.Samples.Labels[sample]) },
		describe: func(set uint64) Tag { return Tag{Text: query.LabelValue(v.LabelSets[set], label)} },
	}, v.CheckLabelKey(label)
}
