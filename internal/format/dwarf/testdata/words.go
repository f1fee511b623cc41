package main

import "os"

func longest(words []string) (n int) {
	for _, word := range words {
		n = max(n, len(word))
	}
	return n
}

func main() { os.Exit(longest(os.Args)) }
