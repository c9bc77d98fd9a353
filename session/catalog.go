package session

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

	"mcploupe/protocol"
)

// Change is how an item differs from the list before.
type Change uint8

// The changes.
const (
	Unchanged Change = iota
	Added
	Changed
	// Removed is kept in the list that lacks it, so that it can be shown as gone.
	Removed
)

// Item is an entry of a list.
type Item struct {
	protocol.Definition
	Change Change
	// Before is the earlier definition of a changed item.
	Before protocol.JSON
	// Seq is the frame that listed it, and Index its place in that page.
	Seq   protocol.Seq
	Index int
	// Rejected says why a client must leave this tool out and never call it, if it must.
	Rejected string
	// Findings are those about this entry.
	Findings []*Finding
}

// List is one state of a list of tools, resources, templates or prompts.
// A new state is a new List, so views can cache by the pointer.
type List struct {
	Kind  protocol.ListKind
	Items []*Item
	// Seq is the frame that gave this state.
	Seq protocol.Seq
	// Partial means that more pages are on their way.
	Partial bool
	// Problem says why the list may be incomplete or out of date.
	Problem string
	// Stale means that the server has since said that the list changed.
	Stale bool
	// Previous is the state before this one.
	Previous *List

	// byKey of a partial list is shared with the later pages.
	byKey map[string]*Item
	// replaced is what the catalog held before the frame since. Unlike Previous, it may be partial, or this list before it went stale.
	replaced *List
	since    protocol.Seq
}

// Find returns the item of that name, URI or template, or nil. It skips removed items, and a nil List has none.
func (l *List) Find(key string) *Item {
	if l == nil {
		return nil
	}
	if item := l.byKey[key]; item != nil && item.Seq <= l.Seq {
		return item
	}
	return nil
}

// asAt returns what the catalog held in this list's place at a frame, or nil if that was nothing or is forgotten.
func (l *List) asAt(seq protocol.Seq) *List {
	for l != nil && l.since > seq {
		l = l.replaced
	}
	return l
}

// OutputSchemaAt returns the output schema that a tool declared when a frame came, or nil. A later one says nothing of that frame.
func (s *State) OutputSchemaAt(tool string, seq protocol.Seq) protocol.JSON {
	if item := s.Catalog[protocol.Tools].asAt(seq).Find(tool); item != nil && tool != "" {
		return item.Raw.Get("outputSchema")
	}
	return nil
}

// Len counts the items that are not removed.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	count := len(l.Items)
	for count > 0 && l.Items[count-1].Change == Removed {
		count--
	}
	return count
}

// listing is a list whose pages are still being fetched.
type listing struct {
	kind    protocol.ListKind
	items   []*Item
	byKey   map[string]*Item
	next    string
	cursors map[string]bool
	pages   map[uint64]bool
	// size is the bytes of its pages and cursors.
	size int
}

var pageSeed = maphash.MakeSeed()

// listingFor returns the listing that a request starts or continues, if any.
func (u *Update) listingFor() *listing {
	kind, isList := protocol.ListKindOf(u.Method)
	if !isList || u.Frame.From != protocol.Client {
		return nil
	}
	cursor := u.Params.Get("cursor")
	if !cursor.Exists() {
		return &listing{kind: kind, byKey: map[string]*Item{}, cursors: map[string]bool{}, pages: map[uint64]bool{}}
	}
	awaiting := u.Conn.listings[kind]
	if awaiting == nil || awaiting.next != cursor.Display() {
		return nil
	}
	u.Conn.listings[kind] = nil
	return awaiting
}

