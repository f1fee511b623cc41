package tui

import (
	"context"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/report"
)

// This file lets a very long table open with its first page of rows. The others are sorted once they are needed.

// takeRows lists the rows of a table that has just come.
func (v *tableView) takeRows(table *report.Table) {
	v.rows, v.withMore = nodesOf(table.Rows), nil
	if len(table.Rows) == table.RowCount() {
		return
	}
	// The user can stop waiting and ask again, while the pages can be turned only once.
	others := sync.OnceValue(func() (nodes []*node) {
		for page := range table.Pages {
			if page != table {
				nodes = append(nodes, nodesOf(page.Rows)...)
			}
		}
		return nodes
	})
	v.withMore = func(then func()) {
		v.browser.ask(&question{label: "Sorting " + counted(table.RowCount(), "row"), work: func(context.Context) (func(), error) {
			nodes := others()
			return func() {
				v.rows, v.withMore = append(v.rows, nodes...), nil
				v.state.options.Paged = false // or the next table might lack the selected row
				v.flatten()
				then()
			}, nil
		}})
	}
}

func nodesOf(rows []*report.Row) []*node {
	nodes, room := make([]*node, len(rows)), make([]node, len(rows))
	for i, row := range rows {
		room[i].row, nodes[i] = row, &room[i]
	}
	return nodes
}
