package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

const (
	descriptionKey = "f2"
	// descriptionRows is the most that a description takes under the fields.
	descriptionRows = 6
	// These bound the work of showing all that is said of a field.
	longestDescription, mostAlternatives = 256 << 10, 200
)

// description returns a node's description, followed by that of a chosen branch which has no row of its own.
func (n *node) description() string {
	own := n.field.Description
	if !n.is(schema.Union) || len(n.children) == 0 || !n.children[0].hidden() || n.children[0].field.Description == own {
		return own
	}
	return strings.TrimSpace(own + "\n\n" + n.children[0].field.Description)
}

// alternatives returns a paragraph for each branch or option that has a description of its own.
func (n *node) alternatives() (described []string) {
	add := func(label, description string) {
		if description != "" && description != n.field.Description {
			described = append(described, label+": "+description)
		}
	}
	if n.is(schema.Union) {
		branches := n.field.Branches()
		for _, branch := range branches[:min(len(branches), mostAlternatives)] {
			add(branch.Label(), branch.Description)
		}
	} else if n.picked() && len(n.field.Options) <= mostAlternatives {
		for _, option := range slices.Concat(n.field.Keyword("oneOf").List(), n.field.Keyword("anyOf").List()) {
			if value := option.Get("const"); value.Exists() {
				add(value.Display(), option.Get("description").Text())
			}
		}
	}
	return described
}

// footerText returns what is shown under the fields: the node's description, or else those of its alternatives.
func (n *node) footerText() string {
	if description := n.description(); description != "" {
		return description
	}
	return strings.Join(n.alternatives(), " ")
}

// flatten returns a description's words on one line, made safe. It stops after the word that passes a width.
func flatten(description string, width int) string {
	var words []string
	used := 0
	for word := range strings.FieldsSeq(description) {
		word = text.Preview(word, width)
		words = append(words, word)
		used += views.Width(word) + 1
		if used > width+1 {
			break
		}
	}
	return strings.Join(words, " ")
}

// wrapDescription returns at least rows+1 lines of a description, unless it ends before that.
func wrapDescription(style views.Style, description string, width, rows int) []string {
	if description == "" {
		return nil
	}
	return views.Wrap(style, flatten(description, (rows+1)*max(width, 1)), width)
}

// showDescription opens all that the schema says of the current field.
func (f *Form) showDescription() tea.Cmd {
	r := f.rows[f.cursor]
	var facts []string
	for _, fact := range f.facts(r.node) {
		facts = append(facts, fact.text)
	}
	paragraphs := append([]string{strings.Join(facts, " "+f.theme.Bullet+" "), strings.TrimSpace(r.description())}, r.alternatives()...)
	body := strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
	return views.Open(dialog.NewConfirm(f.theme, text.Clip(f.label(r), 200), text.Clip(body, longestDescription), dialog.Choice{Label: "Close"}))
}
