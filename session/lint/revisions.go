package lint

import (
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

var revisionInvalid = lifecycleRules.Rule(session.Rule{
	ID: "revision-invalid", Severity: session.Must, Page: "basic/lifecycle#version-negotiation", ModernPage: "basic/versioning#protocol-version-negotiation",
	Summary: "A protocolVersion names a revision that has initialize, and supportedVersions at least one revision.",
	Fix:     `Name a revision of the specification, such as "2025-11-25", and not the version of your program.`,
})

// draftRevision came before the first revision. The TypeScript SDK still speaks it.
const draftRevision = "2024-10-07"

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// checkOfferedRevision lets a client offer any date, since the server can answer with another.
func checkOfferedRevision(l *Linter, value protocol.JSON) {
	if !isDate(value.Text()) {
		l.ReportUnless(Masked(value), revisionInvalid, "", "protocolVersion is %s, which is no revision", Describe(value))
	}
}

func checkAgreedRevision(l *Linter, value protocol.JSON) {
	switch revision := protocol.Revision(value.Text()); {
	case revision == draftRevision:
		l.Report(revisionInvalid, "", "protocolVersion is %s, a draft that the Python client refuses", value).Severity = session.Should
	case revision.Modern() && isDate(string(revision)):
		l.Report(revisionInvalid, "", "protocolVersion is %s, but no revision after %s has initialize", value, protocol.LatestLegacy)
	case !revision.Known():
		l.ReportUnless(Masked(value), revisionInvalid, "", "protocolVersion is %s, which is no revision", Describe(value))
	}
}

func checkSupportedRevisions(l *Linter, versions protocol.JSON) {
	usable := func(name string) bool {
		return protocol.Revision(name).Known() || protocol.Revision(name).Modern() && isDate(name)
	}
	if !slices.ContainsFunc(versions.Texts(), usable) {
		l.ReportUnless(Masked(versions), revisionInvalid, "", "supportedVersions names no revision: %s", brief(string(versions.Compact())))
	}
}

// judgeProbeResult judges a result of server/discover that did not lead to a modern revision, as far as it shows why not.
func (l *Linter) judgeProbeResult() {
	result := l.Update.Message.Result
	if result.Get("supportedVersions") == nil && result.Get("resultType") == nil {
		// Some older servers give any unknown method an empty result.
		return
	}
	l.walkAt("/result", Object(Need("supportedVersions", ArrayOf(of(aString)).formatted(checkSupportedRevisions))), result)
}
