package waits

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Summary says where the time of each thread went, and why threads waited. Its times are nanoseconds.
type Summary struct {
	Threads []Thread // those that lost most time first
	Causes  []*Cause // those that held threads up first, and then by time
	Omitted int      // causes beyond those
	// Total is all off-CPU time within the filter's times.
	Total profile.Cost
	// Notes say what the recording cannot show, and how to get it.
	Notes []string
}

// Thread divides the life of one thread.
type Thread struct {
	profile.Thread
	Running  uint64
	Runnable uint64 // it could have run, and waited for a CPU
	HeldUp   uint64 // it was blocked on a lock, on the disk, or on a reader that did not keep up
	Idle     uint64 // it was blocked on anything else
}

// Cause is the waits of the threads of one name, at one place, for one thing.
type Cause struct {
	Comm     string
	Threads  int
	Kind     Kind
	IsHeldUp bool
	Lock     string
	// Stack starts at the code that waits. Where several stacks lead there, it is the one with most time.
	Stack []Site
	Call  query.Instruction // of the first site

	Cost     profile.Cost // the number of waits, and their time
	Runnable uint64       // the part of that time in which the thread could have run
	Longest  uint64
	// Standstill is the part of that time in which no thread had work, and whose end was that of one of these waits.
	Standstill uint64
	Wakers     []*Waker // by time
}

// Waker is what ended some of a cause's waits. For a lock, that is its holder as it lets go.
type Waker struct {
	Name  string
	Stack []Site // empty for an interrupt, and for a thread that was not recorded
	Call  query.Instruction
	Cost  profile.Cost
}

// Site is a line in a function.
type Site = query.Site

// Options describe a summary.
type Options struct {
	Limit float64 // causes below this percentage of all off-CPU time are left out
	Top   int     // if positive, the most causes that hold threads up, and the most that do not
	// Brief leaves out the causes that are dwarfed by the first of their sort.
	Brief bool
	// Standstills fills in Cause.Standstill.
	Standstills bool
}

// shorten takes causes in their order.
func (o *Options) shorten(causes []*Cause) []*Cause {
	const dwarfedBy = 100
	counts, largest := map[bool]int{}, map[bool]uint64{}
	return slices.DeleteFunc(causes, func(c *Cause) bool {
		counts[c.IsHeldUp]++
		largest[c.IsHeldUp] = max(largest[c.IsHeldUp], c.Cost.Period)
		return o.Top > 0 && counts[c.IsHeldUp] > o.Top || o.Brief && c.Cost.Period < largest[c.IsHeldUp]/dwarfedBy
	})
}

// Summarize takes a view whose event is off-CPU time.
func Summarize(v *query.View, options Options) (*Summary, error) {
	g, err := newGatherer(v)
	if err != nil {
		return nil, err
	}
	if options.Standstills {
		activity, err := ActivityOf(v)
		if err != nil {
			return nil, err
		}
		g.standstills = activity.Standstills()
	}
	event, _ := v.WaitEvent()
	summary := &Summary{Total: v.EachOf(event, g.add)}
	for _, cause := range g.causes {
		if query.Percent(cause.Cost.Period, summary.Total.Period) >= options.Limit {
			summary.Causes = append(summary.Causes, g.finish(cause))
		}
	}
	slices.SortStableFunc(summary.Causes, compareCauses)
	summary.Causes = options.shorten(summary.Causes)
	summary.Omitted = len(g.causes) - len(summary.Causes)
	summary.Threads, summary.Notes = g.listThreads(), g.table.notes()
	if len(v.Filter.CPUs) > 0 {
		summary.Notes = append(summary.Notes, "--cpu chooses only waits, so a thread's running time is that on all CPUs")
	}
	return summary, v.Err()
}

