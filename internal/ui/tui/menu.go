package tui

// menu is a choice, drawn over the bottom of a view.
type menu struct {
	scroller
	title string
	items []menuItem
}

type menuItem struct {
	label line
	do    func()
}

func (b *Browser) offer(title string, items []menuItem) {
	b.menu = &menu{scroller: scroller{count: len(items)}, title: title, items: items}
}

func (b *Browser) menuBindings() []binding {
	return []binding{
		on("enter right", "", func() {
			chosen := b.menu.items[b.menu.cursor]
			b.menu = nil
			chosen.do()
		}).hinted("choose"),
		on("q esc left backspace", "", func() { b.menu = nil }).hinted("cancel"),
	}
}

func (m *menu) draw(c *canvas, height int) {
	if height > 1 {
		c.putAll(rule(styled(strong, m.title), c.width))
		height--
	}
	end := m.fit(height)
	for i := m.top; i < end; i++ {
		behind, label := bare, styled(normal, "  ")
		if i == m.cursor {
			behind = selection
		}
		c.put(*label.join(m.items[i].label.shifted(m.shift)), behind, line{})
	}
}
