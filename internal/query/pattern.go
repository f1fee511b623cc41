package query

import (
	"errors"
	"fmt"
	"regexp"
)

// CompilePattern reads a pattern of a stack filter.
func CompilePattern(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, errors.New("the pattern is empty, and would match every frame; give one, or leave the filter out")
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("%w; to match it as plain text, write %s", err, regexp.QuoteMeta(text))
	}
	return pattern, nil
}

// Exactly returns the pattern that matches one name.
func Exactly(name string) *regexp.Regexp {
	// A pattern must be UTF-8, and matching reads each byte that is not as U+FFFD, as this conversion does.
	return regexp.MustCompile("^" + regexp.QuoteMeta(string([]rune(name))) + "$")
}

// Either returns the pattern that matches what one of two does. The first may be nil.
func Either(first, second *regexp.Regexp) (*regexp.Regexp, error) {
	if first == nil {
		return second, nil
	}
	// The groups keep flags such as (?i) to their own pattern.
	return regexp.Compile("(?:" + first.String() + ")|(?:" + second.String() + ")")
}
