package tui

import "strings"

// style is the part that a text plays. The theme gives it a look.
type style uint8

const (
	normal style = iota
	faint
	strong
	heading
	accent
	keyName
	source
	inlined
	kernel
	dataType
	caution
	// The frames of a flame graph.
	userBox
	inlinedBox
	kernelBox
	otherBox
	foundBox
	// The degrees of heat.
	mild
	warm
	hot
	burning
)

// heat returns the style of a percentage. Its steps include perf's two, 0.5 and 5.
func heat(percent float64) style {
	switch {
	case percent >= 20:
		return burning
	case percent >= 5:
		return hot
	case percent >= 2:
		return warm
	case percent >= 0.5:
		return mild
	case percent > 0:
		return normal
	}
	return faint
}

type background uint8

const (
	unknown background = iota // the terminal does not say
	dark
	light
)

// look is a style's attributes, its colour among 16, and by background, among 256.
type look struct {
	attributes, basic string
	shades            [3]string
}

var looks = [...]look{
	faint:      {attributes: ";2"},
	strong:     {attributes: ";1"},
	heading:    {attributes: ";1"},
	accent:     {";1", ";36", [...]string{"31", "80", "30"}},
	keyName:    {";1", ";36", [...]string{"31", "80", "30"}},
	source:     {"", ";36", [...]string{"32", "111", "25"}},
	inlined:    {"", ";35", [...]string{"134", "183", "91"}},
	kernel:     {"", ";33", [...]string{"130", "180", "94"}},
	dataType:   {"", ";32", [...]string{"29", "115", "29"}},
	caution:    {"", ";33", [...]string{"166", "221", "130"}},
	userBox:    {";7", ";31", [...]string{"173", "216", "166"}},
	inlinedBox: {";7", ";33", [...]string{"179", "223", "136"}},
	kernelBox:  {";7", ";34", [...]string{"68", "111", "25"}},
	otherBox:   {attributes: ";7;2"},
	foundBox:   {";7;1", ";35", [...]string{"134", "183", "91"}},
	mild:       {"", ";32", [...]string{"64", "150", "28"}},
	warm:       {"", ";33", [...]string{"136", "221", "136"}},
	hot:        {"", ";31", [...]string{"166", "209", "166"}},
	burning:    {";1", ";31", [...]string{"196", "203", "160"}},
}

// backdrop is what lies behind a whole line.
type backdrop uint8

const (
	bare backdrop = iota
	selection
	titleBar
)

type theme struct {
	color, shades bool // whether to use colour, and whether there are 256
	background    background
}

// paint writes a line with its escape sequences.
func (t theme) paint(out *strings.Builder, l line, behind backdrop) {
	fill, colored := t.fill(behind)
	for _, s := range l.spans {
		look := &looks[s.style]
		out.WriteString("\x1b[0" + fill)
		// In reverse video, faint text would be a hole in the bar.
		if colored || s.style != faint {
			out.WriteString(look.attributes)
		}
		switch {
		case !colored || !t.color || look.basic == "":
		case t.shades:
			out.WriteString(";38;5;" + look.shades[t.background])
		default:
			out.WriteString(look.basic)
		}
		out.WriteString("m" + s.text)
	}
	out.WriteString("\x1b[m")
}

// fill returns the parameters of a backdrop, and whether text on it keeps its colours.
func (t theme) fill(behind backdrop) (parameters string, colored bool) {
	switch shaded := t.color && t.shades; {
	case behind == bare:
		return "", true
	case shaded && behind == titleBar:
		return ";48;5;24;38;5;231", false
	case shaded && t.background == dark:
		return ";48;5;238", true
	case shaded && t.background == light:
		return ";48;5;253", true
	}
	return ";7", false
}

// bar draws a percentage across a width: solid up to own, and shaded up to whole.
func bar(own, whole float64, width int) (l line) {
	eighths := int(min(own, 100)/100*float64(8*width) + 0.5)
	solid := strings.Repeat("█", eighths/8)
	if shaded := int(min(whole, 100)/100*float64(width)+0.5) - (eighths+4)/8; shaded > 0 {
		l.add(heat(own), strings.Repeat("█", (eighths+4)/8)).add(faint, strings.Repeat("░", shaded))
	} else {
		l.add(heat(own), solid+[...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8])
	}
	return *l.padTo(width)
}
