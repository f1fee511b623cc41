package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/gob"
	"go/doc/comment"
	"image"
	"image/gif"
	"image/jpeg"
	"io"
	"log/slog"
	"mime/multipart"
	"net/url"
	"strings"
	"text/scanner"
)

type parcel struct {
	Name    string
	Weights []float64
	Labels  map[string]int
	Inner   *parcel
}

func work() (roots []any) {
	stream := new(bytes.Buffer)
	encoder, decoder, received := gob.NewEncoder(stream), gob.NewDecoder(stream), new(parcel)
	encoder.Encode(parcel{"box", []float64{1, 2}, map[string]int{"a": 1}, &parcel{Name: "bag"}})
	decoder.Decode(received)

	packer, unpacker := tar.NewWriter(stream), tar.NewReader(stream)
	packer.WriteHeader(&tar.Header{Name: "a", Size: 2})
	packer.Write([]byte("ab"))
	packer.Close()
	header, _ := unpacker.Next()

	zipped := new(bytes.Buffer)
	zipper := zip.NewWriter(zipped)
	entry, _ := zipper.CreateHeader(&zip.FileHeader{Name: "d/a"})
	entry.Write([]byte("ab"))
	zipper.Close()
	archive, _ := zip.NewReader(bytes.NewReader(zipped.Bytes()), int64(zipped.Len()))
	file, _ := archive.Open("d/a")
	io.ReadAll(file)

	picture, encoded := image.NewRGBA(image.Rect(0, 0, 8, 8)), new(bytes.Buffer)
	jpeg.Encode(encoded, picture, nil)
	photo, _ := jpeg.Decode(encoded)
	encoded.Reset()
	gif.Encode(encoded, photo, &gif.Options{NumColors: 4})
	film, _ := gif.DecodeAll(encoded)

	log := slog.New(slog.NewTextHandler(stream, nil)).With("a", 1).WithGroup("g")
	log.Info("sent", "weight", 2.5, slog.Group("to", "town", "x y"))
	table := csv.NewReader(strings.NewReader("a,\"b,c\"\n1,2\n"))
	table.ReadAll()
	words := new(scanner.Scanner).Init(strings.NewReader(`x := 1.5 + f("s") // c`))
	for words.Scan() != scanner.EOF {
	}
	form := multipart.NewReader(strings.NewReader("--b\r\nA: c\r\n\r\ntext\r\n--b--\r\n"), "b")
	part, _ := form.NextPart()
	io.ReadAll(part)
	base, _ := url.Parse("https://user@example.com/a/b?c=d#e")
	link, _ := base.Parse("../f")
	printer := new(comment.Printer)
	text := new(comment.Parser).Parse("Intro [io.Reader].\n\n# Title\n\n  - one https://example.com\n  - two\n\nThen:\n\n\tcode\n")
	printer.HTML(text)
	printer.Markdown(text)
	printer.Text(text)
	return []any{encoder, decoder, received, packer, unpacker, header, zipper, archive, file, picture, photo, film, log, table, words, form, part, base, link, link.String(), printer, text}
}
