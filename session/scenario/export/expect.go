package export

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
	"mcploupe/session/scenario"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
)

// These keep a step short enough to review.
const (
	mostExpectations = 6
	// longestWhole is the size of the largest value that is expected as a whole.
	longestWhole = 240
	// mostParts is how many blocks of a result, or lines of a long text, are looked at.
	mostParts = 3
	// mostVisited bounds the values of one result that are looked at.
	mostVisited = 200
)

var padding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`  +`) })

// expectation is a query, and a template of what it gives.
type expectation struct {
	query string
	value protocol.JSON
}

// picker chooses the expectations of one step.
type picker struct {
	*guesser
	// references are the captures that stand for their values.
	references []*capture
	// unsteady holds the paths at which the same request got different values. With onlyShapes, all are so.
	unsteady   []string
	onlyShapes bool
	// echoes, if set, are the step's own words. Only they are sure to be in its result, since it raced calls like it.
	echoes map[string]bool

	values, shapes []expectation
	// said holds the values that have been picked, so that a result which has one twice is asked for it once.
	said  map[string]bool
	queue []visit
}

// visit is a value that is still to be looked at.
type visit struct {
	*node
	at     query
	member string
}

// pick returns a few expectations on what is likely to stay the same and, failing that, on types.
func (p *picker) pick(document protocol.JSON) []expectation {
	p.said = map[string]bool{}
	root := &node{value: steps.WithoutEnvelope(document).Without("_meta", "isError", "nextCursor")}
	structured := root.member("structuredContent")
	for _, s := range root.segments() {
		switch child, at := root.child(s), (query{}).follow(s); {
		case isBlockList(s.name) && len(child.segments()) > 0 && child.value.IsArray():
			p.addBlocks(child, at, structured.value)
		case s.name == "error" && child.member("code").value != nil:
			p.values = append(p.values, expectation{".error.code", child.member("code").value})
			p.enqueue(child, at, "message")
		case s.name != "content" || structured.value == nil:
			p.enqueue(root, query{}, s.name)
		}
	}
	for i := 0; i < min(len(p.queue), mostVisited) && len(p.values) < mostExpectations; i++ {
		p.look(p.queue[i])
	}
	if len(p.values) == 0 {
		p.values = p.shapes[:min(len(p.shapes), mostParts)]
	}
	return p.values[:min(len(p.values), mostExpectations)]
}

func (p *picker) enqueue(parent *node, at query, member string) {
	const longestName = 100
	if child := parent.member(member); child.value != nil && len(member) <= longestName && !p.keyVaries(member) {
		p.queue = append(p.queue, visit{child, at.member(member), member})
	}
}

// addBlocks takes what matters of content blocks, a resource's contents or a prompt's messages.
func (p *picker) addBlocks(list *node, at query, structured protocol.JSON) {
	for _, s := range list.segments()[:min(len(list.segments()), mostParts)] {
		block, at := list.child(s), at.follow(s)
		for _, inner := range []string{"content", "resource"} {
			if block.member(inner).value.IsObject() {
				block, at = block.member(inner), at.member(inner)
			}
		}
		text := block.member("text")
		switch held := text.child(segment{index: heldJSON}).value; {
		case text.value == nil:
			p.enqueue(block, at, "type")
			p.enqueue(block, at, "mimeType")
			p.enqueue(block, at, "uri")
		case held == nil || structured == nil || !diff.Equal(held, structured):
			p.enqueue(block, at, "text")
		}
	}
}

func (p *picker) look(v visit) {
	if held := v.child(segment{index: heldJSON}); held.value != nil {
		v.node, v.at = held, v.at.pipe("fromjson")
	}
	value := v.value.Compact()
	doubted := p.doubts(v)
	if p.said[string(value)] && len(value) > len("false") || len(v.at.text) > 4*longestWhole {
		return
	}
	if len(value) <= longestWhole && !doubted && isExact(value) && p.stable(v.node, v.member) {
		p.said[string(value)] = true
		if only := v.segments(); len(only) != 1 || !p.said[string(v.child(only[0]).value)] {
			p.values = append(p.values, expectation{v.at.String(), escape(value)})
		}
		return
	}
	values, queued := len(p.values), len(p.queue)
	switch {
	case value.IsObject():
		for _, s := range v.segments()[:min(len(v.segments()), mostVisited)] {
			p.enqueue(v.node, v.at, s.name)
		}
	case doubted:
	case value.IsArray():
		p.lookAtList(v)
	default:
		p.lookAtText(v)
	}
	if len(p.values) > values {
		p.said[string(value)] = true
	} else if len(p.queue) == queued {
		p.shapes = append(p.shapes, expectation{v.at.pipe("type").String(), protocol.String(typeOf(value))})
	}
}

