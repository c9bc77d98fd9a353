package schema

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const patternTimeout = 500 * time.Millisecond

// The contents of a class for what ECMA-262 takes \s and \S to be. Go's are of ASCII alone.
const (
	spaces    = `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	nonSpaces = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
)

// compilePattern prefers Go's engine, which cannot run away, and backtracks only for what that lacks.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if translated, err := regexp.Compile(inGoSyntax(pattern)); err == nil {
		return linear{translated, pattern}, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Many patterns escape punctuation in ways that only the older syntax allows.
		if compiled, err = regexp2.Compile(pattern, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	compiled.MatchTimeout = patternTimeout
	return backtracking{compiled}, nil
}

// inGoSyntax rewrites the parts of a pattern that Go would read otherwise than ECMA-262 does.
func inGoSyntax(pattern string) string {
	var out strings.Builder
	for inClass, rest := false, pattern; rest != ""; {
		token := rest[:1]
		if token == `\` && len(rest) > 1 {
			token = rest[:2]
		}
		rest = rest[len(token):]
		switch {
		case token == `\s`, token == `\S`:
			class := map[string]string{`\s`: spaces, `\S`: nonSpaces}[token]
			switch {
			case !inClass:
				class = "[" + class + "]"
			case strings.HasPrefix(rest, "-"):
				// No range starts at a class.
				class += `\`
			}
			token = class
		case token == "." && !inClass && !strings.Contains(pattern, "(?s"):
			token = `[^\n\r\x{2028}\x{2029}]`
		case token == "[" && !inClass && strings.HasPrefix(rest, "^]"):
			token, rest = `(?s:.)`, rest[2:]
		case token == "[", token == "]":
			inClass = token == "["
		}
		out.WriteString(token)
	}
	return out.String()
}

// linear is a pattern in Go's engine, which is shown as it was written.
type linear struct {
	*regexp.Regexp
	source string
}

func (l linear) String() string { return l.source }

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		panic(abandoned("the pattern " + shorten(b.String()) + " takes too long"))
	}
	return matched
}

// patternSyntax matches the start of what ECMA-262 allows in its Unicode mode.
var patternSyntax = sync.OnceValue(func() (syntax struct{ escape, group, count *regexp.Regexp }) {
	syntax.escape = regexp.MustCompile(`^\\([dDsSwWbBfnrtv0-9^$\\.*+?()\[\]{}|/]|c[A-Za-z]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[upP]\{[\w=]+\}|k<[\w$]+>)`)
	syntax.group = regexp.MustCompile(`^\(\?([=!]|<[=!]|<[\w$]+>|[ims-]*:)`)
	syntax.count = regexp.MustCompile(`^\{\d+(,\d*)?\}`)
	return syntax
})

// PatternFlaw judges the escapes, groups and brackets of a pattern. It is Loose if ECMA-262 refuses one in its
// Unicode mode, which JSON Schema asks for, and Unportable if only Python does. part is the first such.
func PatternFlaw(pattern string) (flaw Flaw, part string) {
	isClass := func(token string) bool { return len(token) > 1 && strings.ContainsAny(token[1:2], "dDsSwWpP") }
	syntax, inClass, last := patternSyntax(), false, ""
	for rest := pattern; rest != ""; {
		token := rest[:1]
		switch {
		case inClass && strings.HasPrefix(rest, `\-`):
			token = `\-`
		case token == `\`:
			token = syntax.escape.FindString(rest)
		case inClass && token == "-" && last != "[" && !strings.HasPrefix(rest, "-]") && (isClass(last) || isClass(syntax.escape.FindString(rest[1:]))):
			return Loose, fmt.Sprintf("%s%.2s", last, rest)
		case inClass:
			inClass = token != "]"
		case token == "[":
			inClass, rest = true, "["+strings.TrimPrefix(rest[1:], "^")
		case strings.HasPrefix(rest, "(?"):
			token = syntax.group.FindString(rest)
		case token == "{":
			token = syntax.count.FindString(rest)
		case token == "}", token == "]":
			return Loose, token
		}
		if token == "" {
			return Loose, fmt.Sprintf("%.3s", rest)
		}
		if flaw == NoFlaw && len(token) > 2 && (strings.HasSuffix(token, ">") || token[0] == '\\' && (token[1] == 'c' || token[2] == '{')) {
			flaw, part = Unportable, token
		}
		last, rest = token, rest[len(token):]
	}
	return flaw, part
}
