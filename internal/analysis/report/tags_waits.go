package report

import (
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/query"
)

// AreAboutWaits reports whether any key has values only for off-CPU time.
func (k Keys) AreAboutWaits() bool { return k.Has(Wait, Lock, Waker) }

// running is the value of the key wait for a sample on the CPU.
const running = "running"

// textColumn serves a key whose value is quickly had as a text.
func textColumn(text func(sample int) string) tagColumn {
	var texts query.Interner[string]
	return tagColumn{
		code:     func(sample int) uint64 { return uint64(texts.ID(text(sample))) },
		describe: func(code uint64) Tag { return Tag{Text: texts.Values[code]} },
	}
}

func openWaits(v *query.View, key Key, _ *Options) (tagColumn, error) {
	table, err := waits.Of(v)
	if err != nil {
		return tagColumn{}, err
	}
	name, otherwise := table.Waker, ""
	switch key {
	case Wait:
		name, otherwise = func(w *waits.Wait) string { return string(w.Kind()) }, running
	case Lock:
		locks, err := waits.NewLockNamer(v)
		if err != nil {
			return tagColumn{}, err
		}
		name = locks.Name
	}
	return textColumn(func(sample int) string {
		if w := table.At(sample); w != nil {
			return name(w)
		}
		return otherwise
	}), nil
}

func openParallelism(v *query.View, _ Key, _ *Options) (tagColumn, error) {
	schedule := v.Schedule()
	if len(schedule.Lives) == 0 {
		return tagColumn{}, waits.ErrNoWaits
	}
	threads := schedule.Running()
	return tagColumn{code: func(sample int) uint64 { return uint64(threads.At(v.Samples.Time[sample])) }, describe: numberTag}, nil
}
