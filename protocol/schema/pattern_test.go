package schema

import (
	"strings"
	"testing"
)

func TestWhiteSpaceInAPatternIsThatOfECMA262(t *testing.T) {
	const white = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
	// The last two need the engine that backtracks.
	for pattern, matchesWhite := range map[string]bool{`^\s$`: true, `^[\s]$`: true, `^[^\S]$`: true, `^\S$`: false, `^[\S]$`: false, `^(?=\s)`: true, `^(?=\S)`: false} {
		compiled, err := compilePattern(pattern)
		if err != nil || compiled.String() != pattern {
			t.Fatalf("%s: %v, %v", pattern, compiled, err)
		}
		for char := range rune(0x10100) {
			if got := compiled.MatchString(string(char)); got != (strings.ContainsRune(white, char) == matchesWhite) {
				t.Fatalf("%s on %U: %v", pattern, char, got)
			}
		}
	}
}

func TestAPatternKeepsItsMeaningInGoSyntax(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{`^\\s$`, `\s`, true}, {`^[\s-z]$`, "-", true}, {`^[\s-z]$`, "\uffff", false}, {`^[\s-]$`, "-", true},
		{`^.$`, "\r", false}, {`^[.]$`, "a", false}, {`^\.$`, "a", false}, {`^[^]$`, "\n", true}, {`^[\]\s]$`, "\u00a0", true},
	} {
		if compiled, err := compilePattern(c.pattern); err != nil || compiled.MatchString(c.text) != c.want {
			t.Errorf("%s on %q: want %v (%v)", c.pattern, c.text, c.want, err)
		}
	}
}

func TestPatternFlaws(t *testing.T) {
	for want, patterns := range map[Flaw][]string{
		NoFlaw:     {``, `^[\w.-]+@[^\s]{2,}$`, `[-\d]`, `[^-\w]`, `[a\-z{}(?]`, `(?:a)(?<!b)\/\u00e9\x41`, `é>`},
		Unportable: {`\p{L}`, `(?<year>\d)`, `\u{1F600}`},
		Loose:      {`\_`, `a\-`, `a{`, `a]`, `[\w-.]`, `[a-\d]`, `(?i)a`, `(?P<n>a)`, `\z`, `[[:alpha:]]`, `\`},
	} {
		for _, pattern := range patterns {
			if got, part := PatternFlaw(pattern); got != want {
				t.Errorf("%s: got %d at %q, want %d", pattern, got, part, want)
			}
		}
	}
}
