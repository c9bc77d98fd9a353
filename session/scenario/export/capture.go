package export

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcploupe/protocol/secrets"
	"mcploupe/session/steps/carry"
)

// captureQuery returns a query that finds a source's value in its document, and the counterpart in that of another run.
func (g *guesser) captureQuery(root *node, source *carry.Source) (found query, ok bool) {
	const longestQuery = 4 << 10
	segments, ok := parsePath(source.Leaf.Path())
	at := root
	for i, s := range segments {
		switch selector := g.selector(at, segments[i:]); {
		case s.index == byName && g.keyVaries(s.name) && len(at.segments()) == 1:
			found = found.then("[]")
		case secrets.Masked(s.name):
			return found, false
		case selector != "" && (i != 1 || !isBlockList(segments[0].name)):
			found = found.then("[]").pipe(selector)
		default:
			found = found.follow(s)
		}
		at = at.child(s)
	}
	if !ok || !bytes.Equal(at.value, source.Leaf.Value) {
		return found, false
	}
	if text := at.display(); text != source.Value {
		found, ok = g.within(found, text, source.Start, source.Start+len(source.Value))
	}
	return found, ok && len(found.text) <= longestQuery
}

// isBlockList reports whether a member of a result is a list whose order is part of its meaning.
func isBlockList(name string) bool {
	return name == "content" || name == "contents" || name == "messages"
}

// selector returns a filter that picks the item at the start of a path by a stable member that only it has, or "".
func (g *guesser) selector(array *node, path []segment) (filter string) {
	const longest = 80
	if path[0].index < 0 || len(path) == 1 {
		return ""
	}
	item := array.child(path[0])
	for _, member := range item.segments() {
		value := item.child(member).value
		if member == path[1] || len(value) > longest {
			continue
		}
		text := value.Text()
		if text == "" || array.itemsWith(member.name, text) != 1 ||
			g.keyVaries(member.name) || !g.stable(item.child(member), member.name) {
			continue
		}
		naming := slices.Contains([]string{"name", "title", "label"}, member.name)
		if filter == "" || naming {
			filter = fmt.Sprintf("select(%s == %s)", query{}.member(member.name), jqString(text))
		}
		if naming {
			break
		}
	}
	return filter
}

// within returns a query for a part of a text, by as few of the words around it as tell it from the rest.
func (g *guesser) within(whole query, text string, start, end int) (query, bool) {
	// Each value of a result takes a search, so a text that has very many is first cut down.
	const shortEnough, mostSearched = 1 << 10, 1 << 20
	for _, separator := range []string{"\n", " ", ","} {
		if len(text) <= shortEnough || len(text)*len(g.made) <= mostSearched || strings.Contains(text[start:end], separator) {
			break
		}
		from := strings.LastIndexByte(text[:start], separator[0]) + 1
		if piece, _, _ := strings.Cut(text[from:], separator); len(piece) < len(text) {
			whole = whole.pipe(fmt.Sprintf("split(%s)[%d]", jqString(separator), strings.Count(text[:start], separator)))
			text, start, end = piece, start-from, end-from
		}
	}
	lineStart := strings.LastIndexByte(text[:start], '\n') + 1
	line, _, _ := strings.Cut(text[lineStart:], "\n")
	before, after := text[lineStart:start], strings.TrimSuffix(text[end:max(lineStart+len(line), end)], "\r")
	var fallback query
	for _, reach := range [][2]int{{2, 0}, {2, 3}, {8, 8}} {
		lead := g.patternBefore(before, reach[0])
		if lead == "" || lead[0] == '^' && lineStart > 0 {
			lead = "(?m)^" + strings.TrimPrefix(lead, "^")
		}
		for _, value := range valuePatterns(text[start:end], after) {
			pattern := lead + "(?<v>" + value + ")" + g.patternAfter(after, reach[1], value)
			compiled, err := regexp.Compile(pattern)
			if err != nil {
				continue
			}
			matches := compiled.FindAllStringSubmatchIndex(text, -1)
			index := slices.IndexFunc(matches, func(match []int) bool { return match[2] == start && match[3] == end })
			if index == 0 && (len(matches) == 1 || pattern[0] == '^') {
				return whole.pipe("capture(" + jqString(pattern) + ").v"), true
			}
			if index >= 0 && fallback.text == "" {
				fallback = whole.pipe(fmt.Sprintf(`[capture(%s; "g")][%d].v`, jqString(pattern), index))
			}
		}
	}
	return fallback, fallback.text != ""
}

// valuePatterns returns patterns for a value of any length that is followed by some text, the likeliest first.
func valuePatterns(value, after string) []string {
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case strings.ContainsAny(value, " \t"):
		return []string{`.+`, `.+?`}
	case after == "" || next == ' ' || next == '\t' || strings.ContainsRune(value, next):
		return []string{`\S+`}
	}
	return []string{`[^\s` + strings.Replace(regexp.QuoteMeta(string(next)), "-", `\-`, 1) + `]+`}
}

// reachBytes bounds the text around a value that is read for its pattern.
const reachBytes = 200

// patternBefore matches the last words of the start of a line.
func (g *guesser) patternBefore(before string, count int) string {
	near := strings.ToValidUTF8(before[max(len(before)-reachBytes, 0):], "")
	words := g.words(near)
	if len(words) <= count && len(near) == len(before) {
		return "^" + pattern(near, words, 0)
	}
	if words = words[max(len(words)-count, min(len(words), 1)):]; len(words) == 0 {
		return `\S*` + regexp.QuoteMeta(near[max(len(near)-1, 0):])
	}
	return pattern(near, words, words[0].Start)
}

// patternAfter matches the first words of the rest of a line, and at least what ends the value's pattern.
func (g *guesser) patternAfter(after string, count int, value string) string {
	near := strings.ToValidUTF8(after[:min(len(after), reachBytes)], "")
	if count == 0 {
		_, size := utf8.DecodeRuneInString(near)
		if value[0] == '[' || value == `\S+` && strings.TrimSpace(near[:size]) == "" {
			return ""
		}
		return regexp.QuoteMeta(near[:size])
	}
	words := g.words(near)
	if len(words) > count {
		words = words[:count]
		near = near[:words[count-1].End]
	}
	return pattern(near, words, 0)
}

// pattern matches a line from an offset on, with anything in the place of each run of words that may vary.
func pattern(line string, words []carry.Word, from int) string {
	var out strings.Builder
	for i, word := range words {
		if !word.MayVary {
			continue
		}
		if i == 0 || !words[i-1].MayVary || strings.TrimSpace(line[from:word.Start]) != "" {
			out.WriteString(regexp.QuoteMeta(line[from:word.Start]) + ".+?")
		}
		from = word.End
	}
	return out.String() + regexp.QuoteMeta(line[from:])
}
