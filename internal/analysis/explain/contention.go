package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/profile"
)

// Contention is time in atomic instructions and locks that threads share.
const Contention Kind = "contention"

func contentionKind() kind {
	return kind{name: Contention, needsTime: true, find: findContention, library: append(lockWaits(), lockCalls()...)}
}

func lockCalls() names {
	return namesOf(
		"pthread_mutex_lock* pthread_mutex_unlock* pthread_mutex_trylock pthread_rwlock_* pthread_spin_* mtx_lock mtx_unlock",
		"std::mutex::* std::recursive_mutex::* std::shared_mutex::* std::sys::sync::mutex::* std::sys::sync::rwlock::* parking_lot::raw_*",
		"sync.(*Mutex).* sync.(*RWMutex).* internal/sync.(*Mutex).*",
	)
}

// lockWaits run only when a lock is found taken, or has a waiter to wake.
func lockWaits() names {
	return namesOf(
		"lll_lock_wait* lll_lock_wake* lll_unlock_wake* std::sys::sync::mutex::futex::Mutex::lock_contended std::sys::sync::mutex::futex::Mutex::wake",
		"std::sys::sync::rwlock::futex::RwLock::read_contended std::sys::sync::rwlock::futex::RwLock::write_contended parking_lot::raw_mutex::RawMutex::lock_slow",
		"sync.(*Mutex).lockSlow sync.(*Mutex).unlockSlow internal/sync.(*Mutex).lockSlow internal/sync.(*Mutex).unlockSlow sync.runtime_SemacquireRWMutex*",
	)
}

func findContention(q *inquiry) {
	q.findContendedLocks()
	q.findSharedAtomics()
	q.examineLoops(judgeSpinning)
}

// judgeSpinning finds a loop that changes nothing and reads the same memory each time, so that only another thread can end it.
func judgeSpinning(l *hotLoop) *verdict {
	e := l.estimate
	if e == nil || len(e.Chains) > 0 || len(l.Calls)+len(l.SystemCalls) > 0 {
		return nil
	}
	loads := l.accesses(func(a loop.Access) bool { return a.Pattern == loop.Fixed && slices.Contains(e.Path, a.Inst) })
	// Anything else may have state that no chain shows, as x87 registers and the time stamp counter do.
	doesWork := func(i int) bool {
		in := &l.Insts[i]
		isPlain := in.Op != disasm.OpOther || in.Flow != disasm.FlowNext || slices.Contains([]string{"pause", "yield", "isb"}, l.mnemonic(i))
		return !isPlain || in.Mem.Is(disasm.MemWrite)
	}
	if len(loads) == 0 || len(loads) < len(l.Accesses) || e.OneOfSeveral || slices.ContainsFunc(e.Path, doesWork) {
		return nil
	}
	return &verdict{
		kind: Contention, title: "Spinning", culprits: l.hits,
		evidence: fmt.Sprintf("The loop changes nothing, and only repeats %s until another thread writes there.", l.quote(loads[0])),
		advice: remedy{
			general: "Sleep while waiting, on a mutex or a condition variable, or make the wait shorter. Spinning pays only if each thread has a core and the wait is brief.",
			golang:  "Wait on a sync.Mutex or a channel, or make the wait shorter. Spinning pays only if each goroutine has a core and the wait is brief.",
		},
	}
}

func (q *inquiry) findContendedLocks() {
	all := q.unclaimedIn(Contention)
	if !q.isMaterial(all.cost()) {
		return
	}
	// A lock that each thread has to itself never takes the slow path, however dear its atomic instructions are.
	const leastWaiting = 3 // per cent
	waiting := q.through(all, append(lockWaits(), kernelEntries()...)).percentOf(all)
	threads := q.threadsAtOnce(all)
	evidence := fmt.Sprintf("The time is in %s.", spentIn(all, libraryName))
	switch {
	case waiting >= leastWaiting:
		evidence += fmt.Sprintf(" %.0f%% of it is on the path that is taken only when another thread has the lock.", waiting)
	case threads > 1 && q.through(all, namesOf("pthread_spin_lock pthread_rwlock_* sync.(*RWMutex).R* std::sys::sync::rwlock::*")).percentOf(all) >= majority:
		evidence += fmt.Sprintf(" %d threads are in it at the same time, and even a reader writes to the lock.", threads)
	case threads > 1 && q.isMaterial(q.withVerdict(all, sharing.True).cost()):
		evidence += fmt.Sprintf(" %d threads take the same lock in turn, so its cache line moves between their cores.", threads)
	default:
		return
	}
	q.report(all, verdict{kind: Contention, title: "Contention for a lock", evidence: evidence + spread(all), advice: remedy{
		general: "Take the lock less often: let each thread gather its results and merge them once, or split the data into parts with a lock each.",
		golang:  "Take the lock less often: let each goroutine gather its results and merge them once, or split the data into parts with a lock each.",
	}})
}

