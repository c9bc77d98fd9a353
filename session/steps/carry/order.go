package carry

import (
	"cmp"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// sortedByID reports whether the order of two lists follows from their ids. The expected one has the counterparts that were known already.
func (e *explainer) sortedByID(expected, live []protocol.JSON) bool {
	if len(expected) == 0 || len(expected) != len(live) {
		return false
	}
	if e.originals == nil {
		e.originals = map[string]string{}
		for was, is := range e.carrier.replaced {
			e.originals[is.value] = was
		}
	}
	sortedBy := func(id func(protocol.JSON) protocol.JSON) bool {
		var was, is []string
		for i := range expected {
			said := id(expected[i]).Display()
			was, is = append(was, cmp.Or(e.originals[said], said)), append(is, id(live[i]).Display())
		}
		order := strings.Compare
		if id(live[0]).Kind() == protocol.NumberKind {
			order = func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
		}
		rises := func(ids []string) bool {
			return slices.IsSortedFunc(ids, order) && len(slices.Compact(ids)) == len(live)
		}
		return rises(was) && rises(is)
	}
	if !live[0].IsObject() {
		return sortedBy(func(item protocol.JSON) protocol.JSON { return item })
	}
	for name := range live[0].RawMembers() {
		if e.carrier.names.read(name.Text()).id && sortedBy(func(item protocol.JSON) protocol.JSON { return item.Get(name.Text()) }) {
			return true
		}
	}
	return false
}
