package form

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/views/viewtest"
)

func described(words int) *driver {
	var description string
	for i := range words {
		description += fmt.Sprintf("<word%d> ", i)
	}
	return drive(`{"properties":{"a":{"type":"string","description":"`+description+`"},"b":{"type":"string","description":"`+description+`"}}}`, Options{})
}

func TestADescriptionIsWholeOrMarkedAndNoWordIsBroken(t *testing.T) {
	whole := regexp.MustCompile(`<word\d+>`)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.IntRange(1, 120).Draw(t, "words")
		d := viewtest.Drive(t, described(words), rapid.IntRange(30, 200).Draw(t, "width"), rapid.IntRange(2, 30).Draw(t, "height"))
		rows, footer, _ := strings.Cut(d.Screen(), "─ string")
		if strings.ContainsAny(whole.ReplaceAllString(rows+footer, ""), "<>") {
			t.Fatalf("a word is broken in\n%s", d.Screen())
		}
		shown := len(whole.FindAllString(footer, -1))
		if cut := shown < words; cut != strings.Contains(footer, "f2 more") || shown > 0 && cut != strings.Contains(footer, "…") {
			t.Fatalf("%d of %d words in\n%s", shown, words, d.Screen())
		}
	})
}

func TestAFormAsksForRoomForItsDescriptions(t *testing.T) {
	f := described(40)
	viewtest.Drive(t, f, 78, f.Height(78)).Shows("<word39>").Hides("f2")
}

func TestAKeyOrAClickOpensTheWholeDescription(t *testing.T) {
	f := described(500)
	d := viewtest.Drive(t, f, 78, 12).Type("kept").Press("f2").Shows("<word0>", "↓ more").Press("end").Shows("<word499>").Press("enter")
	d.Click("f2 more").Shows("Close").Press("esc").Shows("kept")
	f.wantSent(t)
}

func TestBranchesAndOptionsAreDescribed(t *testing.T) {
	f := drive(`{"properties":{"pay":{"oneOf":[{"title":"Card","description":"Charged now.","properties":{"number":{"type":"string"}}},
		{"title":"Invoice","description":"Due in a month.","properties":{"to":{"type":"string"}}}]},
		"speed":{"oneOf":[{"const":"fast","description":"By air."},{"const":"slow"}]}}}`, Options{})
	d := viewtest.Drive(t, f, 78, 12).Click("Invoice").Shows("Due in a month.").Press("f2").Shows("Card: Charged now.").Press("esc")
	d.Click("speed").Shows("fast: By air.").Hides("f2 more")
}