// doubts reports whether a value, or one within it, is known or likely to differ for a reason that it does not show.
func (p *picker) doubts(v visit) bool {
	path := v.at.String()
	if p.onlyShapes || slices.ContainsFunc(p.unsteady, func(other string) bool { return strings.HasPrefix(other, path) || strings.HasPrefix(path, other) }) {
		return true
	}
	if p.echoes == nil {
		return false
	}
	for leaf := range diff.Leaves(v.value) {
		if !p.echoes[leaf.Value.Display()] {
			return true
		}
	}
	return false
}

// lookAtList expects a list's length or, in any order since that may follow from their ids, members of all its items.
func (p *picker) lookAtList(v visit) {
	const mostItems = 20
	items := v.segments()
	if len(items) == 1 {
		p.values = append(p.values, expectation{v.at.pipe("length").String(), protocol.Int(1)})
		p.queue = append(p.queue, visit{v.child(items[0]), v.at.item(0), v.member})
		return
	}
	found := 0
	for _, member := range v.child(segment{}).segments() {
		if member.index != byName || len(items) > mostItems || found == 2 || p.keyVaries(member.name) || len(member.name) > longestWhole {
			continue
		}
		if column := p.column(v.node, member); column != nil {
			if !p.said[string(column)] {
				p.values = append(p.values, expectation{v.at.pipe(fmt.Sprintf("map(%s) | sort", query{}.follow(member))).String(), escape(column)})
			}
			found, p.said[string(column)] = found+1, true
		}
	}
	if found == 0 {
		p.values = append(p.values, expectation{v.at.pipe("length").String(), protocol.Int(int64(len(items)))})
	}
}

// column returns one member of all items, sorted, if each is stable text and they are short.
func (p *picker) column(list *node, member segment) protocol.JSON {
	var texts []string
	for _, item := range list.segments() {
		cell := list.child(item).child(member)
		if !cell.value.IsString() || len(cell.value) > longestWhole || !isExact(cell.value) || !p.stable(cell, member.name) {
			return nil
		}
		texts = append(texts, cell.value.Text())
	}
	slices.Sort(texts)
	column := protocol.Strings(texts...)
	return protocol.When(len(column) <= 2*longestWhole, column)
}

// lookAtText expects a text with references in it, or else its first lines, with anything in the place of what may vary.
func (p *picker) lookAtText(v visit) {
	text := v.value.Display()
	if len(text) <= longestWhole && isExact(v.value) {
		template, rest := p.template(v.value, v.member)
		if rest != text && (strings.TrimSpace(rest) == "" || !p.textVaries(rest) && !carry.NameMayVary(v.member)) {
			p.values = append(p.values, expectation{v.at.String(), template})
			return
		}
	}
	if !v.value.IsString() || carry.NameMayVary(v.member) {
		return
	}
	var picked []string
	looked := 0
	for line := range strings.Lines(text) {
		if looked++; looked > mostVisited || len(picked) == mostParts {
			break
		}
		if test := p.lineTest(strings.TrimSpace(line), strings.TrimSpace(line) == text); test != "" && !slices.Contains(picked, test) {
			picked = append(picked, test)
			p.values = append(p.values, expectation{v.at.pipe(test).String(), protocol.Bool(true)})
		}
	}
}

