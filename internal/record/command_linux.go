package record

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// command is the program that a recording lasts for.
type command struct {
	*exec.Cmd
	ended chan struct{}
}

func startCommand(cmd *exec.Cmd) (*command, error) {
	if err := cmd.Start(); err != nil {
		if errors.Is(err, exec.ErrNotFound) {
			return nil, fmt.Errorf("cannot run %s: it is not in PATH; for a program in this folder, write ./%[1]s", cmd.Args[0])
		}
		return nil, fmt.Errorf("cannot run %s: %w", cmd.Args[0], withoutPath(err))
	}
	c := &command{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its status is read from the state
		close(c.ended)
	}()
	return c, nil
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
			_, received = c.Process.Signal(next), next
		case <-c.ended:
			if status, ok := c.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal())
			}
			return c.ProcessState.ExitCode()
		}
	}
}
