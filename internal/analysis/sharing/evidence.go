// Package sharing finds the cache lines that threads use at the same time while one of them writes.
//
// A core must own a line to write it, so such a line moves between cores all the time. The sharing
// is true if the threads use the same bytes, and false if their bytes only happen to be neighbours.
// The evidence is the real addresses of samples, and the processor's own word (HITM) where it has one.
package sharing

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Verdict says how a sample's cache line was shared. The values are those of the JSON.
type Verdict string

// The verdicts.
const (
	NoEvidence Verdict = ""
	// Private is a line that has many samples, and that no other thread wrote around them.
	Private Verdict = "private"
	True    Verdict = "true"
	False   Verdict = "false"
	// Unknown is a line that came from another core's cache, whose user was not sampled.
	Unknown Verdict = "unknown"
)

// IsShared reports whether the line moved between cores.
func (v Verdict) IsShared() bool { return v == True || v == False || v == Unknown }

const (
	// window, in nanoseconds, is how close two samples must be to count as simultaneous. It spans a
	// hundred samples at the usual rate, since a thread that writes seldom is also sampled seldom.
	window = 100_000_000
	// leastHandovers tells sharing from data that one thread fills and hands on, which has one or two.
	leastHandovers = 4
	// leastPrivate is so many samples that a second busy user of their line would have had some too.
	leastPrivate = 20
)

// access is a sample that has a data address.
type access struct {
	row  int
	cost profile.Cost
	time uint64
	line lineKey
	user user
	// bytes has a bit for each 64th of the line that it touches.
	bytes   uint64
	writes  bool
	isHITM  bool
	verdict Verdict
}

// user is a thread, or in Go a goroutine, which takes its data along when it moves to another thread.
type user struct {
	pid, tid  int32
	goroutine uint32
}

// lineKey names a line by its process and address, or for shared memory by its file and offset.
type lineKey struct {
	memory  int32 // a pid, or less than 0 for a shared region
	address addr.Runtime
}

// Evidence is the verdict on every sample of a view that has a data address.
type Evidence struct {
	view      *query.View
	addresses []profile.DataAddress
	accesses  []access // by line, and then by time
	// Events are those whose samples were looked at. Total is all their cost, and Addressed the part that has an address.
	Events           []profile.EventID
	Total, Addressed profile.Cost
	hitms            uint64
}

// Gather judges the samples of the view's main event, or of all its events that sample memory.
// A filter on code or threads chooses what is reported, but the other side of a conflict counts wherever it is.
func Gather(v *query.View) (*Evidence, error) {
	addresses, err := v.DataAddresses()
	if err != nil {
		return nil, err
	}
	e := &Evidence{view: v, addresses: addresses, Events: eventsOf(v)}
	var regions query.Interner[string]
	totals := v.InScope().EachSample(e.Events, func(row int, cost profile.Cost) {
		if addresses[row].Use.Has(profile.Accessed) {
			e.add(row, cost, &regions)
		}
	})
	for _, event := range e.Events {
		e.Total.Add(totals[event])
	}
	slices.SortFunc(e.accesses, func(a, b access) int {
		if a.line != b.line {
			return cmp.Or(cmp.Compare(a.line.memory, b.line.memory), cmp.Compare(a.line.address, b.line.address))
		}
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.row, b.row))
	})
	e.eachLine(judge)
	return e, v.Err()
}

// eventsOf takes loads and stores together, which perf c2c records as two events.
func eventsOf(v *query.View) []profile.EventID {
	if main := v.MainEvent(); !v.Events[main].HasMemory {
		return []profile.EventID{main}
	}
	return slices.DeleteFunc(v.SampledEvents(), func(e profile.EventID) bool { return !v.Events[e].HasMemory })
}

func (e *Evidence) add(row int, cost profile.Cost, regions *query.Interner[string]) {
	v, data := e.view, &e.addresses[row]
	thread, size := &v.Threads[v.Samples.Thread[row]], addr.Runtime(v.CacheLine())
	a := access{
		row: row, cost: cost, time: v.Samples.Time[row], writes: data.Use.Has(profile.Written),
		line: lineKey{max(0, thread.PID), data.Address}, user: user{pid: thread.PID, tid: thread.TID},
	}
	const firstKernelAddress = 1 << 63
	switch {
	case data.Region != nil && data.Region.Kind == profile.SharedRegion:
		a.line = lineKey{-1 - regions.ID(data.Region.Name), data.Address - data.Region.Base}
	case data.Address >= firstKernelAddress:
		a.line.memory = 0 // all processes have the same kernel
	}
	if data.Goroutine != 0 {
		a.user = user{pid: thread.PID, goroutine: data.Goroutine}
	}
	offset := a.line.address % size
	a.line.address -= offset
	last := min(offset+addr.Runtime(max(1, data.Size)), size) - 1
	for part := offset * 64 / size; part <= last*64/size; part++ {
		a.bytes |= 1 << part
	}
	if v.Samples.Memory != nil {
		source := v.Samples.Memory[row].Source
		a.isHITM = source.IsHITM() || source.IsFromPeer()
	}
	if a.isHITM {
		e.hitms += cost.Samples
	}
	e.Addressed.Add(cost)
	e.accesses = append(e.accesses, a)
}

