// "want f: a b" lists field paths that f's accesses must name. Nothing touches a decoy.
package main

type Book struct {
	decoy  [6]int
	sequel *Book
	pages  int
	title  string
	lent   bool
}

type Shelf struct {
	decoy int
	books []Book
	owner Reader
}

type Reader interface{ Read() int }

func (b *Book) Read() int { return b.pages }

var library struct {
	decoy  int
	visits int
}

// want main.chained: sequel pages
func chained(book *Book) (pages int) {
	for ; book != nil; book = book.sequel {
		pages += book.pages
	}
	return pages
}

// want main.ranged: books.array books.len lent pages
func ranged(shelf *Shelf) (pages int) {
	for i := range shelf.books {
		if shelf.books[i].lent {
			pages += shelf.books[i].pages
		}
	}
	return pages
}

// want main.pointers: title.len
func pointers(books []*Book) (letters int) {
	for _, book := range books {
		letters += len(book.title)
	}
	return letters
}

// want main.called: owner.tab owner.data
func called(shelf *Shelf) int { return shelf.owner.Read() }

// want main.asserted: pages
func asserted(reader Reader) int {
	if book, ok := reader.(*Book); ok {
		return book.pages
	}
	return 0
}

// want main.switched: books.len pages
func switched(first, second any) int {
	shelf, ok := first.(*Shelf)
	if !ok {
		return 0
	}
	switch item := second.(type) {
	case *Book:
		return len(shelf.books) * item.pages
	case *int:
		return *item
	}
	return 1
}

type Loan struct{ book *Book }

var loan Loan

// Its calls give it a check for stack growth, and so a join of each parameter with itself.
// want main.switchedAndPassed: pages words
func switchedAndPassed(item any) int {
	switch item := item.(type) {
	case *Shelf:
		n, _ := first(item)
		return n
	case *Chapter:
		return item.words
	case Loan:
		return item.book.pages
	}
	return 0
}

// want main.mapped: pages
func mapped(books map[string]*Book, title string) int { return books[title].pages }

// want main.mappedValue: pages
func mappedValue(books map[int]Book, id int) int { return books[id].pages }

type Chapter struct{ decoy, words int }

// want main.localMap: words
func localMap(id int) int {
	chapters := map[int]*Chapter{}
	for i := range id {
		chapters[i] = new(Chapter)
	}
	return chapters[id/2].words
}

// want main.allocated: pages
func allocated(pages int) Reader { return &Book{pages: pages} }

//go:noinline
func first(shelf *Shelf) (int, *Book) { return 1, &shelf.books[0] }

// want main.returned: pages
func returned(shelf *Shelf) int {
	n, book := first(shelf)
	return n + book.pages
}

// want main.addressOnly:
func addressOnly(book *Book) *int { return &book.pages }

// want main.captured.func1: pages
func captured(book *Book) func() int { return func() int { return book.pages } }

// want main.global: visits
func global() { library.visits++ }

var keep []any

func main() {
	keep = []any{chained, ranged, pointers, called, asserted, switched, switchedAndPassed, mapped, mappedValue, localMap, allocated, returned, addressOnly, captured, global, &loan}
}
