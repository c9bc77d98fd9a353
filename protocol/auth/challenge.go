package auth

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// challenge is what a server asked for when it refused a request. It is zero for a sign-in that nobody asked for.
type challenge struct {
	status int
	// refused is the token that the request had, if any.
	refused string

	metadataURL, problem, description string
	scopes                            []string
	// renamed is the header that had the challenge, if that was not WWW-Authenticate.
	renamed string
}

// challengePart matches a parameter, or else a scheme. It does without the commas, which servers leave out.
var challengePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)
})

// parseChallenge reports false for a refusal that no OAuth token would lift.
func parseChallenge(response *http.Response) (challenge, bool) {
	const standard = "Www-Authenticate"
	c, scheme := readChallenge(response, standard)
	// Gateways rename the header, as AWS's does to x-amzn-remapped-www-authenticate, and may add a bare one of their own.
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		if !strings.HasSuffix(name, "-"+standard) || c.metadataURL != "" || c.wantsMoreScope() {
			continue
		}
		if other, otherScheme := readChallenge(response, name); otherScheme == "bearer" && (scheme != "bearer" || other.metadataURL != "" || other.wantsMoreScope()) {
			c, scheme = other, otherScheme
			c.renamed = strings.ToLower(name)
		}
	}
	if c.status == http.StatusForbidden {
		return c, c.wantsMoreScope()
	}
	// Servers of 2025-03-26 need not send the header.
	return c, scheme == "bearer" || scheme == ""
}

// readChallenge reads one header. The scheme is "bearer" if that is among those offered, and "" if none is.
func readChallenge(response *http.Response, headerName string) (c challenge, scheme string) {
	c = challenge{status: response.StatusCode, refused: tokenOf(response.Request)}
	bearer := false
	header := strings.Join(response.Header.Values(headerName), ", ")
	for _, part := range challengePart().FindAllStringSubmatch(header, 100) {
		name := strings.ToLower(part[1])
		if part[2] == "" {
			scheme = name
			bearer = bearer || scheme == "bearer"
		}
		if scheme != "bearer" {
			continue
		}
		switch value := strings.NewReplacer(`\\`, `\`, `\`, "").Replace(part[3]) + part[4]; name {
		case "resource_metadata":
			c.metadataURL = value
		case "scope":
			c.scopes = strings.Fields(value)
		case "error":
			c.problem = value
		case "error_description":
			c.description = value
		}
	}
	if bearer {
		return c, "bearer"
	}
	return c, scheme
}

func (c challenge) wantsMoreScope() bool { return c.problem == "insufficient_scope" }

func (c challenge) String() string {
	parts := []string{http.StatusText(c.status), c.problem, c.description}
	if len(c.scopes) > 0 {
		parts = append(parts, "scope "+strings.Join(c.scopes, " "))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// union returns each scope once, in order of first mention.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, scope := range slices.Concat(lists...) {
		if !seen[scope] {
			seen[scope] = true
			all = append(all, scope)
		}
	}
	return all
}

func covers(have, want []string) bool { return len(union(have, want)) == len(union(have)) }
