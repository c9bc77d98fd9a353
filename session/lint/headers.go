package lint

import (
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

func headerRules() Topic {
	return Topic{"Mirrored HTTP headers", []*session.Rule{
		headerMethodName, headerParam, headerEncoding, headerMismatchAccepted, headerAnnotationInvalid,
	}}
}

var (
	headerMethodName = &session.Rule{
		ID: "header-method-name", Severity: session.Must, Since: v260728, Page: streamablePage,
		Summary: "Mcp-Method, and Mcp-Name where it is due, are present and match the body.",
		Fix:     "Repeat the method in Mcp-Method, and the name, uri or taskId in Mcp-Name.",
	}
	headerParam = &session.Rule{
		ID: "header-param", Severity: session.Must, Since: v260728, Page: streamablePage,
		Summary: "An argument that is marked with x-mcp-header has a matching Mcp-Param header, unless it is absent or null.",
		Fix:     "Build the headers from the tool's latest inputSchema.",
	}
	headerEncoding = &session.Rule{
		ID: "header-encoding", Severity: session.Must, Since: v260728, Page: streamablePage,
		Summary: "A value that a header cannot carry unchanged, or that looks wrapped, is wrapped in base64.",
		Fix:     "Send =?base64?, the padded base64 of the value's UTF-8, and ?=.",
	}
	headerMismatchAccepted = &session.Rule{
		ID: "header-mismatch-accepted", Severity: session.Must, Since: v260728, Page: streamablePage,
		Summary: "A request whose headers are missing or differ from its body is refused.",
		Fix:     "Compare the headers with the body, and answer a difference with 400 and error -32020.",
	}
	headerAnnotationInvalid = &session.Rule{
		ID: "header-annotation-invalid", Severity: session.Must, Since: v260728, Page: toolsPage,
		Summary: "An x-mcp-header is a unique header name, on a string, integer or boolean that is reached through properties alone.",
		Fix:     "Correct or remove the mark. Over HTTP, clients drop a tool that has a bad one.",
	}
)

// mirror is a header that repeats a part of the body, or that must be left out.
type mirror struct {
	rule       *session.Rule
	name, text string
	due        bool
}

func (l *Linter) noteMirrored(x *exchange) {
	u := l.u
	meta := u.Params.Get("_meta")
	x.metaMissing = meta.Get(protocol.MetaRevision) == nil || meta.Get(protocol.MetaCapabilities) == nil
	x.mirrored = []mirror{{headerMethodName, protocol.HeaderMethod, u.Method, true}}
	if subject := protocol.HeaderSubject(u.Method, u.Params); subject.IsString() {
		x.mirrored = append(x.mirrored, mirror{headerMethodName, protocol.HeaderName, subject.Text(), true})
	}
	if u.Method != protocol.CallTool {
		return
	}
	if known := l.toolOf(u.Call); known != nil {
		for _, mark := range known.marks {
			text, due := mark.Value(u.Params.Get("arguments"))
			x.mirrored = append(x.mirrored, mirror{headerParam, protocol.HeaderParamPrefix + mark.Name, text, due})
		}
	}
}

func (l *Linter) checkMirrored(x *exchange) {
	for _, m := range x.mirrored {
		sent, present := x.header.Get(m.name), x.header.Values(m.name) != nil
		text, decodes := protocol.DecodeHeaderValue(sent)
		// A header may hold a tab between other characters.
		plain := strings.ReplaceAll(m.text, "\t", " ")
		switch needsWrapping := protocol.EncodeHeaderValue(plain) != plain; {
		case !m.due && !present:
		case !m.due:
			l.report(m.rule, "", "%s is sent, but its argument is absent or null", m.name)
		case !present:
			x.headersWrong = true
			l.report(m.rule, "", "%s is missing", m.name)
		case masked(sent) || masked(m.text):
			if text != m.text {
				l.doubt(ValueMasked, m.rule, "%s is %s, and the body has %s", m.name, quote(text), quote(m.text))
			}
		case needsWrapping && sent == strings.TrimSpace(m.text):
			l.report(headerEncoding, "", "%s is %s, which must be wrapped", m.name, quote(sent))
		case !decodes:
			l.report(headerEncoding, "", "%s is wrapped, but not in padded base64", m.name)
		case text != m.text:
			x.headersWrong = true
			l.report(m.rule, "", "%s is %s, but the body has %s", m.name, quote(text), quote(m.text))
		}
	}
	x.mirrored = nil
}

func (l *Linter) checkMismatchRefused(x *exchange) {
	// With no version header, a server may take the request for one of 2025-03-26.
	if x.headersWrong && !x.metaMissing && l.u.Message.Result != nil && x.header.Get(protocol.HeaderRevision) != "" {
		l.report(headerMismatchAccepted, "", "%s was served, though its headers do not match its body", quote(x.method))
	}
}