func (u *Update) foldPage(l *listing) {
	page, next := u.Message.Result.Get(l.kind.Member()), u.Message.Result.Get("nextCursor")
	if !page.IsArray() {
		u.failListing(l, fmt.Sprintf("the result has no %q array", l.kind.Member()))
		return
	}
	// A server that ignores the cursor sends one page over and over.
	if digest := maphash.Bytes(pageSeed, page); !l.pages[digest] {
		l.pages[digest] = true
		first := len(l.items)
		l.size += len(page)
		for index, raw := range page.Clone().Items() {
			if len(l.items) == maxListEntries {
				u.Items = l.items[first:]
				u.publish(l, fmt.Sprintf("stopped at the limit of %d entries", maxListEntries))
				return
			}
			item := &Item{Definition: protocol.NewDefinition(l.kind, raw), Seq: u.Frame.Seq, Index: index}
			item.Rejected = u.rejection(item.Definition)
			l.items = append(l.items, item)
			if l.byKey[item.Key] == nil {
				l.byKey[item.Key] = item
			}
		}
		u.Items = l.items[first:]
	}
	l.next, l.size = next.Display(), l.size+len(next)
	switch {
	case !next.Exists():
		u.publish(l, "")
	case l.cursors[l.next]:
		u.Looped = true
		u.publish(l, fmt.Sprintf("stopped paging: the cursor %s came twice", next))
	case len(l.cursors) == MaxPages-1:
		u.publish(l, fmt.Sprintf("stopped paging at the limit of %d pages", MaxPages))
	case l.size > maxListBytes:
		u.publish(l, fmt.Sprintf("stopped paging at the limit of %d MiB", maxListBytes>>20))
	default:
		l.cursors[l.next] = true
		u.Conn.listings[l.kind], u.NextCursor = l, next
		// Show the first list as it grows; a later one replaces its forerunner only when whole.
		if shown := u.State.Catalog[l.kind]; shown == nil || shown.Partial {
			u.setList(&List{Kind: l.kind, Items: l.items, Seq: u.Frame.Seq, Partial: true, byKey: l.byKey})
		}
	}
}

func (u *Update) failListing(l *listing, problem string) {
	shown := u.State.Catalog[l.kind]
	if shown == nil || shown.Partial {
		u.publish(l, problem)
		return
	}
	kept := *shown
	kept.Seq, kept.Problem, kept.Previous = u.Frame.Seq, problem, shown
	u.setList(&kept)
	u.List = &kept
}

func (u *Update) setList(list *List) {
	list.replaced, list.since = u.State.Catalog[list.Kind], u.Frame.Seq
	u.State.Catalog[list.Kind] = list
}

func (u *Update) publish(l *listing, problem string) {
	list := &List{Kind: l.kind, Items: slices.Clip(l.items), Seq: u.Frame.Seq, Problem: problem, byKey: l.byKey}
	if before := u.State.Catalog[l.kind]; before != nil && !before.Partial {
		list.Previous = before
		if list.markChanges(before) {
			u.State.trimHistory(list, l.size+len(l.items)*itemCost)
		}
	}
	u.setList(list)
	u.List = list
}

// dropUndeclaredLists empties each list of an earlier process that the new one does not declare, since nobody will ask for it again.
func (u *Update) dropUndeclaredLists() {
	if u.Conn.Ready == 0 || !u.Conn.Server.Capabilities.Exists() {
		return
	}
	for _, list := range u.State.Catalog {
		if list.Len() > 0 && !u.Conn.Server.Has(list.Kind.Capability()) {
			u.publish(&listing{kind: list.Kind}, "since it restarted, the server does not declare "+list.Kind.Capability())
		}
	}
	u.List = nil // This frame holds no list to judge.
}

// markChanges reports whether there are any.
func (l *List) markChanges(before *List) bool {
	same := func(a, b *Item) bool { return bytes.Equal(a.Raw, b.Raw) }
	if slices.EqualFunc(l.Items, before.Items[:before.Len()], same) {
		// Hosts list again and again. Share the items, whose marks then last until the next real change.
		l.Items, l.byKey = before.Items, before.byKey
		return false
	}
	if before.Problem != "" && before.Len() == 0 {
		return true
	}
	for _, item := range l.Items {
		switch old := before.Find(item.Key); {
		case old == nil:
			item.Change = Added
		case !same(old, item):
			item.Change, item.Before = Changed, old.Raw
		}
	}
	for _, old := range before.Items[:before.Len()] {
		if l.Find(old.Key) == nil {
			l.Items = append(l.Items, &Item{Definition: old.Definition, Change: Removed, Seq: old.Seq, Index: old.Index})
		}
	}
	return true
}

func (u *Update) markStale() {
	for kind, list := range u.State.Catalog {
		if list != nil && !list.Stale && protocol.ListKind(kind).ChangeNotification() == u.Method {
			list.replaced = new(*list)
			list.Stale, list.since = true, u.Frame.Seq
		}
	}
}
