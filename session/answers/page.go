package answers

import (
	"net/url"
	"strings"
	"unicode"

	"mcploupe/protocol"
	"mcploupe/session"
)

// Page is the address of a URL question. All its text is untrusted.
type Page struct {
	URL string
	// Before, Host and After are the URL in three parts.
	Before, Host, After string
	// Web is false for a scheme other than http and https, which is never opened.
	Web      bool
	Warnings []string
}

// PageOf reads the address of a URL question, and fetches nothing.
func PageOf(q *session.Question) Page {
	raw := q.Params.Get("url").Text()
	page := Page{URL: raw, Before: raw}
	warn := func(applies bool, text string) {
		if applies {
			page.Warnings = append(page.Warnings, text)
		}
	}
	address, err := url.Parse(raw)
	page.Web = err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
	if !page.Web {
		warn(true, "This is not an http or https address, so it will not be opened.")
		return page
	}
	start := strings.Index(raw, "//") + len("//")
	end := start + strings.IndexAny(raw[start:]+"/", "/?#")
	start += strings.LastIndex(raw[start:end], "@") + 1
	page.Before, page.Host, page.After = raw[:start], raw[start:end], raw[end:]

	host := strings.ToLower(address.Hostname())
	warn(strings.Contains("."+host, ".xn--"), "The host is in punycode, which can imitate another site's name.")
	warn(strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }),
		"The host has letters outside ASCII (punycode), which can imitate another site's name.")
	warn(address.Scheme == "http" && !protocol.IsLocalHost(host), "This is plain http: what you enter there can be read on the way.")
	warn(address.User != nil, "What stands before the @ is not the site. The host is "+host+".")
	return page
}