// lineTest returns a filter that finds a line in a text, or "" if no word of it is stable. alone means that it is the whole text.
func (p *picker) lineTest(line string, alone bool) string {
	const longest = 100
	words := p.words(line[:min(len(line), 4*longest)])
	if cut := slices.IndexFunc(words, func(word carry.Word) bool { return word.End > longest }); cut > 0 {
		line, words, alone = line[:words[cut-1].End], words[:cut], false
	}
	switch {
	case len(line) > 2*longest || !slices.ContainsFunc(words, func(word carry.Word) bool { return !word.MayVary && strings.ContainsFunc(word.Text, unicode.IsLetter) }):
		return ""
	case !slices.ContainsFunc(words, mayVary):
		return "contains(" + jqString(line) + ")"
	}
	// Columns are padded to the width of what varies.
	test := padding().ReplaceAllString(pattern(line, words, 0), " +")
	if alone {
		test = "^" + test + "$"
	}
	return "test(" + jqString(strings.ReplaceAll(test, ".+?", ".+")) + ")"
}

// template returns a string or number with a reference for each captured value in it, and the text that is left without those.
func (p *picker) template(leaf protocol.JSON, member string) (template protocol.JSON, rest string) {
	text := leaf.Display()
	for _, c := range p.references {
		named := member == "id" || strings.EqualFold(member, c.member)
		if c.value == text && c.number != leaf.IsString() && (carry.StandsOut(text) || named) {
			return protocol.String(reference(c.name)), ""
		}
	}
	if !leaf.IsString() {
		return leaf, text
	}
	var out, left strings.Builder
	done := 0
	for word := range carry.Words(text) {
		at := slices.IndexFunc(p.references, func(c *capture) bool { return c.value == word.Text })
		if at >= 0 && word.Text != text && carry.Distinctive(word.Text) && !p.typed[word.Text] {
			out.WriteString(scenario.Escape(text[done:word.Start]) + reference(p.references[at].name))
			left.WriteString(text[done:word.Start] + "it")
			done = word.End
		}
	}
	return protocol.String(out.String() + scenario.Escape(text[done:])), left.String() + text[done:]
}

// marked returns the expectation for a mark, or says why there is none.
func (p *picker) marked(root *node, mark protocol.Mark) (found expectation, problem string) {
	segments, ok := parsePath(mark.Path)
	v := visit{node: root}
	for _, s := range segments {
		v = visit{v.child(s), v.at.follow(s), cmp.Or(s.name, v.member)}
	}
	if lines := strings.Split(v.value.Text(), "\n"); mark.Line > 0 && mark.Line <= len(lines) && v.value.IsString() {
		v.node, v.at = &node{value: protocol.String(lines[mark.Line-1])}, v.at.pipe(fmt.Sprintf(`split("\n")[%d]`, mark.Line-1))
	} else if mark.Line != 0 {
		ok = false
	}
	switch {
	case !ok || v.value == nil || secrets.Masked(v.at.text):
		return found, "the redacted result has no such value"
	case !isExact(v.value) || depth(v.value) > deepest:
		return found, "YAML cannot hold that value"
	}
	return expectation{v.at.String(), p.templateOfAll(v.value, v.member)}, ""
}

func (p *picker) templateOfAll(value protocol.JSON, member string) protocol.JSON {
	switch {
	case value.IsObject():
		var members []protocol.Member
		for name, inner := range value.Members() {
			members = append(members, protocol.M(p.templateOfAll(protocol.String(name), "").Text(), p.templateOfAll(inner, name)))
		}
		return protocol.Object(members...)
	case value.IsArray():
		items := value.List()
		for i, item := range items {
			items[i] = p.templateOfAll(item, member)
		}
		return protocol.Array(items...)
	}
	template, _ := p.template(value, member)
	return template
}

// typeOf returns jq's name for a value's type.
func typeOf(value protocol.JSON) string {
	if strings.HasSuffix(string(value), ":"+secrets.NumberSpelling+`]"`) && strings.HasPrefix(string(value), `"[secret:`) {
		return "number"
	}
	return cmp.Or(map[protocol.Kind]string{
		protocol.ObjectKind: "object", protocol.ArrayKind: "array", protocol.StringKind: "string", protocol.NumberKind: "number", protocol.NullKind: "null",
	}[value.Kind()], "boolean")
}
