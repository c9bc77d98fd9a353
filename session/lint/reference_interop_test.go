//go:build interop

package lint

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
)

// definitionPages adds the sections that define a shape and its parts.
func definitionPages(s *Shape, pages map[string]bool) {
	if s == nil {
		return
	}
	pages[s.page] = true
	definitionPages(s.each, pages)
	for _, member := range slices.Concat(s.members, s.variants) {
		definitionPages(member.shape, pages)
	}
}

// everyLink returns all that a finding can link to, with a rule or method that does.
func everyLink(t *testing.T) map[string]string {
	links := map[string]string{}
	for _, revision := range protocol.Revisions() {
		for _, rule := range Rules() {
			links[rule.URL(revision)] = rule.ID
		}
		l := bareLinter(revision)
		for name, m := range l.grammar.methods {
			if m.senders == 0 {
				continue
			}
			l.Update.Method = name
			pages := map[string]bool{l.schemaPage(): true}
			for _, s := range append(l.grammar.entries[:], m.params, m.result) {
				definitionPages(s, pages)
			}
			for page := range pages {
				links[(&session.Finding{Rule: messageShape, Revision: revision, Page: page}).URL()] = name
			}
		}
	}
	for _, e := range examples(t) {
		for _, group := range fold(t, framesOf(e.wrong)).Findings {
			for _, finding := range group.Findings {
				links[finding.URL()] = e.name
			}
		}
	}
	return links
}

func TestInteropEveryLinkIsASectionOfTheSpecification(t *testing.T) {
	clone := os.Getenv("MCPLOUPE_SPECIFICATION")
	if clone == "" {
		t.Skip("MCPLOUPE_SPECIFICATION does not name a clone of the specification's repository")
	}
	heading, anchorOf := regexp.MustCompile(`(?m)^#{2,5} (.*)$`), strings.NewReplacer(" ", "-", "`_", "", "`", "", "(", "", ")", "")
	for link, user := range everyLink(t) {
		address, err := url.Parse(link)
		if err != nil {
			t.Fatal(err)
		}
		files := []string{"docs" + address.Path + ".mdx", "docs" + address.Path + "/index.mdx"}
		if _, source, isSource := strings.Cut(address.Path, "/blob/main/"); isSource {
			files = []string{source}
		}
		found := false
		for _, file := range files {
			page, err := os.ReadFile(filepath.Join(clone, file))
			found = found || err == nil && address.Fragment == ""
			for _, match := range heading.FindAllStringSubmatch(string(page), -1) {
				found = found || anchorOf.Replace(strings.ToLower(match[1])) == strings.ToLower(address.Fragment)
			}
		}
		if !found {
			t.Errorf("%s links to %s, which is not there", user, link)
		}
	}
}
