package structured

import "github.com/hotlens/hotlens/internal/analysis/report"

// Tags are the fields of a row for the keys that are read from each sample.
type Tags struct {
	Labels map[string]string `json:"labels,omitempty"`

	Mem         string  `json:"mem,omitempty"`
	Snoop       string  `json:"snoop,omitempty"`
	TLB         string  `json:"tlb,omitempty"`
	Locked      string  `json:"locked,omitempty"`
	Blocked     string  `json:"blocked,omitempty"`
	LocalWeight *uint64 `json:"local_weight,omitempty"`
	Time        *uint64 `json:"time,omitempty"`
	Parent      string  `json:"parent,omitempty"`

	Wait          string `json:"wait,omitempty"`
	Lock          string `json:"lock,omitempty"`
	Waker         string `json:"waker,omitempty"`
	Variable      string `json:"variable,omitempty"`
	DataSymbol    string `json:"symbol_daddr,omitempty"`
	DataDSO       string `json:"dso_daddr,omitempty"`
	DataCacheLine string `json:"dcacheline,omitempty"`
	Parallelism   uint64 `json:"parallelism,omitempty"`
}

func newTags(tags report.Tags) *Tags {
	out := &Tags{}
	for _, tag := range tags {
		if label, ok := tag.Key.Label(); ok {
			if out.Labels == nil {
				out.Labels = map[string]string{}
			}
			out.Labels[label] = tag.Text
		}
		switch tag.Key {
		case report.MemoryLevel:
			out.Mem = tag.Text
		case report.Snoop:
			out.Snoop = tag.Text
		case report.TLB:
			out.TLB = tag.Text
		case report.Locked:
			out.Locked = tag.Text
		case report.Blocked:
			out.Blocked = tag.Text
		case report.Time:
			out.Time = &tag.Number
		case report.Parent:
			out.Parent = tag.Text
		case report.Latency:
			out.LocalWeight = &tag.Number
		case report.Wait:
			out.Wait = tag.Text
		case report.Lock:
			out.Lock = tag.Text
		case report.Waker:
			out.Waker = tag.Text
		case report.Variable:
			out.Variable = tag.Text
		case report.DataSymbol:
			out.DataSymbol = tag.Text
		case report.DataDSO:
			out.DataDSO = tag.Text
		case report.DataCacheLine:
			out.DataCacheLine = tag.Text
		case report.Parallelism:
			out.Parallelism = tag.Number
		}
	}
	return out
}
