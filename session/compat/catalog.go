// Package compat compares two catalogs, and says which changes break a caller that worked before.
//
// A change is called safe only where that is shown, on one assumption: nobody sends or reads a member
// that the old schema's list of members did not have. What can be shown neither way is unjudged.
package compat

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/diff"
)

// Effect is what a change does to callers. A greater one is worse.
type Effect uint8

// The effects.
const (
	Safe Effect = iota
	Unjudged
	Breaking
)

func (e Effect) String() string { return [...]string{"safe", "unjudged", "breaking"}[e] }

// Note is one thing to say of a change. Its text is untrusted.
type Note struct {
	Effect Effect
	// Path is the argument or the part of the output that Text speaks of, if any.
	Path, Text string
}

func (n Note) String() string { return strings.TrimSpace(n.Path + " " + n.Text) }

func worst(notes []Note) (effect Effect) {
	for _, note := range notes {
		effect = max(effect, note.Effect)
	}
	return effect
}

// Change is how one thing differs between two catalogs. Its text is untrusted.
type Change struct {
	// Kind is "tool", "resource", "template", "prompt", "capability", "revision" or, for one that is not known whole, "list".
	Kind, Name string
	Change     session.Change
	// Notes has the worst first.
	Notes []Note
	// Paths are the places in the definition that differ.
	Paths []string
}

// Effect returns that of the worst note.
func (c Change) Effect() Effect { return worst(c.Notes) }

// Catalog is what a server offered when a session last heard of it. It does not change.
type Catalog struct {
	server    session.Peer
	revision  protocol.Revision
	supported []string
	lists     [protocol.ListKinds]list
}

type list struct {
	// List is nil if nothing was listed.
	*session.List
	// lack says why it is not known whole, if so.
	lack string
}

// Connection returns the last connection that a server accepted, or nil. The state must be locked.
func Connection(state *session.State) *session.Connection {
	for _, conn := range slices.Backward(state.Connections) {
		if conn.Ready != 0 {
			return conn
		}
	}
	return nil
}

// CatalogOf returns a session's catalog. The state must be locked.
func CatalogOf(state *session.State) *Catalog {
	c := &Catalog{}
	if conn := Connection(state); conn != nil {
		c.server, c.revision, c.supported = conn.Server, conn.Revision, conn.Supported
	}
	for kind := range protocol.ListKinds {
		known := state.Catalog[kind]
		undeclared := c.server.Capabilities.Exists() && !c.server.Has(kind.Capability())
		c.lists[kind].List = known
		switch {
		case undeclared && known.Len() == 0, isUnsupported(known):
		case known == nil:
			c.lists[kind].lack = "was never asked for"
		case known.Partial:
			c.lists[kind].lack = "lacks its last pages"
		case known.Problem != "":
			c.lists[kind].lack = "is not whole: " + known.Problem
		case known.Stale:
			c.lists[kind].lack = "was not fetched again after the server said that it had changed"
		}
	}
	return c
}

// isUnsupported reports whether the server answered that it has no such list.
func isUnsupported(l *session.List) bool {
	return l != nil && l.Len() == 0 && strings.HasSuffix(l.Problem, (&protocol.Error{Code: protocol.CodeMethodNotFound}).Error())
}

func (l list) items() []*session.Item {
	if l.List == nil {
		return nil
	}
	return l.Items[:l.Len()]
}

// Compare lists the changes from one catalog to another, the worst first. If any lists are named, it looks at those alone.
func Compare(before, after *Catalog, only ...protocol.ListKind) []Change {
	var changes []Change
	if len(only) == 0 {
		changes = compareServers(before, after)
	}
	for kind := range protocol.ListKinds {
		if len(only) == 0 || slices.Contains(only, kind) {
			changes = append(changes, compareLists(kind, before, after)...)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(b.Effect(), a.Effect()) })
	return changes
}

func compareServers(before, after *Catalog) (changes []Change) {
	if before.server.Capabilities != nil && after.server.Capabilities == nil {
		return []Change{{Kind: "list", Name: "capabilities", Change: session.Changed, Notes: []Note{unjudged("the new one is not known")}}}
	}
	for _, name := range lostCapabilities(before.server.Capabilities, after.server.Capabilities, "", 0) {
		note := Note{Effect: Breaking, Text: "it is no longer declared"}
		if !slices.Contains([]string{"tools", "resources", "prompts"}, name) {
			note = acrossRevisions(note, before, after)
		}
		changes = append(changes, Change{Kind: "capability", Name: name, Change: session.Removed, Notes: []Note{note}})
	}
	if before.server.Capabilities != nil {
		for _, name := range lostCapabilities(after.server.Capabilities, before.server.Capabilities, "", 0) {
			changes = append(changes, Change{Kind: "capability", Name: name, Change: session.Added})
		}
	}
	for _, revision := range before.supported {
		if after.supported != nil && !slices.Contains(after.supported, revision) {
			changes = append(changes, Change{Kind: "revision", Name: revision, Change: session.Removed, Notes: []Note{{Effect: Breaking, Text: "it is no longer supported"}}})
		}
	}
	return changes
}

// lostCapabilities names the objects and switches that one declaration has and another lacks.
func lostCapabilities(before, after protocol.JSON, prefix string, depth int) (lost []string) {
	const deepest = 8
	declared := maps.Collect(after.Members())
	for name, value := range before.Members() {
		switch now := declared[name]; {
		case !value.IsObject() && !value.Bool():
		case prefix == "" && (name == "experimental" || name == "extensions"), now.IsObject() && depth < deepest:
			lost = append(lost, lostCapabilities(value, now, prefix+name+".", depth+1)...)
		case !now.Exists() || now.Kind() == protocol.FalseKind:
			lost = append(lost, prefix+name)
		}
	}
	return lost
}

