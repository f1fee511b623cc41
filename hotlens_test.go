package hotlens_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotlens/hotlens"
	"github.com/hotlens/hotlens/internal/testenv"
)

// question is one call of the API.
type question func(context.Context, *hotlens.View) (any, error)

func questions() map[string]question {
	return map[string]question{
		"report": func(ctx context.Context, v *hotlens.View) (any, error) {
			return v.Report(ctx, hotlens.ReportOptions{Keys: []hotlens.Key{hotlens.BySymbol, hotlens.ByFunction, hotlens.ByLine, hotlens.ByType, hotlens.ByField}})
		},
		"tree": func(ctx context.Context, v *hotlens.View) (any, error) {
			return v.Tree(ctx, hotlens.TreeOptions{BottomUp: true})
		},
		"annotate": func(ctx context.Context, v *hotlens.View) (any, error) {
			return v.Annotate(ctx, "line_total", hotlens.AnnotateOptions{Types: true})
		},
		"explain": func(ctx context.Context, v *hotlens.View) (any, error) {
			return v.Explain(ctx, hotlens.ExplainOptions{})
		},
		"types":    func(ctx context.Context, v *hotlens.View) (any, error) { return v.Types(ctx, hotlens.TypesOptions{}) },
		"warnings": func(ctx context.Context, v *hotlens.View) (any, error) { return v.Warnings(ctx) },
		"export": func(ctx context.Context, v *hotlens.View) (any, error) {
			return nil, v.Export(ctx, io.Discard, hotlens.Pprof)
		},
		"samples": func(ctx context.Context, v *hotlens.View) (any, error) {
			var all []hotlens.Sample
			for sample, err := range v.Samples(ctx) {
				if err != nil {
					return nil, err
				}
				all = append(all, sample)
			}
			return all, nil
		},
	}
}

// openCopy opens the examples' recording with a copy of its binary, which is large enough to be mapped and not read.
func openCopy(t *testing.T) (profile *hotlens.Profile, view *hotlens.View, binary string) {
	t.Helper()
	binary = filepath.Join(t.TempDir(), "orders")
	if err := os.WriteFile(binary, append(must(os.ReadFile(folder+"/orders")), make([]byte, 1<<16)...), 0o700); err != nil {
		t.Fatal(err)
	}
	profile = must(hotlens.Open(t.Context(), recording, &hotlens.Options{SearchPaths: []string{filepath.Dir(binary)}, BuildIDDir: t.TempDir()}))
	t.Cleanup(func() { profile.Close() })
	return profile, must(profile.View(t.Context(), hotlens.Filter{})), binary
}

func TestResultsOutliveTheirProfile(t *testing.T) {
	for name, ask := range questions() {
		profile, view, _ := openCopy(t)
		result := must(ask(t.Context(), view))
		before := must(json.Marshal(result))
		if err := profile.Close(); err != nil {
			t.Fatal(err)
		}
		// A string that still pointed into the binary would fault here.
		if after := must(json.Marshal(result)); string(after) != string(before) {
			t.Errorf("%s changed on Close", name)
		}
		if _, err := ask(t.Context(), view); !errors.Is(err, hotlens.ErrClosed) {
			t.Errorf("%s after Close gives %v", name, err)
		}
	}
}

func TestCloseIsSafeAtAnyMoment(t *testing.T) {
	for answered := range 8 {
		profile, view, _ := openCopy(t)
		var askers sync.WaitGroup
		answers := make(chan struct{}, 1)
		for name, ask := range questions() {
			askers.Go(func() {
				var err error
				for err == nil {
					_, err = ask(t.Context(), view)
					select {
					case answers <- struct{}{}:
					default:
					}
				}
				if !errors.Is(err, hotlens.ErrClosed) {
					t.Errorf("%s ends with %v", name, err)
				}
			})
		}
		for range answered {
			<-answers
		}
		askers.Go(func() { profile.Close() })
		profile.Close()
		askers.Wait()
	}
}

