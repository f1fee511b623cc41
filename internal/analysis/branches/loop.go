package branches

// Loop is what the records say of a loop, with the loops inside it.
type Loop struct {
	// Repeats counts the times that it went back to its header, and Exits the times that it was left.
	Repeats, Exits uint64

	sampling                      sampling
	executed, taken, mispredicted uint64
	cycles, timedInstructions     float64
	timedHeaders                  uint64
}

const (
	// fewestExits keeps a trip count from resting on chance: with 10 exits, it is uncertain by a third.
	fewestExits = 10
	// exitBias allows for samples by time that crowd around the end of a long loop. A loop of 256 iterations has been seen to measure 85.
	exitBias = 4
)

// Iterations returns how often the header runs for each time that the loop is entered. It returns false if the
// records show too few exits, or if the loop is longer than a sample's records and the samples are not spread evenly over it.
func (l *Loop) Iterations() (float64, bool) {
	fitsASample := l.taken <= l.Exits*uint64(l.sampling.depth)
	return float64(l.Repeats+l.Exits) / float64(max(1, l.Exits)), l.Exits >= fewestExits && (fitsASample || l.sampling.isEven)
}

// LeastIterations returns a number that the mean of a long loop is very likely above.
func (l *Loop) LeastIterations() uint64 { return l.Repeats / max(2*fewestExits, exitBias*l.Exits) }

// Cycles returns the time of an iteration, without that of the functions it calls.
func (l *Loop) Cycles() (float64, bool) {
	return l.cycles / float64(max(1, l.timedHeaders)), l.timedHeaders > 0
}

// IPC returns the instructions per cycle. It is known where Cycles is.
func (l *Loop) IPC() float64 { return l.timedInstructions / max(1, l.cycles) }

// Loop measures the loop that has a header and holds some instructions. It returns nil if no run lies in it.
func (f *Function) Loop(header int, holds func(instruction int) bool) *Loop {
	l := &Loop{sampling: f.sampling}
	follow := func(from, to int, count uint64) {
		switch {
		case !holds(from):
		case to == header:
			l.Repeats += count
		case to < 0 || !holds(to):
			l.Exits += count
		}
	}
	for _, r := range f.runs {
		var inside uint64
		for i := r.first; i <= r.last; i++ {
			if holds(i) {
				inside++
			}
			if i < r.last {
				follow(i, i+1, r.count)
			}
		}
		if r.isCall {
			follow(r.last, r.last+1, r.count) // a call can be the last instruction before the header
		} else {
			follow(r.last, r.to, r.count)
		}
		if r.first <= header && header <= r.last {
			l.timedHeaders += r.timed
		}
		// A run that enters or leaves the loop shares its time out by instructions.
		l.cycles += float64(r.cycles) * float64(inside) / float64(r.last-r.first+1)
		l.timedInstructions += float64(r.timed * inside)
		l.executed += r.count * inside
		if holds(r.last) {
			l.taken += r.count
			l.mispredicted += r.mispredicted
		}
	}
	if l.executed == 0 {
		return nil
	}
	return l
}

// The costs behind MispredictedShare, in cycles. Current cores lose 10 to 20 at each wrong guess, and otherwise run about two instructions a cycle.
const (
	missCycles        = 15
	instructionCycles = 0.5
)

// MispredictedShare estimates the part of the time in the loop's own code that mispredicted branches take, from 0 to 1.
func (l *Loop) MispredictedShare() float64 {
	lost := missCycles * float64(l.mispredicted)
	all := lost + instructionCycles*float64(l.executed)
	if l.timedInstructions > 0 {
		all = l.cycles * float64(l.executed) / l.timedInstructions
	}
	return min(1, lost/all)
}
