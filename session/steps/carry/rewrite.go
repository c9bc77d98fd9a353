package carry

import (
	"strings"

	"mcploupe/protocol"
	"mcploupe/session/diff"
)

// replacer returns other text for a value within a string or a number, if it has any.
type replacer func(text string, v value, names diff.Names, leaf protocol.JSON) (string, bool)

// rewriteSent offers each value that a client may have taken from a server: a distinctive one anywhere, and any other where it stands alone.
func (c *Carrier) rewriteSent(sent Message, replace func(text string, at setting, leaf protocol.JSON, inSentence bool) (string, bool)) protocol.JSON {
	return rewrite(sent.Body, diff.Names{}, 0, func(text string, v value, names diff.Names, leaf protocol.JSON) (string, bool) {
		// The name of a tool or prompt, and an answer's action, are no values.
		if names.Parent == "" && (names.Member == "name" || names.Member == "action") || !v.alone && !Distinctive(text) {
			return "", false
		}
		return replace(text, c.setting(v.name, names, sent.Subject), leaf, !v.alone)
	})
}

// rewrite returns a value with the replacements made, in the names of members too. What has none keeps its bytes.
func rewrite(body protocol.JSON, names diff.Names, depth int, replace replacer) protocol.JSON {
	const deepest = 64
	var pieces []protocol.JSON
	changed := false
	add := func(piece protocol.JSON, names diff.Names) {
		rewritten := rewrite(piece, names, depth+1, replace)
		pieces, changed = append(pieces, rewritten), changed || len(piece) > 0 && &rewritten[0] != &piece[0]
	}
	switch {
	case depth == deepest:
	case body.IsObject():
		for name, member := range body.RawMembers() {
			// A name can be an id, but only one with a digit is taken for that.
			if strings.ContainsFunc(string(name), isDigit) {
				add(name, diff.Names{Member: names.Member, Parent: names.Member})
			} else {
				pieces = append(pieces, name)
			}
			add(member, diff.Names{Member: name.Text(), Parent: names.Member})
		}
		if changed {
			return object(pieces)
		}
	case body.IsArray():
		for _, item := range body.Items() {
			add(item, names)
		}
		if changed {
			return protocol.Array(pieces...)
		}
	case body.IsString() || body.Kind() == protocol.NumberKind:
		return rewriteLeaf(body, names, replace)
	}
	return body
}

// object joins names and values, which come in turns.
func object(pieces []protocol.JSON) protocol.JSON {
	members := make([]protocol.Member, len(pieces)/2)
	for i := range members {
		name := pieces[2*i]
		members[i] = protocol.M(name.Display(), pieces[2*i+1])
	}
	return protocol.Object(members...)
}

func rewriteLeaf(leaf protocol.JSON, names diff.Names, replace replacer) protocol.JSON {
	whole, done := leaf.Display(), 0
	var out strings.Builder
	for v := range values(whole, names.Member) {
		if v.start < done {
			continue // Its word was replaced.
		}
		if other, ok := replace(v.in(whole), v, names, leaf); ok {
			out.WriteString(whole[done:v.start] + other)
			done = v.end
		}
	}
	if done == 0 {
		return leaf
	}
	out.WriteString(whole[done:])
	if !leaf.IsString() && isNumber(out.String()) {
		return protocol.JSON(out.String())
	}
	return protocol.String(out.String())
}