func compareCauses(a, b *Cause) int {
	if a.IsHeldUp != b.IsHeldUp {
		if a.IsHeldUp {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(b.Cost.Period, a.Cost.Period), strings.Compare(a.Comm, b.Comm), strings.Compare(a.Lock, b.Lock))
}

type gatherer struct {
	*Describer
	causes      []*gathered
	causeOf     map[Description]*gathered
	threads     map[int32]*Thread
	standstills map[int]uint64
}

// gathered is a cause with the tallies that choose its stacks.
type gathered struct {
	Cause
	threads map[int32]bool
	stacks  map[profile.StackID]uint64
	wakerOf map[wakerKey]*gatheredWaker
	wakers  []*gatheredWaker // in the order of their first waits, which breaks ties
}

type wakerKey struct {
	name string
	site Site
}

type gatheredWaker struct {
	Waker
	stacks map[profile.StackID]uint64
}

func newGatherer(v *query.View) (*gatherer, error) {
	describer, err := NewDescriber(v)
	return &gatherer{Describer: describer, causeOf: map[Description]*gathered{}, threads: map[int32]*Thread{}}, err
}

func (g *gatherer) add(row int, cost profile.Cost) {
	w, thread := g.table.At(row), g.view.Threads[g.view.Samples.Thread[row]]
	runnable := min(w.Runnable, cost.Period)
	if start, end := g.view.Schedule().Span(row); g.view.Events[g.view.Samples.Event[row]].IsInterval {
		runnable = g.view.TimeInScope(max(start, end-w.Runnable), end)
	}
	g.addToThread(thread, w, cost.Period, runnable)

	description := g.Describe(w)
	key := Description{Comm: description.Comm, Kind: w.kind, IsHeldUp: w.heldUp, Lock: description.Lock, Site: description.Site}
	if w.kind == Preempted {
		key.Site = Site{} // it can happen anywhere, and the place is not the cause
	} else if g.view.Filter.WholeWaits {
		key.Site = g.plainSites.first(g.plainSites.view.Samples.Stack[row])
	}
	cause := g.causeOf[key]
	if cause == nil {
		cause = &gathered{
			Cause:   Cause{Comm: key.Comm, Kind: key.Kind, IsHeldUp: key.IsHeldUp, Lock: key.Lock},
			threads: map[int32]bool{}, stacks: map[profile.StackID]uint64{}, wakerOf: map[wakerKey]*gatheredWaker{},
		}
		g.causeOf[key], g.causes = cause, append(g.causes, cause)
	}
	cause.Cost.Add(cost)
	cause.Runnable += runnable
	cause.Standstill += g.standstills[row]
	cause.Longest = max(cause.Longest, cost.Period)
	cause.threads[thread.TID] = true
	if w.kind == Preempted {
		return
	}
	cause.stacks[g.view.Samples.Stack[row]] += cost.Period
	by := wakerKey{description.Waker, description.WakerSite}
	waker := cause.wakerOf[by]
	if waker == nil {
		waker = &gatheredWaker{Waker{Name: by.name}, map[profile.StackID]uint64{}}
		cause.wakerOf[by], cause.wakers = waker, append(cause.wakers, waker)
	}
	waker.Cost.Add(cost)
	waker.stacks[g.wakerStack(w)] += cost.Period
}

func (g *gatherer) addToThread(thread profile.Thread, w *Wait, time, runnable uint64) {
	t := g.threads[thread.TID]
	if t == nil {
		t = &Thread{Thread: thread}
		g.threads[thread.TID] = t
	}
	t.Runnable += runnable
	if w.heldUp {
		t.HeldUp += time - runnable
	} else {
		t.Idle += time - runnable
	}
}

func (g *gatherer) finish(c *gathered) *Cause {
	stack := g.sites.view.HeaviestStack(c.stacks)
	c.Threads, c.Stack, c.Call = len(c.threads), g.sites.stack(stack), g.sites.call(stack)
	for _, waker := range c.wakers {
		stack := g.plainSites.view.HeaviestStack(waker.stacks)
		waker.Stack, waker.Call = g.plainSites.stack(stack), g.plainSites.call(stack)
		c.Wakers = append(c.Wakers, &waker.Waker)
	}
	slices.SortStableFunc(c.Wakers, func(a, b *Waker) int {
		return cmp.Or(cmp.Compare(b.Cost.Period, a.Cost.Period), strings.Compare(a.Name, b.Name), cmp.Compare(len(a.Stack), len(b.Stack)))
	})
	return &c.Cause
}

// listThreads adds the time that each thread ran, and gives each the last of its names.
func (g *gatherer) listThreads() (threads []Thread) {
	v, schedule := g.view, g.view.Schedule()
	for _, life := range schedule.Lives {
		last := -1
		for _, rows := range [...][]int{life.Waits, life.OnCPU} {
			if len(rows) > 0 && (last < 0 || v.Samples.Time[rows[len(rows)-1]] > v.Samples.Time[last]) {
				last = rows[len(rows)-1]
			}
		}
		id := v.Samples.Thread[last]
		if g.threads[life.TID] == nil {
			if !v.KeepsThread(id) {
				continue
			}
			g.threads[life.TID] = &Thread{}
		}
		t := g.threads[life.TID]
		t.Thread, t.Running = v.Threads[id], v.TimeInScope(life.First, life.Last)
		for _, row := range life.Waits {
			t.Running -= min(t.Running, v.TimeInScope(schedule.Span(row)))
		}
	}
	for _, t := range g.threads {
		if t.Running+t.Runnable+t.HeldUp+t.Idle > 0 {
			threads = append(threads, *t)
		}
	}
	slices.SortFunc(threads, func(a, b Thread) int {
		return cmp.Or(cmp.Compare(b.HeldUp+b.Runnable, a.HeldUp+a.Runnable), cmp.Compare(b.Running, a.Running), cmp.Compare(a.TID, b.TID))
	})
	return threads
}
