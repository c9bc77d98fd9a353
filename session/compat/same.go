package compat

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// memo keeps the answers to a question about schemas that may refer to themselves. A question that comes up
// again while it is being answered is taken to hold. If it then fails, what was found to hold meanwhile is forgotten.
type memo[K comparable, V any] struct {
	answers map[K]V
	open    map[K]bool // true once the question has come up again
	held    []K
}

// answer returns what find does, at most once for a key. The zero V must be an answer that holds.
func (m *memo[K, V]) answer(key K, find func() (answer V, holds bool)) V {
	answer, known := m.answers[key]
	if _, again := m.open[key]; again {
		m.open[key], known = true, true
	}
	if known {
		return answer
	}
	if m.answers == nil {
		m.answers, m.open = map[K]V{}, map[K]bool{}
	}
	m.open[key] = false
	mark := len(m.held)
	answer, holds := find()
	if holds {
		m.held = append(m.held, key)
	} else if m.open[key] {
		for _, doubtful := range m.held[mark:] {
			delete(m.answers, doubtful)
		}
		m.held = m.held[:mark]
	}
	delete(m.open, key)
	m.answers[key] = answer
	return answer
}

// same reports whether two schemas say the same, whatever their annotations and the names of their definitions.
func (w *work) same(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	a, b = a.target(), b.target()
	if a.unlike || b.unlike || a.keywordCount() != b.keywordCount() || !w.spend(1) {
		return false
	}
	differ := w.differing.answer([2]*node{a, b}, func() (bool, bool) {
		same := maps.EqualFunc(a.data, b.data, sameValue) && maps.EqualFunc(a.sub, b.sub, w.same) &&
			maps.EqualFunc(a.lists, b.lists, w.sameList) && maps.EqualFunc(a.named, b.named, w.sameMembers)
		return !same, same
	})
	return !differ
}

func sameValue(a, b protocol.JSON) bool { return bytes.Equal(a, b) || keyOf(a, 0) == keyOf(b, 0) }

func (w *work) sameList(a, b []*node) bool { return slices.EqualFunc(a, b, w.same) }

func (w *work) sameMembers(a, b map[string]*node) bool { return maps.EqualFunc(a, b, w.same) }

// hasRule reports whether a shape has a rule just like another's.
func (w *work) hasRule(s *shape, wanted rule) bool {
	return s != nil && slices.ContainsFunc(s.rules, func(r rule) bool {
		a, b := r.owner, wanted.owner
		switch {
		case r.keywords[0] != wanted.keywords[0] || a.unlike || b.unlike:
			return false
		case strings.HasPrefix(r.keywords[0], "unevaluated"):
			// These depend on all of the schema that has them.
			return w.same(a, b)
		}
		return !slices.ContainsFunc(r.keywords, func(name string) bool {
			return !sameValue(a.data[name], b.data[name]) || !w.same(a.sub[name], b.sub[name]) || !w.sameMembers(a.named[name], b.named[name])
		})
	})
}
