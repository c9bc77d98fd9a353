package protocol_test

import (
	"slices"
	"testing"

	"mcploupe/protocol"
)

func TestBlocksAreReadFromAnArrayOrASingleValue(t *testing.T) {
	for content, want := range map[string][]string{
		`null`:                       nil,
		`{"type":"text","text":"a"}`: {"text a "},
		`[{"text":"a","type":"text","text":"b"},{"type":"image"},{"type":"video"},7]`: {
			"text a ", `image  This image block lacks the string "data"`, `video  Unknown block type "video"`, `  This block has no "type"`,
		},
	} {
		var got []string
		for block := range protocol.Blocks(protocol.JSON(content)) {
			got = append(got, string(block.Type)+" "+block.Text.Text()+" "+block.Fault())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %q", content, got)
		}
	}
}

func TestAnEmptyMemberDoesNotDecideBetweenTextAndBlob(t *testing.T) {
	for contents, want := range map[string]bool{
		`{"text":""}`: true, `{"text":"","blob":""}`: true, `{"text":"a","blob":"aGk="}`: true, `{"text":"","blob":"aGk="}`: false, `{}`: false,
	} {
		if got := protocol.ParseResourceContents(protocol.JSON(contents)).IsText(); got != want {
			t.Errorf("%s: IsText is %v", contents, got)
		}
	}
}
