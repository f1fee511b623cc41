package main

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/testenv"
)

func TestTheNoticesNameAllThatIsLinkedIn(t *testing.T) {
	folder := t.TempDir()
	if err := writeAll("../..", folder); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(folder, "NOTICES"))
	if err != nil {
		t.Fatal(err)
	}
	wanted := []string{"The Go Authors", "LLVM Exceptions", "preact", "Jason Miller", "prismjs", "Lea Verou", "github.com/spf13/cobra v", "Caleb Spare"}
	// This test links the whole program, so the linker's own list must be there.
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			wanted = append(wanted, module.Path+" "+module.Version)
		}
	}
	for _, part := range wanted {
		if !strings.Contains(string(text), part) {
			t.Errorf("the notices lack %s", part)
		}
	}
	if strings.Contains(string(text), "chromedp") {
		t.Error("the notices name a module that only tests use")
	}
}

func TestManShowsEachFlagAndExampleAsItIsTyped(t *testing.T) {
	for _, command := range documented(cli.Commands()) {
		shown := testenv.RunInput(t, "", manualPage(command), "groff", "-k", "-man", "-Tascii", "-P-cbou", "-rLL=1000n")
		wanted := strings.Split(command.Example, "\n")
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
				wanted = append(wanted, "--"+flag.Name, usage)
			}
		})
		for _, text := range wanted {
			if !strings.Contains(shown, text) {
				t.Errorf("the page of %s lacks %q", command.Name(), text)
			}
		}
	}
}
