package catalog

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
)

// maxUnlisted is how many names get a row for having been used, though the server does not list them.
const maxUnlisted = 1000

// list is the rows on the left: the server's items, then whatever was used without being listed.
type list struct {
	sources [protocol.ListKinds]*session.List
	items   []*session.Item
	// unlisted holds the rows that we made up, and asked the names that the user wanted one for.
	unlisted map[itemID]*session.Item
	asked    []itemID
	// judged counts the used names that have been looked for in the lists.
	judged int
	// longest is the length of the longest label.
	longest int
	traits  map[*session.Item]traits

	query   input.Field
	finding bool
	matches []dialog.Match
	cursor  views.Cursor
}

func (l *list) selected() *session.Item {
	if l.cursor.Index >= len(l.matches) {
		return nil
	}
	return l.items[l.matches[l.cursor.Index].Index]
}

// update follows the server's lists and the names in use, keeping the selection on its item.
func (l *list) update(state *session.State, kinds []protocol.ListKind, used []string) {
	was, count := l.selected(), len(l.items)
	replaced := l.traits == nil || slices.ContainsFunc(kinds, func(kind protocol.ListKind) bool { return l.sources[kind] != state.Catalog[kind] })
	if replaced {
		l.rebuild(state, kinds)
	}
	for ; l.judged < len(used) && len(l.unlisted) < maxUnlisted; l.judged++ {
		if name := used[l.judged]; name != "" && !l.templated(name) {
			l.admit(itemID{kinds[0], name})
		}
	}
	if !replaced && len(l.items) == count {
		return
	}
	l.filter()
	if was != nil && !l.moveTo(func(item *session.Item) bool { return item == was }) {
		l.moveTo(func(item *session.Item) bool { return idOf(item) == idOf(was) })
	}
}

func (l *list) rebuild(state *session.State, kinds []protocol.ListKind) {
	l.items, l.judged, l.longest = nil, 0, 0
	l.unlisted, l.traits = map[itemID]*session.Item{}, map[*session.Item]traits{}
	for _, kind := range kinds {
		l.sources[kind] = state.Catalog[kind]
		if l.sources[kind] != nil {
			l.items = append(l.items, l.sources[kind].Items...)
		}
	}
	for _, item := range l.items {
		l.longest = max(l.longest, len(label(item)))
	}
	for _, id := range l.asked {
		l.admit(id)
	}
}

// admit gives a row to a name that has none.
func (l *list) admit(id itemID) {
	source := l.sources[id.kind]
	if l.unlisted[id] != nil || source.Find(id.key) != nil {
		return
	}
	if source != nil && slices.ContainsFunc(source.Items[source.Len():], func(gone *session.Item) bool { return gone.Key == id.key }) {
		return
	}
	l.unlisted[id] = &session.Item{Definition: protocol.Definition{Kind: id.kind, Key: id.key}}
	l.items, l.longest = append(l.items, l.unlisted[id]), max(l.longest, len(id.key))
}

// templated reports whether a URI is shown under one of the templates.
func (l *list) templated(uri string) bool {
	templates := l.sources[protocol.Templates]
	return templates != nil && slices.ContainsFunc(templates.Items, func(item *session.Item) bool { return expands(item.Key, uri) })
}

func (l *list) filter() {
	l.matches = dialog.Filter(l.query.Value(), len(l.items), func(i int) string { return label(l.items[i]) })
	l.cursor.Index = max(min(l.cursor.Index, len(l.matches)-1), 0)
}

func (l *list) moveTo(wanted func(*session.Item) bool) bool {
	at := slices.IndexFunc(l.matches, func(match dialog.Match) bool { return wanted(l.items[match.Index]) })
	if at >= 0 {
		l.cursor.Index = at
	}
	return at >= 0
}

// reveal selects an item, though the query hides it or the server does not list it.
func (l *list) reveal(id itemID) {
	wanted := func(item *session.Item) bool { return idOf(item) == id }
	l.finding = false
	if l.moveTo(wanted) {
		return
	}
	if !slices.ContainsFunc(l.items, wanted) {
		l.asked = append(l.asked, id)
		l.admit(id)
	}
	l.query.SetValue("")
	l.filter()
	l.moveTo(wanted)
}

// clearQuery shows every row again, and stays on the selected one.
func (l *list) clearQuery() {
	was := l.selected()
	l.query.SetValue("")
	l.filter()
	l.moveTo(func(item *session.Item) bool { return item == was })
}

// label is what a row shows, and what a query matches.
func label(item *session.Item) string {
	if item.Key != "" {
		return item.Key
	}
	return string(item.Raw[:min(len(item.Raw), 60)])
}

func isUnlisted(item *session.Item) bool { return item.Raw == nil }
