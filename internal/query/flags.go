package query

import (
	"fmt"
	"strings"
)

// ListFlag spells one of a filter's lists as two arguments, such as --cpu and 0,2. It returns none for an empty list.
func ListFlag[T any](flag string, values []T) []string {
	if len(values) == 0 {
		return nil
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return []string{flag, strings.Join(words, ",")}
}
