package perfdata_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// A profile of a profiler has records in its stack copies, and a worker that starts in the middle of the file meets those first.
func TestBytesThatLookLikeRecordsMisleadNoWorker(t *testing.T) {
	const stackSize, auxtrace = 16 << 10, 71
	for seed := range uint64(9) {
		random := rand.New(rand.NewPCG(seed, 0))
		event := perftest.Cycles(perfdata.SampleStackUser)
		event.UserStackSize = stackSize
		r := perftest.New(event)
		r.BigEndian = seed%2 == 1
		decoy := r.Frame(9, 2, [7]uint64{})
		if seed%3 == 0 {
			decoy = make([]byte, len(decoy)) // and so the guesses are right
		}
		var addresses []uint64
		var names []string
		var ends []int // of the samples, among the records
		size := 0
		for size < 7<<20 {
			before, isSample := len(r.Records), false
			switch random.IntN(200) {
			case 0:
				payload := bytes.Repeat(decoy, random.IntN(40_000))
				r.Add(auxtrace, 0, uint64(len(payload)), [32]byte{})
				r.Records = append(r.Records, payload)
			case 1, 2, 3:
				names = append(names, fmt.Sprint("name", len(names)))
				r.Comm(1, 1, names[len(names)-1])
			default:
				addresses, isSample = append(addresses, random.Uint64()), true
				r.Sample(perftest.Sample{IP: addresses[len(addresses)-1], Stack: bytes.Repeat(decoy, random.IntN(stackSize/len(decoy)))})
			}
			size += len(slices.Concat(r.Records[before:]...))
			if isSample {
				ends = append(ends, size)
			}
		}
		whole := r.Pipe()
		var gotNames []string
		for _, change := range read(t, whole).Changes {
			gotNames = append(gotNames, change.Name)
		}
		same(t, fmt.Sprint("the renames of seed ", seed), gotNames, names)
		for _, kept := range []int{size, random.IntN(size)} {
			var got []uint64
			for _, s := range samplesOf(read(t, whole[:len(whole)-size+kept])) {
				got = append(got, s.IP)
			}
			count, _ := slices.BinarySearch(ends, kept+1)
			same(t, fmt.Sprint("the samples in ", kept, " bytes of seed ", seed), got, addresses[:count])
		}
	}
}
