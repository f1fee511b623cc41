// Programs with a known cause, and their cures. See patients.c.
package main

import (
	"bufio"
	"crypto/subtle"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

var (
	kept     []int
	sink     int
	sinkReal float64
)

func batches(cured bool) {
	for range 600_000 {
		if kept = kept[:0]; !cured {
			kept = nil
		}
		for i := range 20 {
			kept = append(kept, i) // cause batches allocation
		}
	}
}

func backlog(cured bool) {
	jobs := make([]int, 50_000)
	for len(jobs) > 0 {
		if cured {
			jobs = jobs[1:]
		} else {
			jobs = slices.Delete(jobs, 0, 1) // cause backlog copying
		}
	}
}

func input(cured bool) {
	file, _ := os.Open("/dev/zero")
	var in io.Reader = file
	if cured {
		in = bufio.NewReader(file)
	}
	var header [4]byte
	for range 800_000 {
		in.Read(header[:]) // cause input system_calls
	}
}

var errRejected = errors.New("rejected")

//go:noinline
func reject(cured bool) (err error) {
	if cured {
		return errRejected
	}
	defer func() { err, _ = recover().(error) }()
	panic(errRejected) // cause rejects exceptions
}

func rejects(cured bool) {
	for range 700_000 {
		reject(cured)
	}
}

var slots = 1 << 40

func probes(cured bool) {
	at, size := 1, slots
	for i := range 20_000_000 {
		if cured {
			at = (at*31 + i) & (size - 1)
		} else {
			at = (at*31 + i) % size // cause probes division
		}
	}
	sink = at
}

type order struct {
	next   *order
	amount int
}

func orders(cured bool) {
	const count = 1 << 18
	all := make([]order, count)
	for at, i := 0, 1; i < count; i++ {
		next := (at*20077 + 12345) % count
		all[at].next, at = &all[next], next
	}
	for range 12 {
		total := 0
		for i := 0; cured && i < count; i++ {
			total += all[i].amount
		}
		for o := &all[0]; !cured && o != nil; o = o.next { // cause orders pointer_chase
			total += o.amount // cause orders pointer_chase
		}
		sink = total
	}
}

func columns(cured bool) {
	rows := make([][]int32, 2048)
	for y := range rows {
		rows[y] = slices.Repeat([]int32{1}, 1024)
	}
	var sum int32
	for range 20 {
		for y := 0; cured && y < len(rows); y++ {
			for _, cell := range rows[y] {
				sum += cell
			}
		}
		for x := 0; !cured && x < 1024; x++ {
			for y := range rows {
				sum += rows[y][x] // cause columns strided_access
			}
		}
	}
	sink = int(sum)
}

func mean(cured bool) {
	x := make([]float64, 1024)
	for range 120_000 {
		var a, b, c, d float64
		if cured {
			for rest := x; len(rest) >= 4; rest = rest[4:] {
				a, b, c, d = a+rest[0], b+rest[1], c+rest[2], d+rest[3]
			}
		} else {
			for _, value := range x {
				a += value // cause mean dependency_chain
			}
		}
		sinkReal = a + b + c + d
	}
}

//go:noinline
func xorEach(out, a, b []byte) {
	for i := range out { // cause masking scalar_loop
		out[i] = a[i] ^ b[i] // cause masking scalar_loop
	}
}

func masking(cured bool) {
	out, a, b := make([]byte, 4096), make([]byte, 4096), make([]byte, 4096)
	for range 50_000 {
		if cured {
			subtle.XORBytes(out, a, b)
		} else {
			xorEach(out, a, b)
		}
	}
}

func tally(cured bool) {
	var visits atomic.Int64
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			var own int64
			for range 12_000_000 {
				if cured {
					own++
				} else {
					visits.Add(1) // cause tally contention
				}
			}
			visits.Add(own)
		})
	}
	workers.Wait()
}

func main() {
	map[string]func(cured bool){
		"batches": batches, "backlog": backlog, "input": input, "rejects": rejects, "probes": probes,
		"orders": orders, "columns": columns, "mean": mean, "masking": masking, "tally": tally,
	}[os.Args[1]](os.Args[2] == "cured")
}
