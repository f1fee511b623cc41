package record

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// recorder is the state of one recording.
type recorder struct {
	*Options
	system system
	// try is the planner's, which tests replace to play an older kernel.
	try func(r *perfdata.Request, cpu int) error

	about    *perfdata.Description
	sampler  *sampler
	binaries *binaries
	output   *output
	writer   *perfdata.Writer
	wakeups  *wakeupFilter // nil if none is needed
	command  *command      // nil if there is none, or until it runs
	isHeld   bool          // the command has been started, and waits for its counters
}

// Run records until the command or the target ends, or a signal arrives. It returns a
// summary with an error if the recording is whole, but ends early.
func Run(options *Options) (*Summary, error) { return newRecorder(*options).run() }

func newRecorder(o Options) *recorder {
	o.SystemWide = o.SystemWide || len(o.CPUs) > 0
	files := newMachineFiles()
	defer files.close()
	r := &recorder{Options: &o, system: system{files}}
	r.try = r.openAndClose
	return r
}

func (r *recorder) run() (*Summary, error) {
	// A command inherits its counters from the thread that starts it. They stay off in
	// this one, and come on in the command as it is executed.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	defer r.killIfHeld()
	description, err := r.open()
	if err != nil {
		return nil, err
	}
	defer r.sampler.close()
	r.output = &output{path: r.Output}
	if r.Pipe == nil {
		if err := r.output.create(); err != nil {
			return nil, err
		}
	}
	defer r.output.discard()
	r.binaries = newBinaries(r.system)
	defer r.binaries.close()
	if err := r.start(description); err != nil {
		return nil, err
	}
	received, err := r.collect()
	summary, finishErr := r.finish()
	if r.command != nil {
		if status := r.command.await(received, r.Signals); summary != nil {
			summary.Status = status
		}
	}
	return summary, cmp.Or(err, finishErr)
}

// open chooses and opens the counters, and says which they are.
func (r *recorder) open() (description string, err error) {
	p := &planner{Options: r.Options, system: r.system, arch: ownArch(), try: r.try}
	if p.cpus, err = r.system.chooseCPUs(r.CPUs); err != nil {
		return "", err
	}
	counters, err := p.plan()
	if err != nil {
		return "", err
	}
	if p.lostInheritance && r.samplesCommand() {
		if err := startHeld(r.Command); err != nil {
			return "", err
		}
		// From here on it is recorded like any process that is already running.
		r.isHeld = true
		r.Processes = []int{r.Command.Process.Pid}
	}
	ringSize := cmp.Or(r.RingSize, defaultRingSize(p.graph, len(p.cpus)))
	// A thread that starts while the others are being attached to may or may not
	// inherit their counters. Only starting over tells.
	const attempts = 3
	tasks, err := r.targets()
	for attempt := 1; err == nil; attempt++ {
		if r.sampler, err = openSampler(counters, tasks, ringSize, r.RingSize == 0); err != nil {
			break
		}
		before := tasks
		tasks, _ = r.targets() // none, if the process has ended
		if attempt == attempts || len(tasks) == 0 || slices.Equal(tasks, before) {
			return p.describe(counters), nil
		}
		r.sampler.close()
	}
	if refusal, ok := errors.AsType[openError](err); ok {
		err = r.system.explainRefusal(refusal.error, refusal.counter, r.Options)
	}
	return "", err
}

func (r *recorder) targets() ([]task, error) {
	switch {
	case r.SystemWide:
		return []task{{tid: anyTask}}, nil
	case r.samplesCommand():
		return []task{{tid: unix.Gettid()}}, nil
	}
	return r.system.tasks(r.Options)
}

// killIfHeld ends a command that never got to run.
func (r *recorder) killIfHeld() {
	if r.isHeld {
		_ = r.Command.Process.Kill()
		_ = r.Command.Wait()
	}
}

func ownArch() *arch.Arch {
	switch runtime.GOARCH {
	case "amd64":
		return arch.AMD64
	case "arm64":
		return arch.ARM64
	}
	return nil
}

