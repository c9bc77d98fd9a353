package jsonview

import (
	"testing"

	"mcploupe/protocol"
	"mcploupe/themes"
	"mcploupe/views/viewtest"
)

func TestUnfoldedTextOnScreenIsTheSameJSON(t *testing.T) {
	const value = `{"a":[1,{},{"b":null}],"c":"two, three","d":[],"e":true}`
	shown := viewtest.Plain(t, Highlight(viewtest.Theme(themes.Options{}), []byte(value), 30, 40))
	if parsed, err := protocol.Check([]byte(shown)); err != nil || string(parsed.Compact()) != value {
		t.Errorf("%v:\n%s", err, shown)
	}
}