// acrossRevisions doubts a note on something that revisions declare in different ways, if the catalogs are of two.
func acrossRevisions(note Note, before, after *Catalog) Note {
	if before.revision == after.revision {
		return note
	}
	return unjudged("%s, but %s is compared with %s", note.Text, before.revision, after.revision)
}

func compareLists(kind protocol.ListKind, before, after *Catalog) (changes []Change) {
	was, now := before.lists[kind], after.lists[kind]
	if was.Len() > 0 && now.List == nil && !before.server.Has(kind.Capability()) {
		// The server gave this list without declaring it, and may still.
		now.lack = cmp.Or(now.lack, "was never asked for")
	}
	var gaps []Note
	if was.lack != "" {
		gaps = append(gaps, unjudged("the old one %s", was.lack))
	}
	if now.lack != "" && (was.Len() > 0 || was.lack != "") {
		gaps = append(gaps, unjudged("the new one %s", now.lack))
	}
	if gaps != nil {
		changes = append(changes, Change{Kind: "list", Name: kind.String(), Change: session.Changed, Notes: gaps})
	}
	noun := strings.TrimSuffix(kind.String(), "s")
	for _, old := range was.items() {
		change := Change{Kind: noun, Name: old.Key, Change: session.Changed}
		switch item := now.Find(old.Key); {
		case old.Key == "" || was.Find(old.Key) != old || item == nil && now.lack != "":
			continue
		case item == nil && secrets.Masked(old.Key):
			change.Notes = []Note{unjudged("its name is masked in the recording")}
		case item == nil:
			change.Change, change.Notes = session.Removed, []Note{{Effect: Breaking, Text: "it is gone"}}
		case bytes.Equal(old.Raw, item.Raw):
			continue
		default:
			for _, difference := range diff.Compare(old.Raw, item.Raw) {
				change.Paths = append(change.Paths, difference.Path)
			}
			if change.Paths == nil {
				continue
			}
			change.Notes = compareItems(old, item, before, after)
		}
		changes = append(changes, change)
	}
	return append(changes, newItems(noun, was, now)...)
}

// newItems lists those that were added, and those that newly repeat a name, of which a client may take either.
func newItems(noun string, was, now list) (changes []Change) {
	known := map[string]bool{}
	for _, old := range was.items() {
		if was.Find(old.Key) != old {
			known[string(old.Raw)] = true
		}
	}
	for _, item := range now.items() {
		switch first := now.Find(item.Key); {
		case item.Key == "":
		case was.Find(item.Key) == nil && first == item && was.lack == "":
			changes = append(changes, Change{Kind: noun, Name: item.Key, Change: session.Added})
		case was.Find(item.Key) != nil && first != nil && !bytes.Equal(first.Raw, item.Raw) && !known[string(item.Raw)]:
			changes = append(changes, Change{Kind: noun, Name: item.Key, Change: session.Changed, Notes: []Note{unjudged("it is listed again, with another definition")}})
		}
	}
	return changes
}

func compareItems(old, item *session.Item, before, after *Catalog) (notes []Note) {
	breaks := func(text string) { notes = append(notes, Note{Effect: Breaking, Text: text}) }
	switch old.Kind {
	case protocol.Tools:
		notes = compareInputs(old.Raw.Get("inputSchema"), item.Raw.Get("inputSchema"))
		if was, now := old.Raw.Get("outputSchema"), item.Raw.Get("outputSchema"); was.Exists() && !now.Exists() {
			breaks("it no longer promises structured output")
		} else if was.Exists() {
			notes = append(notes, under("output", compareSchemas(was, now, output)...)...)
		}
		if was, now := old.TaskSupport(), item.TaskSupport(); now != was && now == "required" {
			notes = append(notes, acrossRevisions(Note{Effect: Breaking, Text: "it must now be called as a task"}, before, after))
		} else if now != was && now == "" {
			notes = append(notes, acrossRevisions(Note{Effect: Breaking, Text: "it can no longer be called as a task"}, before, after))
		}
		if item.Rejected != "" && old.Rejected == "" {
			breaks("clients must now reject it over HTTP: " + item.Rejected)
		}
	case protocol.Prompts:
		notes = compareInputs(schema.FromPrompt(old.Raw.Get("arguments")), schema.FromPrompt(item.Raw.Get("arguments")))
	default:
		if was, now := old.Raw.Get("mimeType").Text(), item.Raw.Get("mimeType").Text(); was != "" && now == "" {
			breaks("it no longer promises the type " + was)
		} else if was != "" && !strings.EqualFold(was, now) {
			breaks("its type is now " + now + ", in place of " + was)
		}
	}
	return tidy(notes)
}

// compareInputs gives each path from the name of its argument.
func compareInputs(before, after protocol.JSON) []Note {
	notes := compareSchemas(before, after, input)
	for i, note := range notes {
		if name, isMember := strings.CutPrefix(note.Path, "."); isMember && !strings.HasPrefix(name, "*") && !strings.HasPrefix(name, "/") {
			notes[i].Path = name
		} else {
			notes[i].Path = "the input" + note.Path
		}
	}
	return notes
}
