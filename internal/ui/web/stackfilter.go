package web

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

// applyStackFilters adds the page's stack filters to those of the command line. A parameter has a
// pattern on each line. What is ignored or hidden adds up, while a focus or a start replaces the flag's.
func (r *request) applyStackFilters() error {
	f := &r.filter.StackFilter
	for _, rule := range [...]struct {
		name     string
		pattern  **regexp.Regexp
		replaces bool
	}{{"keep", &f.Focus, true}, {"ignore", &f.Ignore, false}, {"hide", &f.Hide, false}, {"from", &f.ShowFrom, true}} {
		if !r.Has(rule.name) {
			continue
		}
		if rule.replaces {
			*rule.pattern = nil
		}
		for text := range strings.SplitSeq(r.Get(rule.name), "\n") {
			pattern, err := query.CompilePattern(text)
			if err == nil {
				*rule.pattern, err = query.Either(*rule.pattern, pattern)
			}
			if err != nil {
				return fmt.Errorf("the filter %q cannot be read: %w", text, err)
			}
		}
	}
	for name, setting := range map[string]*bool{"mine": &f.Mine, "collapse": &f.CollapseRecursion} {
		if r.Has(name) {
			*setting = r.Get(name) == "1"
		}
	}
	return nil
}

func stackFlagsOf(f *query.StackFilter) (flags []string) {
	for _, rule := range [...]struct {
		flag    string
		pattern *regexp.Regexp
	}{{"--focus", f.Focus}, {"--ignore", f.Ignore}, {"--hide", f.Hide}, {"--show-from", f.ShowFrom}} {
		if rule.pattern != nil {
			flags = append(flags, rule.flag+" "+rule.pattern.String())
		}
	}
	return flags
}
