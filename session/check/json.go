package check

import (
	"mcploupe/protocol"
)

// JSON returns the report as one object.
func (v Verdict) JSON() protocol.JSON {
	str, number := protocol.String, func(n int) protocol.JSON { return protocol.Int(int64(n)) }
	var rules []protocol.JSON
	for _, group := range v.groups {
		var findings []protocol.JSON
		for _, finding := range group.Findings {
			findings = append(findings, protocol.Object(
				protocol.M("severity", str(finding.Severity.String())), protocol.M("side", str(finding.Side.String())),
				protocol.M("frame", number(int(finding.Seq))), protocol.M("revision", protocol.OptionalString(string(finding.Revision))),
				protocol.M("path", str(finding.Path)), protocol.M("detail", str(finding.Detail)), protocol.M("url", str(finding.URL()))))
		}
		rules = append(rules, protocol.Object(
			protocol.M("id", str(group.Rule.ID)), protocol.M("severity", str(group.Severity.String())),
			protocol.M("summary", str(group.Rule.Summary)), protocol.M("fix", str(group.Rule.Fix)),
			protocol.M("url", str(group.Findings[0].URL())), protocol.M("count", number(group.Count)),
			protocol.M("findings", protocol.Array(findings...))))
	}
	var unjudged []protocol.JSON
	for _, doubt := range v.doubts {
		var rule string
		if doubt.Rule != nil {
			rule = doubt.Rule.ID
		}
		unjudged = append(unjudged, protocol.Object(
			protocol.M("cause", str(string(doubt.Cause))), protocol.M("summary", str(doubt.Cause.Summary())),
			protocol.M("rule", protocol.OptionalString(rule)), protocol.M("count", number(doubt.Count)),
			protocol.M("frame", protocol.When(doubt.Seq != 0, number(int(doubt.Seq)))), protocol.M("detail", str(doubt.Detail))))
	}
	return protocol.Object(
		protocol.M("subject", str(v.Subject)), protocol.M("verdict", str(string(v.Outcome()))), protocol.M("passed", protocol.Bool(v.Outcome() == Pass)),
		protocol.M("incomplete", protocol.OptionalString(v.whyIncomplete())), protocol.M("revisions", protocol.Strings(v.revisions...)),
		protocol.M("frames", number(v.frames)), protocol.M("gaps", number(v.gaps)), protocol.M("omitted", number(v.omitted)),
		protocol.M("ignored", number(v.ignored)), protocol.M("rules", protocol.Array(rules...)), protocol.M("unjudged", protocol.Array(unjudged...)))
}

// whyIncomplete says in a line why a verdict does not cover all of its subject, if so.
func (v Verdict) whyIncomplete() string {
	if v.CutShort == "" && len(v.doubts) > 0 {
		return v.doubts[0].Cause.Summary()
	}
	return v.CutShort
}
