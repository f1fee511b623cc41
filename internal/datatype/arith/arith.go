// Package arith has the arithmetic of numbers that are known only as a base plus any multiple of a stride.
package arith

// GCD returns the greatest common divisor, which is never negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a, 0)
}

// Modulo returns the remainder by a positive n, which is never negative.
func Modulo(a, n int64) int64 { return (a%n + n) % n }
