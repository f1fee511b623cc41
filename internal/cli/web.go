package cli

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/web"
)

type webFlags struct {
	*reading
	compared
	listen string
	noOpen bool
}

func (a *app) webCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "web",
		Short: "Browse the profile in a web browser",
		Long: `Browse the profile in a web browser: flame graphs, call trees, timelines, source
beside disassembly, and struct layouts. The first line printed is the page's URL. It
holds a token, and whoever has it can read the profile until you press Ctrl-C.`,
		Example: `  hotlens web --demo
  hotlens web --before perf.data.old              # compare with an earlier recording
  hotlens web --listen 127.0.0.1:8080 --no-open   # behind ssh -L 8080:127.0.0.1:8080`,
		Args: noArguments,
	}
	f := &webFlags{reading: a.newReading(command, "")}
	command.Flags().StringVar(&f.listen, "listen", "127.0.0.1:0", "listen on this `ADDR`; port 0 is any free one")
	command.Flags().BoolVar(&f.noOpen, "no-open", false, "print the URL without opening a browser")
	f.define(command, "compare with the earlier recording in this `FILE`", "this `FILE` is a run of the later side, as the recording on show is")
	command.RunE = func(*cobra.Command, []string) error {
		if err := f.checkRuns(); err != nil {
			return err
		}
		host, _, err := net.SplitHostPort(f.listen)
		if err != nil {
			return usagef("--listen takes HOST:PORT, such as 127.0.0.1:8080, not %q", f.listen)
		}
		listener, err := net.Listen("tcp", f.listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		defer listener.Close()
		return f.run(func(recording *explorer.Explorer) error { return f.serve(recording, listener, host) })
	}
	return command
}

// checkRuns takes the flags of diff as they are: with no -i, the last --after is the recording on show.
func (f *webFlags) checkRuns() error {
	if f.before == nil && (f.after != nil || f.operations != nil) {
		return usagef("--after and --operations are for a comparison; give --before too")
	}
	if last := len(f.after) - 1; last >= 0 && f.named == nil && !f.demo {
		f.named, f.after = f.after[last:], f.after[:last]
	}
	if slices.Contains(slices.Concat(f.before, f.after), "-") && slices.Contains(f.inputs(), "-") {
		return usagef("only one of the recordings can come from standard input")
	}
	// A pattern may well match the recording on show, which is one of the runs already.
	f.after = slices.DeleteFunc(f.after, func(path string) bool { return !f.demo && isSameFile(path, f.inputs()[0]) })
	return f.check(len(f.after) + 1)
}

func (f *webFlags) serve(recording *explorer.Explorer, listener net.Listener, host string) error {
	return f.openRuns(&f.compared, "give --before an earlier recording or a bundle", func(runs explorer.Runs) error {
		return f.serveSite(recording, web.Options{Filter: f.filter(), Runs: runs}, listener, host)
	})
}

func (f *webFlags) serveSite(recording *explorer.Explorer, options web.Options, listener net.Listener, host string) error {
	site, warnings, err := web.New(f.ctx, recording, options)
	if err != nil {
		return err
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	interrupted, stop := signal.NotifyContext(f.ctx, endings...)
	defer stop()
	handler, address := web.NewServer(site, host), listener.Addr().(*net.TCPAddr)
	url := handler.URL(address)
	if _, err := fmt.Fprintf(f.out, "hotlens is at %s (Ctrl-C stops it)\n", url); err != nil {
		return err
	}
	if !address.IP.IsLoopback() {
		warnings = append(warnings, "other machines can reach this address, and the token and the profile travel unencrypted; prefer the default address and ssh -L")
	}
	if !f.noOpen {
		remove, err := openBrowser(url)
		defer remove()
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("no browser was opened: %v; open the URL yourself", err))
		}
	}
	f.warn(warnings)

	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(interrupted, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// openBrowser hands the browser a private file that leads to the URL, because every
// user of the machine can read a command line, and the URL holds the token.
func openBrowser(url string) (remove func(), err error) {
	remove, opener := func() {}, "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return remove, errors.New("there is no display")
	}
	file, err := os.CreateTemp("", "hotlens-*.html")
	if err != nil {
		return remove, err
	}
	remove = func() { _ = os.Remove(file.Name()) }
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0;url=%s"><a href="%[1]s">hotlens</a>`, html.EscapeString(url))
	if err = errors.Join(err, file.Close()); err != nil {
		return remove, err
	}
	command := exec.Command(opener, file.Name())
	// In a group of its own, the browser outlives Ctrl-C.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return remove, err
	}
	go func() { _ = command.Wait() }()
	return remove, nil
}