func (q *inquiry) findSharedAtomics() {
	all := q.atomics()
	if !q.isMaterial(all.cost()) {
		return
	}
	first := dearestLine(all)
	threads := q.threadsAtOnce(all)
	if threads < 2 || q.isPrivate(all) {
		return
	}
	dearest := groupBy(first, func(h *hit) *location { return h.leaf })[0].key
	c := q.codeAt(dearest.Place)
	v := verdict{kind: Contention, title: "Contention for an atomic variable", advice: remedy{
		general: "Let each thread count in a variable of its own, and add them up at the end or now and then.",
		golang:  "Let each goroutine count in a variable of its own, and add them up at the end or now and then.",
	}}
	v.evidence = fmt.Sprintf("The time is at %s, which %d threads run at the same time. It must own the cache line, so a line that they share moves between their cores.",
		c.quote(c.indexOf(dearest.Address)), threads) + spread(all)
	if q.through(first, namesOf("std::_Sp_counted_base::* std::__shared_count::* std::shared_ptr::* alloc::sync::Arc::*")).percentOf(first) >= majority {
		v.advice = remedy{general: "Each copy of a shared pointer changes its count: pass a reference to it, or to the object, in place of a copy."}
	}
	v.culprits, all = all, append(all, q.plainAccessesBeside(all)...)
	q.report(append(all, q.restOfLines(all, isAtSite)...), v)
}

// atomics returns the unclaimed samples that atomic instructions are to blame for, and moves them there.
func (q *inquiry) atomics() (found hits) {
	for _, f := range q.hotFunctions() {
		for _, h := range f.hits {
			if i := f.blamed[h]; !h.claimed && h.site != nil && f.Insts[i].Mem.Is(disasm.MemAtomic) {
				found = append(found, h)
			}
		}
	}
	return found
}

// plainAccessesBeside gives the samples at other accesses to the variables of some atomic instructions,
// such as the load before a compare-and-swap. They wait for the same cache line.
func (q *inquiry) plainAccessesBeside(atomics hits) (found hits) {
	type variable struct {
		*line
		offset int64
	}
	for _, f := range q.hotFunctions() {
		variables := map[variable]bool{}
		for _, h := range atomics {
			if i, isHere := f.blamed[h]; isHere {
				// The address may have been worked out before, so the instruction's own offset can be 0.
				variables[variable{lineOf(h.site), f.Insts[i].Mem.Disp}] = true
			}
		}
		found = append(found, f.hits.where(func(h *hit) bool {
			m := &f.Insts[f.blamed[h]].Mem
			isSame := variables[variable{lineOf(h.site), m.Disp}] || variables[variable{lineOf(h.site), 0}]
			return !h.claimed && m.Present() && !m.Is(disasm.MemAtomic) && isSame
		})...)
	}
	return found
}

// threadsAtOnce returns how many threads of one process usually have some samples at the same time.
func (q *inquiry) threadsAtOnce(all hits) int {
	if !q.Events[q.event].HasTimes {
		return 0
	}
	samples := append(q.samplesOf(all), q.samplesOfOtherThreads(all)...)
	first, last := uint64(math.MaxUint64), uint64(0)
	for _, sample := range samples {
		first, last = min(first, q.Samples.Time[sample]), max(last, q.Samples.Time[sample])
	}
	if len(samples) == 0 {
		return 0
	}
	// Within a window, threads that share a core take turns too, while a goroutine seldom moves
	// to another thread. On a busy machine turns are further apart, and so are samples.
	const leastWindow, samplesInWindow = 20e6 /* nanoseconds */, 30
	window := max(leastWindow, (last-first)/uint64(len(samples))*samplesInWindow)
	type moment struct {
		pid  int32
		time uint64
	}
	threads := map[moment]map[int32]bool{}
	for _, sample := range samples {
		thread := q.Threads[q.Samples.Thread[sample]]
		at := moment{thread.PID, (q.Samples.Time[sample] - first) / window}
		if threads[at] == nil {
			threads[at] = map[int32]bool{}
		}
		threads[at][thread.TID] = true
	}
	var counts []int
	for _, present := range threads {
		counts = append(counts, len(present))
	}
	// One thread often runs on alone after the others have ended, so take more than the median.
	slices.Sort(counts)
	return counts[len(counts)*2/3]
}

// samplesOfOtherThreads returns the samples at the same instructions that the filter leaves out for their thread.
// Choosing one thread does not make it run alone.
func (q *inquiry) samplesOfOtherThreads(all hits) (rows []int) {
	if !q.choosesThreads() {
		return nil
	}
	isSameCode, isSameProcess := map[profile.LocationID]bool{}, map[int32]bool{}
	for _, sample := range q.samplesOf(all) {
		isSameCode[q.Leaf(q.Samples.Stack[sample])], isSameProcess[q.Threads[q.Samples.Thread[sample]].PID] = true, true
	}
	q.InScope().EachOf(q.event, func(sample int, _ profile.Cost) {
		if thread := q.Samples.Thread[sample]; !q.KeepsThread(thread) && isSameProcess[q.Threads[thread].PID] && isSameCode[q.Leaf(q.Samples.Stack[sample])] {
			rows = append(rows, sample)
		}
	})
	return rows
}
