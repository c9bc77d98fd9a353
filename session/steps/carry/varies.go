package carry

import (
	"slices"
	"sort"

	"mcploupe/protocol"
	"mcploupe/session/diff"
)

// Excuse lets pass what also differs between two live outcomes of the call. first is the compared one, or one made after it.
func (m *Comparison) Excuse(first, second protocol.JSON) {
	varying := newVariation(m.live, first, second)
	for _, found := range m.readings {
		for _, c := range found {
			for i := range c.places {
				if p := &c.places[i]; (p.reason == "" || p.reason == Hidden) && varying.covers(c.Change, p.after) {
					p.reason = Varies
				}
			}
		}
	}
}

// MayFollowClock reports whether an unexplained difference is between two times, or within a blob, which can hold one.
// Such a value may take a second to vary.
func (m *Comparison) MayFollowClock() bool {
	timeLike := func(word string) bool {
		_, _, counts := unixTime(word)
		return counts || isTime(word)
	}
	return slices.ContainsFunc(m.best(), func(c change) bool {
		return c.differs() && slices.ContainsFunc(c.places, func(p place) bool {
			return p.reason == "" && (c.Member == "blob" || timeLike(p.was) && timeLike(p.is))
		})
	})
}

// variation is where a live outcome is known to vary.
type variation struct {
	// spans are, by path, ranges of the compared outcome's text, in order.
	spans map[string][]span
	// reshaped holds the paths, without indexes, at which a value came, went or changed its type.
	reshaped map[string]bool
}

func newVariation(compared, first, second protocol.JSON) variation {
	v := variation{map[string][]span{}, map[string]bool{}}
	varies := map[string]bool{}
	for _, c := range (diff.Options{InOrder: true}).Compare(first, second) {
		varies[c.Path] = true
		if !hasText(c) {
			v.reshaped[anyItem(c.Path)] = true
		}
	}
	for _, c := range (diff.Options{InOrder: true}).Compare(compared, second) {
		if !varies[c.Path] || !hasText(c) {
			continue
		}
		text := c.Before.Display()
		for _, r := range align(text, c.After.Display(), "", func(string) bool { return false }) {
			if !r.paired {
				r.before = wholeLines(text, r.before)
			}
			spans := v.spans[c.Path]
			for len(spans) > 0 && spans[len(spans)-1].end >= r.before.start {
				last := spans[len(spans)-1]
				r.before, spans = span{min(last.start, r.before.start), max(last.end, r.before.end)}, spans[:len(spans)-1]
			}
			v.spans[c.Path] = append(spans, r.before)
		}
	}
	return v
}

func (v variation) covers(c diff.Change, at span) bool {
	if !hasText(c) {
		return v.reshaped[anyItem(c.Path)] && c.Path != ".isError" && c.Path != ".error"
	}
	spans := v.spans[c.Path]
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end >= at.end })
	return i < len(spans) && spans[i].start <= at.start
}
