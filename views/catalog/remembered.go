package catalog

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
)

// remembered holds the arguments that each item was last given in earlier runs of the inspector.
// They are read for the whole list at once, so that selecting an item need not wait for a file.
type remembered struct {
	// arguments has an entry, perhaps nil, for each key that has been read.
	arguments map[string]protocol.JSON
	// lists are those whose items were last read.
	lists   [protocol.ListKinds]*session.List
	reading bool
}

func memoryKey(item *session.Item) string { return item.Kind.String() + "/" + item.Key }

// readRemembered starts a job that reads the history of the items that are new to the list.
func (p *Pane) readRemembered() tea.Cmd {
	r, memory := &p.remembered, p.ws.Memory
	if memory == nil || r.reading || r.lists == p.list.sources {
		return nil
	}
	r.lists, r.reading = p.list.sources, true
	var keys []string
	for _, item := range p.list.items {
		if item.Key != "" && item.Kind != protocol.Resources {
			keys = append(keys, memoryKey(item))
		}
	}
	known := r.arguments
	return views.Async(func() map[string]protocol.JSON {
		read := make(map[string]protocol.JSON, len(keys))
		for _, key := range keys {
			arguments, found := known[key]
			if !found {
				arguments = memory.Get(key)
			}
			read[key] = arguments
		}
		return read
	}, func(read map[string]protocol.JSON) tea.Cmd {
		r.arguments, r.reading = read, false
		// A form that the user has entered keeps what is on screen.
		if d := p.current; d != nil && d.form != nil && d.sent == nil && p.drafts[idOf(d.item)] != d && read[memoryKey(d.item)] != nil {
			d.sent = read[memoryKey(d.item)]
			p.buildForm(d, d.schema)
		}
		return p.readRemembered()
	})
}
