package tui

import (
	"regexp"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/query"
)

// patternRule is one of the stack filters that take a pattern.
type patternRule struct {
	verb  string // in a menu and in the title
	flag  string
	field func(*query.StackFilter) **regexp.Regexp
	// addsUp tells that a new pattern joins the last, instead of replacing it.
	addsUp bool
}

func patternRules() []patternRule {
	return []patternRule{
		{"Focus on", "--focus", func(f *query.StackFilter) **regexp.Regexp { return &f.Focus }, false},
		{"Ignore", "--ignore", func(f *query.StackFilter) **regexp.Regexp { return &f.Ignore }, true},
		{"Hide", "--hide", func(f *query.StackFilter) **regexp.Regexp { return &f.Hide }, true},
		{"Show from", "--show-from", func(f *query.StackFilter) **regexp.Regexp { return &f.ShowFrom }, false},
	}
}

// offerStackFilters offers each rule for the selected function, and for a pattern to be typed.
func (v *tableView) offerStackFilters() {
	const longestName, flagColumn = 30, 46
	var items []menuItem
	add := func(label, flag string, do func()) {
		l := styled(normal, label).clipped(flagColumn - columnGap)
		items = append(items, menuItem{*l.padTo(flagColumn).add(faint, flag), do})
	}
	if n := v.selected(); n != nil && n.frame() != nil {
		name := n.frame().GroupName()
		shown := symname.Shorten(name, longestName)
		for _, rule := range patternRules() {
			add(rule.verb+" "+shown, rule.flag, func() { v.applyPattern(rule, shown, query.Exactly(name)) })
		}
	}
	filter := v.state.zoomed().Filter
	add(either(filter.Mine, "Show all code", "Show only my code"), "--mine", v.toggleMine)
	add(either(filter.CollapseRecursion, "Show recursion", "Collapse recursion"), "--collapse-recursion", v.toggleRecursion)
	for _, rule := range patternRules() {
		add(rule.verb+" a pattern…", rule.flag+" RE", func() { v.askPattern(rule) })
	}
	v.browser.offer("Filter stacks", items)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (v *tableView) askPattern(rule patternRule) {
	v.browser.prompt = &prompt{label: rule.verb + " (regular expression): ", accept: func(typed string) {
		if pattern, err := query.CompilePattern(typed); err != nil {
			v.browser.say("%v", err)
		} else {
			v.applyPattern(rule, typed, pattern)
		}
	}}
}

func (v *tableView) applyPattern(rule patternRule, shown string, pattern *regexp.Regexp) {
	if present := v.state.zoomed().Filter; rule.addsUp {
		var err error
		if pattern, err = query.Either(*rule.field(&present.StackFilter), pattern); err != nil {
			v.browser.say("%v", err)
			return
		}
	}
	v.zoomIn(zoom{strings.ToLower(rule.verb) + " " + shown, ofPattern, func(f *query.Filter) { *rule.field(&f.StackFilter) = pattern }})
}

func (v *tableView) toggleMine() {
	if on := !v.state.zoomed().Filter.Mine; !v.undoZoom(ofOwnCode) {
		v.zoomIn(zoom{either(on, "my code", "all code"), ofOwnCode, func(f *query.Filter) { f.Mine = on }})
	}
}

func (v *tableView) toggleRecursion() {
	if on := !v.state.zoomed().Filter.CollapseRecursion; !v.undoZoom(ofRecursion) {
		v.zoomIn(zoom{either(on, "recursion collapsed", "recursion shown"), ofRecursion, func(f *query.Filter) { f.CollapseRecursion = on }})
	}
}
