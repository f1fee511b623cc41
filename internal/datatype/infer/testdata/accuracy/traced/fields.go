// This program runs the function work of another file, and then prints where the fields of its objects lie.
// The collector is off, so no address is used twice.
package main

import (
	"bufio"
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"strconv"
)

type object struct {
	address uintptr
	kind    reflect.Type
}

var (
	out    = bufio.NewWriter(os.Stdout)
	seen   = map[object]bool{}
	fields = map[reflect.Type][]string{}
)

// visit prints the fields of a value, and of all that it leads to. path is "" outside a struct.
func visit(v reflect.Value, path string) {
	switch v.Kind() {
	case reflect.Struct:
		for i, name := range fieldsOf(v.Type()) {
			visit(v.Field(i), path+name)
		}
		return
	case reflect.Pointer:
		if o := (object{v.Pointer(), v.Type()}); !v.IsNil() && !seen[o] {
			seen[o] = true
			visit(v.Elem(), "")
		}
	case reflect.Interface:
		if !v.IsNil() {
			visit(v.Elem(), "")
		}
	case reflect.Slice, reflect.Array:
		if kind := v.Type().Elem().Kind(); kind > reflect.Complex128 && kind != reflect.String {
			for i := range min(v.Len(), 64) {
				visit(v.Index(i), "")
			}
		}
		if v.Kind() == reflect.Array {
			return
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			visit(entries.Key(), "")
			visit(entries.Value(), "")
		}
	}
	if path == "" || !v.CanAddr() {
		return
	}
	// The words of these kinds have names of their own in DWARF.
	var words []string
	switch v.Kind() {
	case reflect.Slice:
		words = []string{".array", ".len", ".cap"}
	case reflect.String:
		words = []string{".str", ".len"}
	case reflect.Interface:
		words = []string{".tab", ".data"}
		if v.Type().NumMethod() == 0 {
			words[0] = "._type"
		}
	default:
		show(v.UnsafeAddr(), v.Type().Size(), path[1:])
	}
	for i, word := range words {
		show(v.UnsafeAddr()+8*uintptr(i), 8, path[1:]+word)
	}
}

// show and fieldsOf avoid slow calls, since the tracer logs their instructions too.
func show(address, size uintptr, path string) {
	line := append(strconv.AppendUint(out.AvailableBuffer(), uint64(address), 16), ' ')
	line = append(strconv.AppendUint(line, uint64(size), 10), ' ')
	out.Write(append(append(line, path...), '\n'))
}

func fieldsOf(t reflect.Type) []string {
	if fields[t] == nil {
		for i := range t.NumField() {
			fields[t] = append(fields[t], "."+t.Field(i).Name)
		}
	}
	return fields[t]
}

// finished ends the part of the run that counts.
//
//go:noinline
func finished() {}

func main() {
	debug.SetGCPercent(-1)
	roots := work()
	finished()
	fmt.Fprintf(out, "%x\n", reflect.ValueOf(finished).Pointer())
	visit(reflect.ValueOf(roots), "")
	out.Flush()
}
