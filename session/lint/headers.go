package lint

import (
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

var (
	headerMethodName = headerRules.Rule(session.Rule{
		ID: "header-method-name", Severity: session.Must, Since: v260728, Page: streamablePage + "#standard-request-headers",
		Summary: "Mcp-Method, and Mcp-Name where it is due, are present and match the body.",
		Fix:     "Repeat the method in Mcp-Method, and the name, uri or taskId in Mcp-Name.",
	})
	headerParam = headerRules.Rule(session.Rule{
		ID: "header-param", Severity: session.Must, Since: v260728, Page: streamablePage + "#custom-headers-from-tool-parameters",
		Summary: "An argument that is marked with x-mcp-header has a matching Mcp-Param header, unless it is absent or null.",
		Fix:     "Build the headers from the tool's latest inputSchema.",
	})
	headerEncoding = headerRules.Rule(session.Rule{
		ID: "header-encoding", Severity: session.Must, Since: v260728, Page: streamablePage + "#value-encoding",
		Summary: "A value that a header cannot carry unchanged, or that looks wrapped, is wrapped in base64.",
		Fix:     "Send =?base64?, the padded base64 of the value's UTF-8, and ?=.",
	})
	headerMismatchAccepted = headerRules.Rule(session.Rule{
		ID: "header-mismatch-accepted", Severity: session.Must, Since: v260728, Page: streamablePage + "#server-validation",
		Summary: "A request whose headers are missing or differ from its body is refused.",
		Fix:     "Compare the headers with the body, and answer a difference with 400 and error -32020.",
	})
	headerAnnotationInvalid = headerRules.Rule(session.Rule{
		ID: "header-annotation-invalid", Severity: session.Must, Since: v260728, Page: toolsPage + "#x-mcp-header",
		Summary: "An x-mcp-header is a unique header name, on a string, integer or boolean that is reached through properties alone.",
		Fix:     "Correct or remove the mark. Over HTTP, clients drop a tool that has a bad one.",
	})
)

// mirror is a header that repeats a part of the body, or that must be left out.
type mirror struct {
	rule       *session.Rule
	name, text string
	due        bool
}

func noteMirrored(l *Linter, x *exchange) {
	u := l.Update
	meta := u.Params.Get("_meta")
	x.metaMissing = meta.Get(protocol.MetaRevision) == nil || meta.Get(protocol.MetaCapabilities) == nil
	x.mirrored = []mirror{{headerMethodName, protocol.HeaderMethod, u.Method, true}}
	if subject := protocol.HeaderSubject(u.Method, u.Params); subject.IsString() {
		x.mirrored = append(x.mirrored, mirror{headerMethodName, protocol.HeaderName, subject.Text(), true})
	}
	if u.Method != protocol.CallTool {
		return
	}
	if known := l.ToolOf(u.Call); known != nil {
		for _, mark := range known.marks {
			text, due := mark.Value(u.Params.Get("arguments"))
			x.mirrored = append(x.mirrored, mirror{headerParam, protocol.HeaderParamPrefix + mark.Name, text, due})
		}
	}
}

func checkMirrored(l *Linter, x *exchange) {
	for _, m := range x.mirrored {
		sent, present := x.header.Get(m.name), x.header.Values(m.name) != nil
		text, decodes := protocol.DecodeHeaderValue(sent)
		// A header may hold a tab between other characters.
		plain := strings.ReplaceAll(m.text, "\t", " ")
		switch needsWrapping := protocol.EncodeHeaderValue(plain) != plain; {
		case !m.due && !present:
		case !m.due:
			l.Report(m.rule, "", "%s is sent, but its argument is absent or null", m.name)
		case !present:
			x.headersWrong = true
			l.Report(m.rule, "", "%s is missing", m.name)
		case Masked(sent) || Masked(m.text):
			if text != m.text {
				l.Doubt(ValueMasked, m.rule, "%s is %s, and the body has %s", m.name, Quote(text), Quote(m.text))
			}
		case needsWrapping && sent == strings.TrimSpace(m.text):
			l.Report(headerEncoding, "", "%s is %s, which must be wrapped", m.name, Quote(sent))
		case !decodes:
			l.Report(headerEncoding, "", "%s is wrapped, but not in padded base64", m.name)
		case text != m.text:
			x.headersWrong = true
			l.Report(m.rule, "", "%s is %s, but the body has %s", m.name, Quote(text), Quote(m.text))
		}
	}
	x.mirrored = nil
}

func checkMismatchRefused(l *Linter, x *exchange) {
	// With no version header, a server may take the request for one of 2025-03-26.
	if x.headersWrong && !x.metaMissing && l.Update.Message.Result != nil && x.header.Get(protocol.HeaderRevision) != "" {
		l.Report(headerMismatchAccepted, "", "%s was served, though its headers do not match its body", Quote(x.method))
	}
}
