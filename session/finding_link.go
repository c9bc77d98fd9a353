package session

import (
	"cmp"
	"strings"

	"mcploupe/protocol"
)

const (
	specificationSite   = "https://modelcontextprotocol.io"
	specificationSource = "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/main"
)

// laterSections are the sections that the oldest revisions lack: the first to have each, and where the others have its text.
var laterSections = map[string]struct {
	since  protocol.Revision
	before string
}{
	"basic#messages":                      {protocol.Rev20250326, "basic/messages"},
	"basic#requests":                      {protocol.Rev20250326, "basic/messages#requests"},
	"basic#responses":                     {protocol.Rev20250326, "basic/messages#responses"},
	"basic#icons":                         {protocol.Rev20251125, "/specification/2025-11-25/basic#icons"},
	"basic#json-schema-usage":             {protocol.Rev20251125, "server/tools#tool"},
	"basic#schema-validation":             {protocol.Rev20251125, "server/tools#tool"},
	"client/elicitation#requested-schema": {protocol.Rev20251125, "client/elicitation#request-schema"},
	"server/resources#custom-uri-schemes": {protocol.Rev20250618, "server/resources"},
}

// URL returns the rule's text in a revision or, failing that, in the newest that has the rule. It is empty if there is none.
func (r *Rule) URL(revision protocol.Revision) string {
	if !revision.Known() || !r.Applies(revision) {
		revision = cmp.Or(r.Until, protocol.Latest)
	}
	if revision.Modern() && r.ModernPage != "" {
		return pageURL(r.ModernPage, revision)
	}
	return pageURL(r.Page, revision)
}

// URL returns the text that has the rule, in the revision that was in force.
func (f *Finding) URL() string {
	if f.Page != "" && f.Revision.Known() {
		return pageURL(f.Page, f.Revision)
	}
	return f.Rule.URL(f.Revision)
}

func pageURL(page string, revision protocol.Revision) string {
	if section := laterSections[page]; revision < section.since {
		page = section.before
	}
	switch {
	case page == "":
		return ""
	case strings.HasPrefix(page, "/"):
		return specificationSite + page
	case strings.HasPrefix(page, "schema") && revision < protocol.Rev20250618:
		// These have no page for the schema.
		return specificationSource + "/schema/" + string(revision) + "/schema.ts"
	}
	return specificationSite + "/specification/" + string(revision) + "/" + page
}
