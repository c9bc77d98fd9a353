package auth

import (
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
}

// challengePart matches a parameter, or else a scheme. It does without the commas, which servers leave out.
var challengePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)
})

// parseChallenge reports false for a refusal that no OAuth token would lift.
func parseChallenge(response *http.Response) (challenge, bool) {
	c := challenge{status: response.StatusCode, refused: tokenOf(response.Request)}
	scheme, bearer := "", false
	header := strings.Join(response.Header.Values("WWW-Authenticate"), ", ")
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
	if c.status == http.StatusForbidden {
		return c, c.wantsMoreScope()
	}
	// Servers of 2025-03-26 need not send the header.
	return c, bearer || scheme == ""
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
