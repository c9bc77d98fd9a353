package lint

import (
	"cmp"
	"mime"
	"regexp"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

var (
	uriInvalid = formatRules.Rule(session.Rule{
		ID: "uri-invalid", Severity: session.Must, Page: "server/resources#custom-uri-schemes",
		Summary: "A URI has a scheme and follows RFC 3986. A character that only needs encoding is a SHOULD, and a host or port that only some parsers refuse a hint.",
		Fix:     "Send a URI such as shop://orders/1, with spaces and the like percent-encoded. The Python client refuses a whole result for one that it cannot parse.",
	})
	templateInvalid = formatRules.Rule(session.Rule{
		ID: "uri-template-invalid", Severity: session.Must, Page: "schema#resourcetemplate",
		Summary: "A uriTemplate follows RFC 6570. An odd character in a name or between variables is a SHOULD.",
		Fix:     "Close each brace, and name variables with letters, digits and underscores, as in shop://orders/{order_id}.",
	})
	mimeTypeInvalid = formatRules.Rule(session.Rule{
		ID: "mime-type-invalid", Severity: session.Should, Page: "schema",
		Summary: "A mimeType is a type and a subtype. For a prompt's image or audio this is a MUST.",
		Fix:     `Send a whole MIME type, such as "image/png".`,
	})
	timestampInvalid = formatRules.Rule(session.Rule{
		ID: "timestamp-invalid", Severity: session.Must, Since: v250618, Page: "server/resources#annotations",
		Summary: "lastModified is an ISO 8601 time. One without seconds or a zone earns a hint, since the TypeScript clients refuse the whole result.",
		Fix:     `Send it as in "2026-01-12T15:00:58Z".`,
	})
	extensionIDInvalid = formatRules.Rule(session.Rule{
		ID: "extension-id-invalid", Severity: session.Must, Since: v260728, Page: "basic/versioning#extension-negotiation",
		Summary: "An extension's id is formed like a _meta key, and has a prefix.",
		Fix:     "Rename the extension, as in com.example/audit.",
	})
	integerUnsafe = formatRules.Rule(session.Rule{
		ID: "integer-unsafe", Severity: session.Hint, Page: "schema",
		Summary: "The protocol's own integers are below 2^53. A larger one is legal, but official clients refuse some.",
		Fix:     "Send a smaller number, or leave the member out.",
	})
	envelopeExtra = formatRules.Rule(session.Rule{
		ID: "envelope-extra", Severity: session.Should, Page: "basic#messages",
		Summary: "A message has only the members of JSON-RPC at its top. No text forbids others, but the TypeScript SDK drops such a message.",
		Fix:     "Move the member into the _meta of params or result.",
	})
	memberForeign = formatRules.Rule(session.Rule{
		ID: "member-foreign", Severity: session.Hint, Page: "schema",
		Summary: "A member that the revision does not define, but another does, has the form that it has there. The official clients check it in any case.",
		Fix:     "Correct the member, or leave it out.",
	})
)

var flawSeverities = [...]session.Severity{schema.Unportable: session.Hint, schema.Loose: session.Should, schema.Broken: session.Must}

func init() { OnMessage(checkEnvelope) }

func checkEnvelope(l *Linter) {
	if name := l.Update.Message.Extra; name != nil {
		l.ReportOnce(envelopeExtra, schema.Pointer("", name.Text()), "the message has the member %s", Quote(name.Text()))
	}
}

// isFault reports whether a flaw is worth a finding or a doubt. The brackets of a placeholder are a loose one, and hide no MUST.
func isFault(flaw schema.Flaw, value protocol.JSON) bool {
	return flaw == schema.Broken || flaw != schema.NoFlaw && !Masked(value)
}

func checkURI(l *Linter, uri protocol.JSON) {
	if flaw, problem := schema.URIFlaw(uri.TextBytes()); isFault(flaw, uri) {
		l.ReportUnless(Masked(uri), uriInvalid, "", "%s %s: %s", l.label(), problem, Quote(uri.Text())).Severity = flawSeverities[flaw]
	}
}

func checkTemplate(l *Linter, template protocol.JSON) {
	if flaw, problem := schema.TemplateFlaw(template.TextBytes()); isFault(flaw, template) {
		l.ReportUnless(Masked(template), templateInvalid, "", "%s %s", l.label(), problem).Severity = flawSeverities[flaw]
	}
}

func checkMIMEType(l *Linter, value protocol.JSON) { judgeMIMEType(l, value) }

// checkMediaType is checkMIMEType for an image or audio.
func checkMediaType(l *Linter, value protocol.JSON) {
	if finding := judgeMIMEType(l, value); finding != nil && l.Update.Method == protocol.GetPrompt {
		finding.Severity, finding.Page = session.Must, "server/prompts#image-content"
	}
}

// judgeMIMEType returns the finding, if there is one.
func judgeMIMEType(l *Linter, value protocol.JSON) *session.Finding {
	switch string(value) {
	case `"text/plain"`, `"text/markdown"`, `"application/json"`, `"image/png"`, `"image/jpeg"`:
		// The commonest need no parser.
		return nil
	}
	if parsed, _, err := mime.ParseMediaType(value.Text()); err == nil && strings.Contains(parsed, "/") {
		return nil
	}
	return l.ReportUnless(Masked(value), mimeTypeInvalid, "", "%s is %s, which is no MIME type", l.label(), Quote(value.Text()))
}

// iso8601 matches a date in any form of the standard, with or without a time.
var iso8601 = sync.OnceValue(func() *regexp.Regexp {
	const month, day, sixty = `(0[1-9]|1[0-2])`, `(0[1-9]|[12]\d|3[01])`, `(:?[0-5]\d|:?60)`
	return regexp.MustCompile(`^\d{4}-?(` + month + `-?` + day + `|W[0-5]\d-?[1-7]|[0-3]\d\d)` +
		`(T([01]\d|2[0-4])` + sixty + `{0,2}([.,]\d+)?(Z|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)?)?$`)
})

func checkLastModified(l *Linter, value protocol.JSON) { l.JudgeTime(timestampInvalid, value) }

// JudgeTime holds the string being walked to ISO 8601. Any form of it but that of RFC 3339 earns a hint.
func (l *Linter) JudgeTime(rule *session.Rule, value protocol.JSON) {
	text := value.Text()
	parsed, err := time.Parse(time.RFC3339, text)
	// Go also takes an hour of one digit, a decimal comma and a zone of a whole day.
	if _, offset := parsed.Zone(); err == nil && text[len("2006-01-02T15")] == ':' && !strings.Contains(text, ",") && max(offset, -offset) < 24*60*60 {
		return
	}
	if iso8601().MatchString(text) && !isImpossibleDate(text) {
		l.Report(rule, "", "%s is %s, but official clients may refuse any form other than 2026-01-12T15:00:58 with Z or +HH:MM",
			l.label(), Quote(text)).Severity = session.Hint
		return
	}
	l.Mismatch(rule, "an ISO 8601 time", value, Masked(value))
}

// isImpossibleDate reports whether a text starts with a day that its month lacks.
func isImpossibleDate(text string) bool {
	if len(text) < len(time.DateOnly) || text[len("2006-01")] != '-' {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err != nil
}

func checkExtensionIDs(l *Linter, extensions protocol.JSON) {
	for id := range extensions.RawMembers() {
		if !id.Is(protocol.TasksExtension) {
			checkExtensionID(l, id)
		}
	}
}

func checkExtensionID(l *Linter, id protocol.JSON) {
	name := id.Text()
	problem := metaKeyProblem(name)
	if !strings.Contains(name, "/") {
		problem = "has no prefix"
	}
	if problem != "" {
		defer l.UnsureIf(Masked(id), ValueMasked)()
		l.ReportOnce(extensionIDInvalid, schema.Pointer("", name), "the id %s in extensions %s", Quote(name), problem)
	}
}

func checkSafeInteger(l *Linter, value protocol.JSON) {
	if value.IsString() || len(value) < len("9007199254740992") && value.PlainInteger() {
		return
	}
	if number, _ := value.Float(); max(number, -number) >= 1<<53 {
		l.Report(integerUnsafe, "", "%s is %s, which JavaScript cannot hold exactly", l.label(), Describe(value))
	}
}

// foreign returns the shape of a member that is not the revision's own, yet which the official clients hold to s.
func foreign(s *Shape) *Shape {
	return of(anything).formatted(func(l *Linter, value protocol.JSON) {
		defer l.asForeign()()
		l.match(s, value, messageShape)
	})
}

// asForeign has Report call reportForeign, until end is called.
func (l *Linter) asForeign() (end func()) {
	before := l.foreign
	l.foreign = true
	return func() { l.foreign = before }
}

// reportForeign reports as member-foreign what the official clients refuse, and drops all else.
func (l *Linter) reportForeign(rule *session.Rule, path, format string, args ...any) *session.Finding {
	if rule.Severity < session.Must && rule != toolOutputFormat && rule != schemaUnportable && rule != schemaUnchecked && rule != integerUnsafe {
		return &l.dropped
	}
	l.foreign = false
	finding := l.Report(memberForeign, path, format, args...)
	l.foreign = true
	// Only a revision that has the member defines it.
	finding.Page = "/specification/" + string(protocol.LatestLegacy) + "/" + cmp.Or(l.definitionPage(), "schema")
	return &l.dropped
}