func (e *Evidence) eachLine(visit func([]access)) {
	for rest := e.accesses; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].line == rest[0].line {
			count++
		}
		visit(rest[:count])
		rest = rest[count:]
	}
}

// Verdicts returns the verdict on each sample that has one, by row.
func (e *Evidence) Verdicts() map[int]Verdict {
	verdicts := map[int]Verdict{}
	for i := range e.accesses {
		if a := &e.accesses[i]; a.verdict != NoEvidence {
			verdicts[a.row] = a.verdict
		}
	}
	return verdicts
}

// judge gives its verdict on the accesses of one line, which are in the order of time.
func judge(line []access) {
	if len(line) == 1 && !line[0].isHITM {
		return
	}
	contended := make([]bool, len(line))
	handovers := markContended(line, contended)
	used := bytesByUser(line)
	for i := range line {
		switch a := &line[i]; {
		case a.isHITM || contended[i] && handovers >= leastHandovers:
			a.verdict = used.verdictOn(a)
		case !contended[i] && len(line) >= leastPrivate:
			a.verdict = Private
		}
	}
}

// markContended marks the accesses that another user's comes close to, where either of the two writes.
// It returns how often the line changes hands between such accesses.
func markContended(line []access, contended []bool) (handovers int) {
	for _, order := range [...]func([]access) iter.Seq2[int, access]{slices.All[[]access], slices.Backward[[]access]} {
		var anyAccess, write latest
		for i, a := range order(line) {
			if write.isNear(&a) || a.writes && anyAccess.isNear(&a) {
				contended[i] = true
			}
			anyAccess.note(&a)
			if a.writes {
				write.note(&a)
			}
		}
	}
	for i := 1; i < len(line); i++ {
		a, b := &line[i-1], &line[i]
		if a.user != b.user && (a.writes || b.writes) && b.time-a.time <= window {
			handovers++
		}
	}
	return handovers
}

// latest keeps the last time of the last two different users, so that one of them is never the asker.
type latest [2]struct {
	user  user
	time  uint64
	isSet bool
}

func (l *latest) note(a *access) {
	if l[0].user != a.user {
		l[1] = l[0]
	}
	l[0].user, l[0].time, l[0].isSet = a.user, a.time, true
}

func (l *latest) isNear(a *access) bool {
	other := l[0]
	if other.user == a.user {
		other = l[1]
	}
	return other.isSet && max(other.time, a.time)-min(other.time, a.time) <= window
}

// usedBytes tells which bytes of a line have users other than a given one.
type usedBytes struct {
	touched, written byteUsers
}

type byteUsers struct {
	byUser        map[user]uint64
	once, several uint64 // the bytes that have at least one user, and at least two
}

func (b *byteUsers) add(a *access) {
	fresh := a.bytes &^ b.byUser[a.user]
	b.byUser[a.user] |= fresh
	b.several |= b.once & fresh
	b.once |= fresh
}

func (b *byteUsers) ofOthers(u user) uint64 { return b.several | b.once&^b.byUser[u] }

// bytesByUser goes by the whole recording. A moment has too few samples to show that two users never meet.
func bytesByUser(line []access) usedBytes {
	used := usedBytes{byteUsers{byUser: map[user]uint64{}}, byteUsers{byUser: map[user]uint64{}}}
	for i := range line {
		used.touched.add(&line[i])
		if line[i].writes {
			used.written.add(&line[i])
		}
	}
	return used
}

func (u *usedBytes) verdictOn(a *access) Verdict {
	rivals := u.written.ofOthers(a.user)
	// The processor can vouch for a write that was not sampled. Any other user may then have made it.
	if a.writes || rivals == 0 {
		rivals = u.touched.ofOthers(a.user)
	}
	switch {
	case rivals == 0:
		return Unknown
	case rivals&a.bytes != 0:
		return True
	}
	return False
}