func TestALoopOverSamplesMayCloseTheProfile(t *testing.T) {
	profile, view, _ := openCopy(t)
	var last error
	for _, last = range view.Samples(t.Context()) {
		profile.Close()
	}
	if !errors.Is(last, hotlens.ErrClosed) {
		t.Errorf("the loop ends with %v", last)
	}
}

func TestAQuestionThatIsGivenUpLeavesNothingHalfDone(t *testing.T) {
	for name, ask := range questions() {
		_, view, _ := openCopy(t)
		want := must(json.Marshal(must(ask(t.Context(), view))))
		// The answer must be whole or absent, wherever in the work the context happens to end.
		for _, patience := range []time.Duration{0, 30 * time.Microsecond, 200 * time.Microsecond, time.Millisecond} {
			_, view, _ := openCopy(t)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			result, err := ask(ctx, view)
			isWhole := err == nil && patience > 0 && string(must(json.Marshal(result))) == string(want)
			if !isWhole && !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s, given up after %v, gives an answer that is not whole, or %v", name, patience, err)
			}
			if again := must(json.Marshal(must(ask(t.Context(), view)))); string(again) != string(want) {
				t.Errorf("%s differs after it was given up once", name)
			}
			cancel()
		}
	}
}

func TestATruncatedBinaryIsAnError(t *testing.T) {
	for name, ask := range questions() {
		_, view, binary := openCopy(t)
		must(view.Report(t.Context(), hotlens.ReportOptions{Keys: []hotlens.Key{hotlens.BySymbol}}))
		if err := os.Truncate(binary, 0); err != nil {
			t.Fatal(err)
		}
		if _, err := ask(t.Context(), view); !errors.Is(err, hotlens.ErrChanged) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestBadRequestsSayWhatIsWrong(t *testing.T) {
	profile, view, _ := openCopy(t)
	ctx := t.Context()
	failure := func(_ any, err error) string { return fmt.Sprint(err) }
	for want, got := range map[string]string{
		"does not exist":            failure(hotlens.Open(ctx, "no such.data", nil)),
		"the stream":                failure(hotlens.Read(ctx, "the stream", strings.NewReader("\x00\x01"), nil)),
		"cpu-clock:u":               failure(profile.View(ctx, hotlens.Filter{Event: "cycles"})),
		"the keys are":              failure(view.Report(ctx, hotlens.ReportOptions{Keys: []hotlens.Key{"colour"}})),
		"did you mean revenue":      failure(view.Annotate(ctx, "revenu", hotlens.AnnotateOptions{})),
		"the formats are":           failure(nil, view.Export(ctx, io.Discard, "xml")),
		"matches no function":       fmt.Sprint(must(profile.View(ctx, hotlens.Filter{Focus: regexp.MustCompile("nothing")})).Warnings(ctx)),
		"--symbols revenu matches ": fmt.Sprint(must(profile.View(ctx, hotlens.Filter{Symbols: []string{"revenu"}})).Warnings(ctx)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q does not say %q", got, want)
		}
	}
}

func TestTheLibraryLinksInNoUserInterface(t *testing.T) {
	linked := testenv.Run(t, "", "go", "list", "-deps", ".")
	if heavy := regexp.MustCompile(`(?m)^.*(bubbletea|charm|cobra|pflag|/ui/(tui|web|text)|/cli).*$`).FindString(linked); heavy != "" || !strings.Contains(linked, "/explorer") {
		t.Errorf("it links in %q", heavy)
	}
}

func TestTheProgramInTheManualRuns(t *testing.T) {
	program := regexp.MustCompile("(?s)```go\n(package main\n.*?)```").FindSubmatch(must(os.ReadFile("docs/library.md")))[1]
	dir := t.TempDir()
	for name, contents := range map[string][]byte{
		"main.go": program, "perf.data": must(os.ReadFile(recording)), "orders": must(os.ReadFile(folder + "/orders")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), contents, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if printed := testenv.Run(t, "", "go", "run", dir+"/main.go", dir+"/perf.data"); !regexp.MustCompile(`^ *92\.7% +revenue\n`).MatchString(printed) {
		t.Errorf("it prints %q", printed)
	}
}
