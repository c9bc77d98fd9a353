package filter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on an expression.
const (
	MaxLength = 4096
	MaxDepth  = 64
)

// Error says where an expression went wrong and how to mend it.
type Error struct {
	// Column counts characters from 1.
	Column       int
	Problem, Fix string
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %s: %s", e.Column, e.Problem, e.Fix) }

// Parse reads an expression. A blank one gives the nil Filter; an error is an *Error.
func Parse(expression string) (*Filter, error) {
	p := &parser{source: expression, filter: &Filter{}}
	if len(expression) > MaxLength {
		return nil, p.fail(MaxLength, "the filter is too long", fmt.Sprintf("keep it within %d bytes", MaxLength))
	}
	p.skipSpace()
	if p.atEnd() {
		return nil, nil
	}
	root, err := p.alternatives()
	if err != nil {
		return nil, err
	}
	if !p.atEnd() {
		return nil, p.unopened()
	}
	p.filter.root = root
	return p.filter, nil
}

type parser struct {
	source    string
	at, depth int
	filter    *Filter
}

func (p *parser) fail(at int, problem, fix string) error {
	return &Error{Column: utf8.RuneCountInString(p.source[:at]) + 1, Problem: problem, Fix: fix}
}

func (p *parser) unopened() error {
	return p.fail(p.at, "this ) closes nothing", "remove it, or put it in quotes")
}

func (p *parser) rest() string { return p.source[p.at:] }

func (p *parser) atEnd() bool { return p.at == len(p.source) }

func (p *parser) skipSpace() {
	p.at = len(p.source) - len(strings.TrimLeftFunc(p.rest(), unicode.IsSpace))
}

// The spellings of the operators.
var (
	orWords  = []string{"or", "||", "|"}
	andWords = []string{"and", "&&"}
	notWords = []string{"not"}
)

// operator returns the next word if it is one of those, and otherwise nothing.
func (p *parser) operator(words []string) string {
	word := p.rest()
	if end := strings.IndexFunc(word, func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' }); end >= 0 {
		word = word[:end]
	}
	if slices.Contains(words, strings.ToLower(word)) {
		return word
	}
	return ""
}

// take passes an operator, which must have something after it.
func (p *parser) take(operator string) error {
	at := p.at
	p.at += len(operator)
	p.skipSpace()
	if p.atEnd() || p.rest()[0] == ')' {
		return p.fail(at, "nothing follows "+operator, `add a term, or write "`+operator+`" in quotes to find that text`)
	}
	return nil
}

func (p *parser) alternatives() (test, error) {
	var tests []test
	for {
		next, err := p.conditions()
		if err != nil {
			return nil, err
		}
		tests = append(tests, next)
		or := p.operator(orWords)
		if or == "" {
			return anyOf(tests), nil
		}
		if err := p.take(or); err != nil {
			return nil, err
		}
	}
}

func (p *parser) conditions() (test, error) {
	var tests []test
	for {
		next, err := p.condition()
		if err != nil {
			return nil, err
		}
		tests = append(tests, next)
		p.skipSpace()
		if p.atEnd() || p.rest()[0] == ')' || p.operator(orWords) != "" {
			return allOf(tests), nil
		}
		if and := p.operator(andWords); and != "" {
			if err := p.take(and); err != nil {
				return nil, err
			}
		}
	}
}

func (p *parser) condition() (test, error) {
	p.depth++
	if p.depth > MaxDepth {
		return nil, p.fail(p.at, "the filter nests too deeply", fmt.Sprintf("keep it within %d levels", MaxDepth))
	}
	defer func() { p.depth-- }()
	rest, not := p.rest(), p.operator(notWords)
	// -32601 is an error code and --verbose a flag, not negations.
	if rest[0] == '!' || rest[0] == '-' && (len(rest) == 1 || !strings.ContainsAny(rest[1:2], "-0123456789")) {
		not = rest[:1]
	}
	switch joiner := p.operator(orWords) + p.operator(andWords); {
	case joiner != "":
		return nil, p.fail(p.at, "no term comes before "+joiner, `add one, or write "`+joiner+`" in quotes to find that text`)
	case not != "":
		if err := p.take(not); err != nil {
			return nil, err
		}
		p.filter.negates = true
		inner, err := p.condition()
		return func(s *subject) bool { return !inner(s) }, err
	case rest[0] == '(':
		return p.group()
	case rest[0] == ')':
		return nil, p.unopened()
	}
	return p.term()
}

func (p *parser) group() (test, error) {
	open := p.at
	if err := p.take("("); err != nil {
		return nil, err
	}
	inner, err := p.alternatives()
	if err != nil {
		return nil, err
	}
	if p.atEnd() {
		return nil, p.fail(open, "this ( is never closed", "add a )")
	}
	p.at++
	return inner, nil
}

// value reads a word or a quoted phrase. Quotes that are only part of a word, as in "id":7, stay in it.
func (p *parser) value() (text string, quoted bool, err error) {
	start := p.at
	if quote := p.rest()[:min(len(p.rest()), 1)]; quote == `"` || quote == "'" {
		phrase, closed := p.phrase(quote[0])
		if !closed {
			return "", false, p.fail(start, "this quote is never closed", "add a "+quote)
		}
		if p.word() == "" {
			return phrase, true, nil
		}
	}
	p.word()
	return p.source[start:p.at], false, nil
}

func (p *parser) phrase(quote byte) (text string, closed bool) {
	var out strings.Builder
	for p.at++; !p.atEnd(); p.at++ {
		switch rest := p.rest(); {
		case rest[0] == quote:
			p.at++
			return out.String(), true
		case rest[0] == '\\' && len(rest) > 1 && (rest[1] == quote || rest[1] == '\\'):
			p.at++
		}
		out.WriteByte(p.source[p.at])
	}
	return "", false
}

// word reads up to a space, or a ) that the word did not open.
func (p *parser) word() string {
	rest, open := p.rest(), 0
	for i, r := range rest {
		switch r {
		case '(':
			open++
		case ')':
			open--
		}
		if open < 0 || unicode.IsSpace(r) {
			rest = rest[:i]
			break
		}
	}
	p.at += len(rest)
	return rest
}

func anyOf(tests []test) test {
	if len(tests) == 1 {
		return tests[0]
	}
	return func(s *subject) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(s) }) }
}

func allOf(tests []test) test {
	if len(tests) == 1 {
		return tests[0]
	}
	return func(s *subject) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(s) }) }
}
