package record

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// command is the program that a recording lasts for.
type command struct {
	*exec.Cmd
	ended chan struct{}
}

func startCommand(cmd *exec.Cmd) error {
	err := cmd.Start()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("cannot run %s: it is not in PATH; for a program in this folder, write ./%[1]s", cmd.Args[0])
	}
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", cmd.Args[0], withoutPath(err))
	}
	return nil
}

// startHeld starts a command and holds it before its first instruction, so that counters
// which it cannot inherit can be attached to it. Only the calling thread may release it.
func startHeld(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Ptrace = true // a traced process stops once it is executed
	if err := startCommand(cmd); err != nil {
		return fmt.Errorf("%w (before Linux 6.12, :S on a command needs ptrace; -a and -p do not)", err)
	}
	for {
		if _, err := unix.Wait4(cmd.Process.Pid, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("wait4", err)
		}
	}
}

// release lets a held command run.
func release(cmd *exec.Cmd) error {
	return os.NewSyscallError("ptrace", unix.PtraceDetach(cmd.Process.Pid))
}

// watch waits for the end of a command that has been started.
func watch(cmd *exec.Cmd) *command {
	c := &command{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its status is read from the state
		close(c.ended)
	}()
	return c
}

// await returns the command's status. If a signal ended the recording, the command is
// asked to end too, and killed at a second one.
func (c *command) await(received os.Signal, signals <-chan os.Signal) int {
	if received != nil && len(signals) > 0 {
		<-signals // timeout(1) signals both its child and the whole group
	}
	var grace <-chan time.Time
	switch received {
	case nil:
	case os.Interrupt:
		// A terminal sends Ctrl-C to the command as well, and some take a second one badly.
		grace = time.After(time.Second)
	default:
		_ = c.Process.Signal(received)
	}
	for {
		select {
		case <-grace:
			_ = c.Process.Signal(syscall.SIGTERM)
		case next := <-signals:
			if received != nil {
				next = os.Kill
			}
			_ = c.Process.Signal(next)
			received = next
		case <-c.ended:
			if status, ok := c.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal())
			}
			return c.ProcessState.ExitCode()
		}
	}
}
