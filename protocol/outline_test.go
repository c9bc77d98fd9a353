package protocol

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestAnOutlineFindsTheIDOfAnyReplyHoweverItIsLaidOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.SampledFrom([]JSON{JSON("0"), JSON("-12"), JSON(`"probe-1"`)}).Draw(t, "id")
		words := String(rapid.StringOf(rapid.RuneFrom([]rune(`{}[]"',:=\id `))).Draw(t, "words"))
		members := []Member{M("jsonrpc", String("2.0")), M("id", id), M("result", Object(M("id", words), M("method", Array(words))))}
		text := Object(rapid.Permutation(members).Draw(t, "members")...)
		if rapid.Bool().Draw(t, "indented") {
			text = text.Indent()
		}
		var outline Outline
		for line := range bytes.SplitSeq(text, []byte("\n")) {
			outline.Read(line)
		}
		if !outline.Closed || !outline.Declared || !outline.IsReply() || !bytes.Equal(outline.ID, id) {
			t.Fatalf("%s gives %+v", text, outline)
		}
	})
}
