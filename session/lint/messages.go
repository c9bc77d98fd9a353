package lint

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/session"
)

var (
	jsonInvalid = &session.Rule{
		ID: "json-invalid", Severity: session.Must, Page: "basic/transports",
		Summary: "Every message is valid JSON in UTF-8.",
		Fix:     "Write messages with a JSON encoder, in UTF-8, each whole on one line.",
	}
	stdioNoise = &session.Rule{
		ID: "stdio-noise", Severity: session.Must, Page: "basic/transports",
		Summary: "Stdin and stdout carry only JSON-RPC messages.",
		Fix:     "Write it to stderr.",
	}
	responseUnmatched = &session.Rule{
		ID: "response-unmatched", Severity: session.Must, Page: "basic",
		Summary: "A response answers one open request, once.",
		Fix:     "Reply once to each request, with its id unchanged in value and type.",
	}
	messageShape = &session.Rule{
		ID: "message-shape", Severity: session.Must, Page: "schema",
		Summary: "Params and results have the members and types that the revision requires.",
		Fix:     "Add or correct the member at the path.",
	}
)

func checkFraming(u *session.Update) {
	if u.InBatch {
		return
	}
	data := bytes.TrimSpace(u.Frame.Data)
	switch {
	case u.Message.Type == protocol.NotJSON && bytes.HasPrefix(data, []byte(`{"`)):
		_, err := protocol.Check(data)
		u.Report(jsonInvalid, "", err.Error())
	case u.Message.Type == protocol.NotJSON:
		u.Report(stdioNoise, "", "not JSON-RPC")
	case u.Message.Type == protocol.NotRPC:
		u.Report(stdioNoise, "", "JSON, but not JSON-RPC")
	case u.Message.Noise != nil:
		u.Report(stdioNoise, "", fmt.Sprintf("%.80q is glued to the front of this message", u.Message.Noise))
	case !utf8.Valid(data):
		offset := firstInvalidByte(u.Frame.Data)
		u.Report(jsonInvalid, "", fmt.Sprintf("byte 0x%02X at offset %d is not UTF-8", u.Frame.Data[offset], offset))
	}
}

func firstInvalidByte(data []byte) int {
	for offset := 0; ; {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

func checkPairing(u *session.Update) {
	if u.Message.Type == protocol.Response && u.Call == nil && u.Message.ID.Exists() {
		u.Report(responseUnmatched, "/id", fmt.Sprintf("no open request has the id %s", u.Message.ID))
	}
}

func checkItems(u *session.Update) {
	for _, item := range u.Items {
		if item.Key == "" {
			path := fmt.Sprintf("/result/%s/%d", item.Kind.Member(), item.Index)
			u.Report(messageShape, path, fmt.Sprintf("the entry has no %q string", item.Kind.KeyMember())).Item = item
		}
	}
}