func (r *recorder) openAndClose(request *perfdata.Request, cpu int) error {
	tid := 0 // this thread
	if r.SystemWide {
		tid = anyTask
	}
	fd, err := openEvent(request, tid, cpu, noGroup)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// start writes what is known already, and sets the counters and the command going.
func (r *recorder) start(description string) (err error) {
	counters := r.sampler.counters
	requests := make([]*perfdata.Request, len(counters))
	for i, c := range counters {
		requests[i] = new(c.Request) // a copy, which outlives the counter
	}
	r.about = r.system.describe(r.Options)
	r.about.Tracing = r.system.tracing(counters)
	var now unix.Timespec
	if unix.ClockGettime(counters[0].Clock, &now) == nil {
		r.about.WallTime, r.about.ClockTime = uint64(time.Now().UnixNano()), uint64(now.Nano())
	}
	if r.Pipe != nil {
		r.writer, err = perfdata.NewPipeWriter(r.Pipe, requests, r.Compression, r.binaries, r.about)
	} else {
		r.writer, err = perfdata.NewWriter(r.output.file, requests, r.Compression, r.binaries)
	}
	if err != nil {
		return r.output.explain(err)
	}
	r.wakeups = r.newWakeupFilter()
	r.writer.KeepsUserChain = r.binaries.goProcesses.has
	if ownArch() == arch.AMD64 {
		r.writer.StackInUse = r.binaries.goProcesses.stackInUse
	}
	if slices.ContainsFunc(counters, func(c *counter) bool { return !c.Flags.Has(perfdata.FlagExcludeKernel) }) {
		r.describeKernel()
	}
	if !r.samplesCommand() {
		// Enabling comes first, so that a mapping is either listed or reported.
		if err := r.enableAtStart(); err != nil {
			return err
		}
		tasks, _ := r.system.tasks(r.Options) // none, if the process has just ended
		r.describeTasks(tasks)
		r.describeBlocked(tasks)
	}
	r.Started(description)
	if r.Command == nil {
		return nil
	}
	return r.runCommand()
}

func (r *recorder) runCommand() error {
	begin := startCommand
	if r.isHeld {
		begin = release
	}
	if err := begin(r.Command); err != nil {
		return err
	}
	r.isHeld = false
	r.command = watch(r.Command)
	// Counters come on a moment before the kernel names the process.
	const longestName = 15
	pid, name := int32(r.command.Process.Pid), filepath.Base(r.command.Path)
	r.writer.Name(pid, pid, name[:min(len(name), longestName)])
	if r.wakeups != nil && r.samplesCommand() {
		r.wakeups.add(pid, pid)
	}
	return nil
}

// collect copies records until it is time to stop, and returns the signal that said so, if any.
func (r *recorder) collect() (os.Signal, error) {
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return unix.SIGTERM, os.NewSyscallError("eventfd", err)
	}
	defer unix.Close(bell)
	if err := r.sampler.wakeOn(bell); err != nil {
		return unix.SIGTERM, err
	}
	var ended <-chan struct{}
	if r.command != nil {
		ended = r.command.ended
	}
	quit, cause := make(chan struct{}), make(chan os.Signal, 1)
	go func() {
		var received os.Signal
		select {
		case received = <-r.Signals:
		case <-ended:
		case <-quit:
		}
		cause <- received
		_, _ = unix.Write(bell, binary.NativeEndian.AppendUint64(nil, 1)) // ends the sampler's wait
		close(cause)
	}()
	var held delay
	if r.Delay > 0 {
		held.until = time.Now().Add(r.Delay)
	}
	// Past the end of its target, a command still says how long to go on.
	for len(cause) == 0 && (r.sampler.wait() || r.command != nil) {
		r.drain()
		if err := r.writer.EndRound(); err != nil {
			r.Warn(fmt.Sprintf("recording stops here: %v", r.output.explain(err)))
			break
		}
		if r.MaxSize > 0 && r.writer.Size() >= r.MaxSize {
			r.Warn("recording stops here: the file has reached --max-size")
			break
		}
		if err := held.startIfDue(r.sampler); err != nil {
			r.Warn(fmt.Sprintf("recording stops here: %v", err))
			break
		}
	}
	close(quit)
	received := <-cause
	<-cause // the bell has been rung, and may be closed
	return received, nil
}

// finish completes the file, and then fills the cache.
func (r *recorder) finish() (*Summary, error) {
	end := r.now()
	_ = r.sampler.control(unix.PERF_EVENT_IOC_DISABLE) // closing them stops them anyway
	r.drain()
	r.markEnd(end)
	r.sampler.eachLoss(r.writer.Lost)
	r.sampler.close()

	builds := r.binaries.used()
	for _, key := range builds {
		r.about.BuildIDs = append(r.about.BuildIDs, perfdata.BuildID{Path: key.path, ID: key.id, Mode: perfdata.ModeUser})
	}
	cut, err := r.writer.Finish(r.about)
	if err != nil {
		return nil, r.output.explain(err)
	}
	if err := r.output.publish(); err != nil {
		return nil, err
	}
	r.warnOfLosses()
	if !r.NoCache && r.Output != os.DevNull {
		r.keep(builds)
	}
	if cut != nil {
		err = fmt.Errorf("%s holds only the start of the run (%w); free some space, or record less with -F or -g", r.Output, withoutPath(cut))
	}
	return &Summary{Samples: r.writer.Samples, Bytes: r.writer.Size()}, err
}

func (r *recorder) warnOfLosses() {
	losses := r.writer.Losses()
	if lost := max(losses.Records, losses.Samples); lost > 0 {
		r.Warn(fmt.Sprintf("%d samples or other records were lost (%.1f%%), because buffers of %d KiB filled up; record with a larger -m, a lower -F, or smaller stacks",
			lost, 100*float64(lost)/float64(lost+r.writer.Samples), r.sampler.ringSize>>10))
	}
	if losses.Throttles > 0 {
		r.Warn(fmt.Sprintf("the kernel paused sampling %d times; record with a lower -F, or raise kernel.perf_event_max_sample_rate", losses.Throttles))
	}
}

func (r *recorder) keep(builds []build) {
	folder := r.BuildIDDir
	if folder == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			r.Warn(fmt.Sprintf("no binaries are kept, since %v; name a folder with --buildid-dir", err))
			return
		}
		folder = filepath.Join(home, ".debug")
	}
	if failures := r.binaries.keep(cache(folder), builds); len(failures) > 0 {
		r.Warn(fmt.Sprintf("%d binaries are not kept in %s (the first is %v), so their names will not outlive a rebuild; name another folder with --buildid-dir, or keep none with -N",
			len(failures), folder, failures[0]))
	}
}
