// A program with nested inlined calls.
package main

func square(x int) int { return x * x }

func norm(x, y int) int { return square(x) + square(y) }

//go:noinline
func sum(values []int) (total int) {
	for i, value := range values {
		total += norm(i, value)
	}
	return total
}

func main() { println(sum(make([]int, 9))) }
