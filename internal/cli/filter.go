package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/query"
)

// defineFilter adds the flags that choose samples. shorts holds the short forms
// that perf's command of the same name has with the same meaning.
func defineFilter(flags *pflag.FlagSet, filter *query.Filter, shorts string) {
	short := func(letter string) string {
		if strings.Contains(shorts, letter) {
			return letter
		}
		return ""
	}
	names := func(list *[]string) func(string) error {
		return appendChoices(list, func(text string) ([]string, error) { return splitList(text), nil })
	}
	flags.StringVar(&filter.Event, "event", "", "only the event with this `NAME`")
	flags.FuncP("dsos", short("d"), "only code in the binaries with these `NAMES`", names(&filter.DSOs))
	flags.FuncP("comms", short("c"), "only threads with these `NAMES`", names(&filter.Comms))
	flags.FuncP("symbols", short("S"), "only the functions with these `NAMES`", names(&filter.Symbols))
	flags.Func("pid", "only the processes with these `IDS`", appendChoices(&filter.PIDs, parseIDs))
	flags.Func("tid", "only the threads with these `IDS`", appendChoices(&filter.TIDs, parseIDs))
	flags.FuncP("cpu", short("C"), "only samples from these `CPUS`, such as 0,2-5", appendChoices(&filter.CPUs, parseCPUs))
	flags.Func("label", "only the samples of a pprof profile with this `KEY=VALUE`; repeatable", func(text string) error {
		label, err := query.ParseLabel(text)
		filter.Labels = append(filter.Labels, label)
		return err
	})
	flags.Func("time", "only samples in a `RANGE`: START,STOP in seconds, 0%-50%, or 10%/2 for the second tenth", appendChoices(&filter.Times, parseTimes))
}

func appendParsed[T any](list *[]T, parse func(string) ([]T, error)) func(string) error {
	return func(text string) error {
		items, err := parse(text)
		*list = append(*list, items...)
		return err
	}
}

// appendChoices refuses an empty list, which would allow everything and is most often a shell variable that is not set.
func appendChoices[T any](list *[]T, parse func(string) ([]T, error)) func(string) error {
	return func(text string) error {
		if len(splitList(text)) == 0 {
			return errors.New("the list is empty; give a value, or leave the flag out")
		}
		return appendParsed(list, parse)(text)
	}
}

func parseIDs(text string) ([]int32, error) {
	var ids []int32
	for _, item := range splitList(text) {
		id, err := strconv.ParseInt(item, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%q is not a number; to choose by name, use --comms", item)
		}
		ids = append(ids, int32(id))
	}
	return ids, nil
}

func parseCPUs(text string) ([]int, error) {
	var cpus []int
	for _, item := range splitList(text) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, fromErr := strconv.ParseUint(from, 10, 15)
		last, toErr := strconv.ParseUint(to, 10, 15)
		if fromErr != nil || toErr != nil || first > last {
			return nil, fmt.Errorf("%q is neither a CPU nor a range such as 2-5", item)
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, int(cpu))
		}
	}
	return cpus, nil
}

// parseTimes reads perf's forms: shares separated by commas, or START,STOP pairs separated by spaces.
func parseTimes(text string) ([]query.TimeRange, error) {
	items, parse := strings.Fields(text), parseInterval
	if strings.Contains(text, "%") {
		items, parse = splitList(text), parseShare
	}
	ranges := make([]query.TimeRange, len(items))
	for i, item := range items {
		var err error
		if ranges[i], err = parse(item); err != nil {
			return nil, err
		}
	}
	return ranges, nil
}

func parseInterval(text string) (query.TimeRange, error) {
	from, to, _ := strings.Cut(text, ",")
	start, startErr := parseSeconds(from, 0)
	stop, stopErr := parseSeconds(to, math.MaxUint64)
	if startErr != nil || stopErr != nil {
		return query.TimeRange{}, fmt.Errorf("%q is not START,STOP in seconds, as `hotlens script` prints them", text)
	}
	if start > stop {
		return query.TimeRange{}, fmt.Errorf("%q stops before it starts", text)
	}
	return query.TimeRange{From: start, To: stop}, nil
}

// parseSeconds avoids floating point, which cannot hold a timestamp to the nanosecond.
func parseSeconds(text string, ifEmpty uint64) (uint64, error) {
	const digits = 9
	if text == "" {
		return ifEmpty, nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) > digits {
		return 0, errors.New("finer than a nanosecond")
	}
	return strconv.ParseUint(whole+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
}

func parseShare(text string) (query.TimeRange, error) {
	var from, to float64
	var err error
	if first, last, isRange := strings.Cut(text, "-"); isRange {
		var lastErr error
		from, err = parsePercent(first)
		to, lastErr = parsePercent(last)
		err = errors.Join(err, lastErr)
	} else {
		width, position, hasPosition := strings.Cut(text, "/")
		index := uint64(1)
		if to, err = parsePercent(width); err == nil && hasPosition {
			index, err = strconv.ParseUint(position, 10, 32)
		}
		from, to = to*(float64(index)-1), to*float64(index)
	}
	const rounding = 1e-9
	if err != nil || from < 0 || from >= to || to > 100+rounding {
		return query.TimeRange{}, fmt.Errorf("%q is not a part of the recording, such as 0%%-50%% or 10%%/2", text)
	}
	return query.TimeRange{Relative: true, FromShare: from / 100, ToShare: to / 100}, nil
}
