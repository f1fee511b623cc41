// Package progress carries news of long work to whoever can show it.
package progress

// Func hears that done of total bytes of a stage are finished; total is 0 when
// it is unknown. It may be called from several goroutines at once.
type Func func(stage string, done, total int64)

// Report calls f, which may be nil.
func (f Func) Report(stage string, done, total int64) {
	if f != nil {
		f(stage, done, total)
	}
}
