package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// ParseLabel reads KEY=VALUE. An empty value stands for the samples that lack the key.
func ParseLabel(text string) (profile.Label, error) {
	key, value, found := strings.Cut(text, "=")
	if !found || key == "" {
		return profile.Label{}, fmt.Errorf("%q is not KEY=VALUE; `hotlens info` lists the labels", text)
	}
	return profile.Label{Key: key, Value: value}, nil
}

// LabelValue returns the value of a key in a set of labels, or "".
func LabelValue(set []profile.Label, key string) string {
	for _, label := range set {
		if label.Key == key {
			return label.Value
		}
	}
	return ""
}

// allowsLabels wants one of the filter's values for each of its keys.
func (f *Filter) allowsLabels(set []profile.Label) bool {
	for _, wanted := range f.Labels {
		if !slices.Contains(f.Labels, profile.Label{Key: wanted.Key, Value: LabelValue(set, wanted.Key)}) {
			return false
		}
	}
	return true
}

// labelTest returns whether the view keeps a sample for its labels, or nil if it keeps all.
func (v *View) labelTest() func(sample int) bool {
	if len(v.Filter.Labels) == 0 {
		return nil
	}
	if v.Samples.Labels == nil {
		keeps := v.Filter.allowsLabels(nil)
		return func(int) bool { return keeps }
	}
	keeps := make([]bool, len(v.LabelSets))
	for id, set := range v.LabelSets {
		keeps[id] = v.Filter.allowsLabels(set)
	}
	return func(sample int) bool { return keeps[v.Samples.Labels[sample]] }
}

// LabelValues returns the values that each key has in any sample, sorted.
func (s *Subject) LabelValues() map[string][]string {
	values := map[string][]string{}
	for _, set := range s.LabelSets {
		for _, label := range set {
			values[label.Key] = append(values[label.Key], label.Value)
		}
	}
	for key, list := range values {
		slices.Sort(list)
		values[key] = slices.Compact(list)
	}
	return values
}

// CheckLabelKey fails if no sample has a label with that key.
func (s *Subject) CheckLabelKey(key string) error {
	switch values := s.LabelValues(); {
	case len(values) == 0:
		return errors.New("no sample has a label; only a pprof profile has labels, where the program set them")
	case values[key] == nil:
		return fmt.Errorf("no sample has the label %q; the labels are %s", key, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	}
	return nil
}

func (v *View) unmatchedLabels() (warnings []string) {
	for _, label := range v.Filter.Labels {
		if err := v.CheckLabelKey(label.Key); err != nil {
			warnings = append(warnings, fmt.Sprintf("--label %s=%s: %v", label.Key, label.Value, err))
		} else if values := v.LabelValues()[label.Key]; label.Value != "" && !slices.Contains(values, label.Value) {
			warnings = append(warnings, fmt.Sprintf("--label %s=%s matches nothing in the recording%s", label.Key, label.Value, Suggest(label.Value, values)))
		}
	}
	return warnings
}
