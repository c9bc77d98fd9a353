package schema

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Flaw is how far a URI or a template is from its standard.
type Flaw uint8

// The flaws, from the mildest.
const (
	NoFlaw Flaw = iota
	// Unportable keeps RFC 3986, but not the WHATWG URL standard, by which many parsers go.
	Unportable
	// Loose breaks the standard in a way that most parsers let pass.
	Loose
	// Broken cannot be parsed.
	Broken
)

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// charset is a set of ASCII characters.
type charset [256]bool

func charsetOf(chars string) *charset {
	var set charset
	for _, char := range []byte(chars) {
		set[char] = true
	}
	return &set
}

var (
	schemeChars   = charsetOf(alphanumerics + "+-.")
	hostChars     = charsetOf(alphanumerics + "-._~!$&'()*+,;=")
	pathChars     = charsetOf(alphanumerics + "-._~!$&'()*+,;=:@/?")
	literalChars  = charsetOf(alphanumerics + "-._~!$&'()*+,;=:@/?#[]")
	variableChars = charsetOf(alphanumerics + "_.")
	hexDigits     = charsetOf("0123456789ABCDEFabcdef")
	digits        = charsetOf("0123456789")
)

// span counts the leading bytes that are in the set.
func (set *charset) span(text []byte) int {
	for at, char := range text {
		if !set[char] {
			return at
		}
	}
	return len(text)
}

// stray returns the first character that is neither in the set nor percent-encoded, if there is one.
func (set *charset) stray(text []byte) (char rune, found bool) {
	for {
		text = text[set.span(text):]
		switch {
		case len(text) == 0:
			return 0, false
		case len(text) < 3 || text[0] != '%' || hexDigits.span(text[1:3]) < 2:
			char, _ = utf8.DecodeRune(text)
			return char, true
		}
		text = text[3:]
	}
}

func cutScheme(uri []byte) (scheme, rest []byte, found bool) {
	end := schemeChars.span(uri)
	if end == 0 || end == len(uri) || uri[end] != ':' || uri[0] < 'A' {
		return nil, uri, false
	}
	return uri[:end], uri[end+1:], true
}

// URIFlaw judges an absolute URI by RFC 3986. The problem completes a sentence about it, as in "has no scheme".
func URIFlaw(uri []byte) (flaw Flaw, problem string) {
	scheme, rest, absolute := cutScheme(uri)
	if !absolute {
		return Broken, "has no scheme"
	}
	var authority []byte
	if after, found := bytes.CutPrefix(rest, []byte("//")); found {
		end := slices.IndexFunc(after, func(char byte) bool { return char == '/' || char == '?' || char == '#' })
		if end < 0 {
			end = len(after)
		}
		authority, rest = after[:end], after[end:]
	}
	flaw, problem = authorityFlaw(scheme, authority)
	path, fragment, _ := bytes.Cut(rest, []byte("#"))
	for _, part := range [][]byte{path, fragment} {
		if char, found := pathChars.stray(part); found && flaw < Loose {
			return Loose, unencoded(char)
		}
	}
	return flaw, problem
}

func unencoded(char rune) string { return fmt.Sprintf("has %q, which must be percent-encoded", char) }

func authorityFlaw(scheme, authority []byte) (Flaw, string) {
	at := bytes.LastIndexByte(authority, '@')
	user, host, port := authority[:at+1], authority[at+1:], []byte(nil)
	if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	if digits.span(port) < len(port) {
		return Broken, `has a ":" after its host, but no number for a port`
	}
	if address, bracketed := bytes.CutPrefix(host, []byte("[")); bracketed {
		address, closed := bytes.CutSuffix(address, []byte("]"))
		if parsed, err := netip.ParseAddr(string(address)); !closed || err != nil || !parsed.Is6() {
			return Broken, "has brackets around its host, but no IPv6 address"
		}
	} else if char, found := hostChars.stray(host); found && char >= utf8.RuneSelf {
		return Loose, unencoded(char)
	} else if found {
		return Broken, fmt.Sprintf("has %q in its host", char)
	}
	if char, found := pathChars.stray(user); found {
		return Loose, unencoded(char)
	}
	if problem := portabilityProblem(scheme, host, port, len(host) < len(authority)); problem != "" {
		return Unportable, problem
	}
	return NoFlaw, ""
}

// portabilityProblem says why WHATWG's parser refuses an authority, if it does. extras means that there is more to it than a host.
func portabilityProblem(scheme, host, port []byte, extras bool) string {
	web, file := false, bytes.EqualFold(scheme, []byte("file"))
	for _, name := range []string{"http", "https", "ws", "wss", "ftp"} {
		web = web || len(scheme) == len(name) && strings.EqualFold(string(scheme), name)
	}
	switch {
	case len(host) == 0 && (web || extras):
		return "has no host"
	case file && extras:
		return "has a user or a port, which a file: URI cannot"
	case len(port) > 0 && !isPort(port):
		return "has a port above 65535"
	case !web && !file:
	case bytes.IndexByte(host, '%') >= 0:
		return "has percent-encoding in its host"
	case endsInNumber(host):
		if _, err := netip.ParseAddr(string(host)); err != nil {
			return "has a host that ends in a number, but is no IPv4 address"
		}
	}
	return ""
}

func isPort(number []byte) bool {
	_, err := strconv.ParseUint(string(number), 10, 16)
	return err == nil
}

func endsInNumber(host []byte) bool {
	label := host[bytes.LastIndexByte(host, '.')+1:]
	return len(label) > 0 && digits.span(label) == len(label)
}

// TemplateFlaw is URIFlaw for a URI template, by RFC 6570.
func TemplateFlaw(template []byte) (flaw Flaw, problem string) {
	for rest, opened := template, true; opened; {
		var literal []byte
		literal, rest, opened = bytes.Cut(rest, []byte("{"))
		if bytes.IndexByte(literal, '}') >= 0 {
			return Broken, `has a "}" that closes nothing`
		}
		if char, found := literalChars.stray(literal); found && char < utf8.RuneSelf {
			flaw, problem = Loose, unencoded(char)
		}
		if !opened {
			break
		}
		body, after, closed := bytes.Cut(rest, []byte("}"))
		if !closed || bytes.IndexByte(body, '{') >= 0 {
			return Broken, `has a "{" that is not closed`
		}
		if inner, said := expressionFlaw(body); inner > flaw {
			flaw, problem = inner, said
		}
		rest = after
	}
	return flaw, problem
}

func expressionFlaw(body []byte) (Flaw, string) {
	if len(body) > 0 && strings.IndexByte("=,!@|", body[0]) >= 0 {
		return Broken, fmt.Sprintf("has the reserved operator %q", body[0])
	}
	if len(body) > 0 && strings.IndexByte("+#./;?&", body[0]) >= 0 {
		body = body[1:]
	}
	for spec := range bytes.SplitSeq(body, []byte(",")) {
		name, length, limited := bytes.Cut(spec, []byte(":"))
		if !limited {
			name = bytes.TrimSuffix(name, []byte("*"))
		}
		switch char, found := variableChars.stray(name); {
		case len(name) == 0:
			return Broken, "has a variable with no name"
		case found:
			return Loose, fmt.Sprintf("has %q in the name of a variable", char)
		case limited && (len(length) == 0 || len(length) > 4 || length[0] == '0' || digits.span(length) < len(length)):
			return Loose, `has a ":" in a variable, but no length after it`
		}
	}
	return NoFlaw, ""
}
