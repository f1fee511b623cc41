package tui

// scroller is a cursor and a window over rows.
type scroller struct {
	count, cursor int
	top, height   int
	shift         int  // cells scrolled sideways
	cursorless    bool // the window moves, and no row is selected
	centring      bool // the cursor goes to the middle once the height is known
	// withMore, if set, fetches the rows that lie beyond count, and then does something.
	withMore func(then func())
}

func (s *scroller) movements() []binding {
	const shiftStep, mostShift = 16, 2048
	return []binding{
		on("up ctrl+p", "Move up", func() { s.moveTo(s.cursor - 1) }),
		on("down ctrl+n", "Move down", s.onwards(func() { s.moveTo(s.cursor + 1) })),
		on("pgup ctrl+b", "Move up a page", func() { s.page(-1) }),
		on("pgdown space ctrl+f", "Move down a page", s.onwards(func() { s.page(1) })),
		on("home", "Go to the first line", func() { s.moveTo(0) }),
		on("end", "Go to the last line", s.onwards(func() { s.moveTo(s.count - 1) })),
		on("< ,", "Scroll long lines left", func() { s.shift = max(0, s.shift-shiftStep) }),
		on("> .", "Scroll long lines right", func() { s.shift = min(mostShift, s.shift+shiftStep) }),
	}
}

// onwards returns a movement that is made again with all rows, if it nears the end of those at hand.
func (s *scroller) onwards(move func()) func() {
	return func() {
		cursor, top := s.cursor, s.top
		if move(); s.withMore != nil && s.cursor+s.height >= s.count {
			s.cursor, s.top = cursor, top
			s.withMore(move)
		}
	}
}

func (s *scroller) moveTo(row int) { s.cursor = max(0, min(row, s.count-1)) }

func (s *scroller) page(direction int) {
	distance := direction * max(1, s.height-1)
	s.top += distance
	s.moveTo(s.cursor + distance)
}

// reveal moves the cursor, to the middle of the window unless the row is in sight.
func (s *scroller) reveal(row int) {
	s.moveTo(row)
	s.centring = s.cursor < s.top || s.cursor >= s.top+s.height
}

// fit places a window of a height, and returns the end of the rows in it.
func (s *scroller) fit(height int) (end int) {
	const context = 3 // rows kept in sight beyond the cursor
	s.height = height
	s.moveTo(s.cursor)
	switch margin := min(context, (height-1)/2); {
	case s.cursorless:
		s.cursor = min(s.cursor, max(0, s.count-height))
		s.top = s.cursor
	case s.centring:
		s.top, s.centring = s.cursor-height/2, false
	default:
		s.top = max(min(s.top, s.cursor-margin), s.cursor+margin+1-height)
	}
	s.top = max(0, min(s.top, s.count-height))
	return min(s.count, s.top+height)
}
