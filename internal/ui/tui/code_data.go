package tui

import (
	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// toggleTypes shows or hides what each instruction accesses.
func (v *codeView) toggleTypes() {
	request := v.request
	request.options.Types = !request.options.Types
	v.browser.options.Listing.Types = request.options.Types
	v.reload(request, nil)
}

// openLayout goes from the selected instruction to the field that it touches.
func (v *codeView) openLayout() {
	if v.selected() < 0 {
		return
	}
	if request := v.request; !request.options.Types {
		request.options.Types = true
		v.reload(request, v.openLayout)
		return
	}
	switch data := dataOf(&v.Instructions[v.selected()]); {
	case data == nil:
		v.browser.say("This instruction uses no memory, and leads nowhere that the binary or the stacks show")
	case data.Outcome != datatype.Typed:
		v.browser.say("%s", data.Explanation())
	default:
		options := typesRequest{layout.Options{Type: data.Type, Module: v.Frame.Module}, v.request.options.Filter}
		options.Filter.Event, options.Filter.DSOs, options.Filter.Symbols, options.Filter.Data = v.listing.Events[0].Name, nil, nil, nil
		v.browser.openTypes(options, data.Access)
	}
}

func dataOf(instruction *listing.Instruction) *listing.Data {
	if instruction.Notes == nil {
		return nil
	}
	return instruction.Data
}

// dataNote names an access in full if there is room, and else by its field alone.
func dataNote(data *listing.Data, room int) line {
	label, look := text.DataLabel(data.Access), dataType
	if data.Outcome != datatype.Typed {
		look = faint
	}
	if cells(label) > room && data.Field != "" {
		label = "." + data.Field
	} else if cells(label) > room && look == faint {
		return line{}
	}
	if data.Outcome == datatype.Typed && data.Evidence == datatype.EvidenceInferred {
		label += "?"
	}
	return styled(look, label)
}
