package export

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// matchTokens finds where a masked token came from. A recording masks an access_token only from when the client
// sends it, so the result that handed it out has another placeholder, and only its name tells that they are one.
func (e *exporter) matchTokens(ctx context.Context, all []*step) error {
	last := -1
	for i, s := range all {
		if len(s.premasked) > 0 {
			last = i
		}
	}
	type offer struct {
		placeholder string
		by          *step
	}
	offers, same := map[string]offer{}, map[string]string{}
	for _, s := range all[:last+1] {
		for leaf := range diff.Leaves(s.params) {
			placeholder, name := leaf.Value.Text(), tokenName(leaf)
			if name == "" || same[placeholder] != "" {
				continue
			}
			same[placeholder] = placeholder
			if found, ok := offers[name]; ok && same[found.placeholder] == "" && slices.Contains(s.premasked, secrets.Placeholders(leaf.Value)[0]) {
				same[placeholder], same[found.placeholder] = found.placeholder, found.placeholder
				s.remarks = append(s.remarks, "The recording masks "+leaf.Member+", which is taken to be the one from "+found.by.subject+".")
			}
		}
		s.params = mapStrings(s.params, func(text string) string { return cmp.Or(same[text], text) })
		if s.List() != nil || !s.hasOutcome() {
			continue
		}
		document, err := e.document(s)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		for leaf := range diff.Leaves(document) {
			if name := tokenName(leaf); name != "" {
				offers[name] = offer{leaf.Value.Text(), s}
			}
		}
	}
	return nil
}

// tokenName returns the name of a token that is masked as a whole, in one spelling, and "" for any other leaf.
func tokenName(leaf diff.Leaf) string {
	for place := range secrets.Places(leaf.Value) {
		name := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(leaf.Member))
		if strings.HasSuffix(name, "token") && leaf.Value.Is(secrets.Placeholder(place.Name)) {
			return name
		}
	}
	return ""
}
