// A Go function that can grow its stack and fail a bounds check, and has just one loop.
package main

//go:noinline
func sum(values []int, at []int) (total int) {
	for _, i := range at {
		total += values[i]
	}
	println()
	return total
}

func main() { sum(nil, nil) }
