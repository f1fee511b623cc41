package main

import (
	"bytes"
	"compress/flate"
	"container/list"
	"encoding/json"
	"encoding/xml"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"io"
	"regexp"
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
