package secrets

import (
	"iter"
	"net/url"
	"strings"
)

// Address is a URL or connection string in parts, each as it was written. A URL
// parser refuses many that drivers take, such as one whose password has "#" or "^".
type Address struct {
	User string
	// Lead is what comes right before the password.
	Lead string
	// Passwords has two readings where the text has two "@" that could end one.
	Passwords []string
	// Doubtful says that the password starts like a port, so the "@" may belong to a path or a query.
	Doubtful    bool
	Path, Query string
}

// Addresses yields the URLs in a value, and the value itself if it is like user:password@tcp(host).
func Addresses(value string) iter.Seq[Address] {
	return func(yield func(Address) bool) {
		pieces, slashes := strings.Split(value, "://"), "//"
		if at := strings.LastIndexByte(value, '@'); len(pieces) == 1 && at > 0 && isDriverHost(value[at+1:]) {
			if driver, login, has := strings.Cut(value, ":thin:"); has && strings.HasPrefix(driver, "jdbc") {
				value = strings.Replace(login, "/", ":", 1)
			}
			slashes = ""
			pieces = append(pieces, value[strings.IndexByte(value[:max(strings.IndexByte(value, ':'), 0)], '=')+1:])
		}
		for _, piece := range pieces[1:] {
			address := readAddress(piece)
			if address.Lead = slashes + address.User + ":"; slashes == "" {
				address.Lead = address.User // Oracle puts a slash after it.
			}
			if !yield(address) {
				return
			}
		}
	}
}

// isDriverHost reports whether text starts as only a database's address does.
func isDriverHost(text string) bool {
	const digits = len("5432")
	host, port, _ := strings.Cut(text, ":")
	return strings.HasPrefix(text, "tcp(") || strings.HasPrefix(text, "unix(") || strings.HasPrefix(text, "(") || strings.HasPrefix(text, "/") ||
		isName(host) && !strings.HasPrefix(host, "sha") && len(port) >= digits && all(port[:digits], isDigit)
}

func startsWithPort(text string) bool {
	rest := strings.TrimLeft(text, "0123456789")
	return rest != text && len(text)-len(rest) <= len("65535") && rest != "" && strings.IndexByte("/?#;,: ", rest[0]) >= 0
}

// readAddress reads what follows a URL's "://".
func readAddress(text string) (address Address) {
	last := strings.LastIndexByte(text, '@')
	switch end := strings.IndexAny(text, ":/?#[ "); {
	case last < 0:
	case end < 0 || end > last:
		address.User, text = text[:last], text[last+1:]
	case text[end] == ':':
		login := text[end+1 : last]
		address.User, address.Passwords, address.Doubtful = text[:end], []string{login}, startsWithPort(login)
		if first := strings.IndexByte(login, '@'); first >= 0 && strings.ContainsAny(login[first:], "/? ") {
			address.Passwords = append(address.Passwords, login[:first])
		}
		if !address.Doubtful {
			text = text[last+1:]
		}
	}
	text, _, _ = strings.Cut(text, " ")
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text, address.Query = text[:end], strings.Replace(text[end+1:], "#", "&", 1)
	}
	_, address.Path, _ = strings.Cut(text, "/")
	return address
}

// Fields yields the names and values of a query or a form. The values are as they were written.
func Fields(query string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for field := range strings.SplitSeq(query, "&") {
			name, value, named := strings.Cut(field, "=")
			if !named {
				name, value = "", field
			}
			if value != "" && !yield(name, value) {
				return
			}
		}
	}
}

// Readings returns a part of a URL decoded and, if that differs, as it was written, since nothing tells which is meant.
func Readings(written string) []string {
	if decoded, err := url.PathUnescape(written); err == nil && decoded != written {
		return []string{decoded, written}
	}
	return []string{written}
}
