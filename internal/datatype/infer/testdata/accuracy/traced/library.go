// This program runs parts of Go's library, and then prints where the fields of their objects lie.
// The collector is off, so no address is used twice.
package main

import (
	"bufio"
	"bytes"
	"compress/flate"
	"container/list"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"text/tabwriter"
	"text/template"
)

const source = `package shop
type Item struct { Name string; Price float64; Tags map[string][]int }
type Priced interface{ Total(n int) float64 }
func (i *Item) Total(n int) (sum float64) {
	for k, tags := range i.Tags { // a comment
		switch { case len(tags) > n && k != "": sum += i.Price * float64(tags[n]); default: continue }
	}
	defer func() { if p, ok := any(i).(Priced); ok && p == nil { sum = -1 } }()
	return
}`

func work() (roots []any) {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "shop.go", source, parser.ParseComments)
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}}
	config := &types.Config{}
	checked := types.NewPackage("shop", "shop")
	checker := types.NewChecker(config, files, checked, info)
	checker.Files([]*ast.File{file})

	text := new(bytes.Buffer)
	columns := tabwriter.NewWriter(text, 0, 8, 1, ' ', 0)
	printer.Fprint(columns, files, file)
	columns.Flush()

	pattern := regexp.MustCompile(`(?i)\b([a-z]+)\.(\w+|\()`)
	words := list.New()
	for _, word := range pattern.FindAllString(source, -1) {
		words.MoveToFront(words.PushBack(word))
	}
	page := template.Must(template.New("page").Parse(`{{range $i, $w := .}}{{if gt $i 0}}, {{end}}{{printf "%q" $w}}{{end}}`))
	page.Execute(text, []string{"a", "b"})

	packed := new(bytes.Buffer)
	packer, _ := flate.NewWriter(packed, flate.BestSpeed)
	packer.Write(text.Bytes())
	packer.Close()
	unpacker := flate.NewReader(packed)
	io.Copy(io.Discard, unpacker)

	var value any
	decoder := json.NewDecoder(strings.NewReader(`{"a": [1, 2.5, {"b": null}], "c": "d"}`))
	decoder.Decode(&value)
	markup := xml.NewDecoder(strings.NewReader(`<a x="1"><b>text &amp; more</b><!-- c --></a>`))
	for _, err := markup.Token(); err == nil; _, err = markup.Token() {
	}
	return []any{files, file, checker, columns, pattern, words, page, packer, unpacker, decoder, markup}
}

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
