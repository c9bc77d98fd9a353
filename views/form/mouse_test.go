package form

import (
	"testing"

	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestWhatLooksClickableIs(t *testing.T) {
	const controls = `{"properties":{"q":{"type":"string"},"on":{"type":"boolean"},"size":{"enum":["small","large"]},
		"tags":{"type":"array","items":{"enum":["red","blue"]}},"day":{"enum":["mon","tue","wed","thu","fri","sat"]},
		"id":{"type":["string","integer"]},"list":{"type":"array","items":{"type":"string"}},"map":{"additionalProperties":{"type":"integer"}}}}`
	for name, c := range map[string]struct {
		act  func(*viewtest.Driver)
		want string
	}{
		"a boolean":         {func(d *viewtest.Driver) { d.Click("false").Click("false") }, `{"on":false}`},
		"an option":         {func(d *viewtest.Driver) { d.Click("large").Click("○ small") }, `{"size":"small"}`},
		"checkboxes":        {func(d *viewtest.Driver) { d.Click("red").Click("[ ] blue").Click("red") }, `{"tags":["blue"]}`},
		"a list of options": {func(d *viewtest.Driver) { d.Click("unset ▾").Click("thu") }, `{"day":"thu"}`},
		"a branch":          {func(d *viewtest.Driver) { d.Click("○ integer").Type("7") }, `{"id":7}`},
		"add":               {func(d *viewtest.Driver) { d.Click("list").Click("adds").Type("x") }, `{"list":["x"]}`},
		"a member's name": {func(d *viewtest.Driver) {
			d.Click("map").Click("adds").Type("k").Press("tab").Type("1").Click("k ").Type("2")
		}, `{"map":{"k2":1}}`},
		"a place in the text":   {func(d *viewtest.Driver) { d.Type("xz").Click("z\n").Type("y") }, `{"q":"xyz"}`},
		"labels choose nothing": {func(d *viewtest.Driver) { d.Click("size").Click("size").Click("tags").Click("tags") }, `{}`},
		"nor does blank space": {func(d *viewtest.Driver) {
			d.Send(views.Click{X: 70, Y: 1}).Send(views.Click{X: 70, Y: 1}).Send(views.Click{X: 14, Y: 15})
		}, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := drive(controls, Options{})
			d := viewtest.Drive(t, f, 80, 20)
			c.act(d)
			if got, err := f.Value(); string(got) != c.want {
				t.Errorf("the form holds %s (%v), want %s\n%s", got, err, c.want, d.Screen())
			}
		})
	}
}

func TestAClickOnAFoldMarkFolds(t *testing.T) {
	d := viewtest.Drive(t, drive(references, Options{}), 80, 20).Shows("name")
	d.Click("▾who").Hides("name").Click("from").Click("▸who").Shows("name")
}
