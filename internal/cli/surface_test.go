package cli

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// Programs rely on all that testdata/surface.txt lists, so lines are only ever added to it.
func TestFlagsAndFieldsAreNeverRemoved(t *testing.T) {
	text, err := os.ReadFile("testdata/surface.txt")
	if err != nil {
		t.Fatal(err)
	}
	promised, present := strings.Split(strings.TrimSpace(string(text)), "\n"), slices.Concat(flagSurface(), jsonSurface())
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	for _, line := range present {
		if !slices.Contains(promised, line) {
			t.Errorf("add to surface.txt: %s", line)
		}
	}
}

func flagSurface() (lines []string) {
	for _, command := range (&app{}).rootCommand().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			value := ""
			if flag.NoOptDefVal == "" {
				value = " VALUE"
			}
			if lines = append(lines, fmt.Sprintf("%s --%s%s", command.Name(), flag.Name, value)); flag.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", command.Name(), flag.Shorthand, flag.Name))
			}
		})
	}
	return lines
}

func jsonSurface() (lines []string) {
	type annotate struct {
		structured.ListingHead
		Functions []structured.Function `json:"functions"`
		Warnings  []string              `json:"warnings"`
	}
	var visit func(path string, t reflect.Type, within []reflect.Type)
	visit = func(path string, t reflect.Type, within []reflect.Type) {
		switch kind := t.Kind(); {
		case kind == reflect.Pointer:
			visit(path, t.Elem(), within)
		case kind == reflect.Slice:
			visit(path+"[]", t.Elem(), within)
		case kind == reflect.Map:
			visit(path+".*", t.Elem(), within)
		case kind == reflect.String || kind == reflect.Bool:
			lines = append(lines, path+" "+kind.String())
		case kind != reflect.Struct:
			lines = append(lines, path+" number")
		case slices.Contains(within, t):
			lines = append(lines, path+" recursive")
		default:
			for field := range t.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
					visit(path+"."+name, field.Type, append(within, t))
				} else if field.Anonymous {
					visit(path, field.Type, append(within, t))
				}
			}
		}
	}
	for name, document := range map[string]any{
		"report": structured.Report{}, "annotate": annotate{}, "types": structured.Types{}, "info": structured.Info{},
		"list": structured.EventList{}, "diff": structured.Diff{}, "diff-annotate": structured.DiffAnnotation{},
		"explain": structured.Explanation{}, "waits": structured.Waits{}, "c2c": structured.SharedLines{},
	} {
		visit("json "+name, reflect.TypeOf(document), nil)
	}
	return lines
}
