package catalog

import (
	"testing"

	"pgregory.net/rapid"

	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

const transcript = `
> {"id":10,"method":"tools/list"}
< {"id":10,"result":{"tools":[{"name":"注文","description":"# Wide\n\n日本語 text","icon":"http://x/a.webp","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}},7,{"name":"bare"}]}}
> {"id":11,"method":"tools/call","params":{"name":"注文","arguments":{"n":1}}}
< {"id":11,"result":{"content":[{"type":"text","text":"one"}]}}
> {"id":12,"method":"tools/call","params":{"name":"注文","arguments":{"n":9223372036854775807}}}
< {"id":12,"result":{"content":[{"type":"text","text":"two"}]}}
> {"id":13,"method":"tools/call","params":{"name":"hidden"}}
> {"id":14,"method":"resources/templates/list"}
< {"id":14,"result":{"resourceTemplates":[{"name":"Page","uriTemplate":"wiki://{page}.md"}]}}
> {"id":15,"method":"resources/read","params":{"uri":"wiki://home.md"}}
< {"id":15,"result":{"contents":[{"uri":"wiki://home.md","text":"welcome"}]}}
`

func recorded(t *testing.T) *pane.Workspace {
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, sessiontest.Legacy+transcript)
	return &pane.Workspace{Context: t.Context(), Theme: viewtest.Theme(themes.Options{}), Session: live, State: live.State()}
}

func TestRunsComeFromTheSession(t *testing.T) {
	ws := recorded(t)
	tools := Tools(ws)
	viewtest.Drive(t, tools, 100, 20).Run(tools.Refresh()).Shows("two", "run 2", "9223372036854775807").
		Press("[").Shows("one", "run 1 of 2").Hides("9223372036854775807").
		Press("G").Shows("hidden", "not listed", "Waiting for the server")

	resources := Resources(ws)
	viewtest.Drive(t, resources, 100, 20).Run(resources.Refresh()).Shows("welcome", "1/1")
}

func TestEditingATemplateRecoversItsVariables(t *testing.T) {
	resources := Resources(recorded(t))
	viewtest.Drive(t, resources, 100, 20).Run(resources.Refresh()).
		Press("e", "ctrl+u").Type("other").Shows("wiki://other.md", `sent "wiki://home.md"`).
		Press("esc", "e").Type("page").Shows("wiki://homepage.md")
}

func TestLongNamesKeepABadgeAndBothEnds(t *testing.T) {
	ws := recorded(t)
	ws.Session = sessiontest.New(t, nil)
	ws.State = ws.Session.State()
	sessiontest.Play(t, ws.Session, sessiontest.Legacy+`
> {"id":20,"method":"resources/list"}
< {"id":20,"result":{"resources":[{"uri":"a://b","icons":[{"src":"data:image/png;base64,iVBORw0KGgo=","sizes":["16x16"]}]}]}}
> {"id":21,"method":"resources/templates/list"}
< {"id":21,"result":{"resourceTemplates":[{"uriTemplate":"billing://customers/invoices/{id}"}]}}`)
	resources := Resources(ws)
	viewtest.Drive(t, resources, 84, 20).Run(resources.Refresh()).Shows("billin", "/{id} template", "icon data: 34 B · png · 16x16").Hides("iVBOR")
}

func TestACrashShowsTheEndOfStderrInPlaceOfTheResult(t *testing.T) {
	ws := recorded(t)
	sessiontest.Play(t, ws.Session, `
! KeyError: 'order'
* {"type":"exit","code":1}`)
	tools := Tools(ws)
	viewtest.Drive(t, tools, 80, 20).Run(tools.Refresh()).Press("G").Shows("exited with code 1", "KeyError: 'order'")
}

func TestTypingGoesOnWhenTheServerDropsTheTool(t *testing.T) {
	ws := recorded(t)
	tools := Tools(ws)
	driver := viewtest.Drive(t, tools, 100, 20).Run(tools.Refresh()).Press("e", "ctrl+u").Type("41")
	sessiontest.Play(t, ws.Session, `
> {"id":20,"method":"tools/list"}
< {"id":20,"result":{"tools":[{"name":"spare","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}}}}]}}`)
	driver.Run(tools.Refresh()).Shows("no longer lists").Type("42").Shows("4142")

	driver.Press("esc", "g", "enter").Type("7")
	sessiontest.Play(t, ws.Session, `
> {"id":21,"method":"tools/list"}
< {"id":21,"result":{"tools":[{"name":"a"}]}}
> {"id":22,"method":"tools/list"}
< {"id":22,"result":{"tools":[{"name":"b"}]}}`)
	if driver.Run(tools.Refresh()).Shows("spare", "not listed"); !tools.Typing() {
		t.Error("the form lost the keyboard")
	}
}

func TestAnyInputAtAnySizeDrawsExactly(t *testing.T) {
	t.Chdir(t.TempDir()) // Some keys save a file.
	ws := recorded(t)
	rapid.Check(t, func(t *rapid.T) {
		ws.Theme = viewtest.Themes().Draw(t, "theme")
		p := rapid.SampledFrom([]func(*pane.Workspace) pane.Pane{Tools, Resources, Prompts}).Draw(t, "pane")(ws)
		viewtest.Drive(t, p, 80, 16).Run(p.Refresh()).
			Wander(t, "enter", "esc", "tab", "shift+tab", "down", "up", "/", "z", "i", "e", "r", "x", "y", "[", "]", "d", "s", "u", "v", "b")
	})
}

func TestURIsAreMatchedToTemplates(t *testing.T) {
	for _, c := range []struct {
		template, uri string
		want          bool
	}{
		{"a://{x}/b/{y}", "a://1/b/2", true},
		{"a://{x}/b/{y}", "a://1/c/2", false},
		{"a://{x}.md", "a://one.md.md", true},
		{"a://{x}.md", "a://one.txt", false},
		{"a://list{?q}", "a://list", true},
		{"a://fixed", "a://fixed/more", false},
		{"a://{open", "b://x", false},
	} {
		if got := expands(c.template, c.uri); got != c.want {
			t.Errorf("expands(%q, %q) = %v", c.template, c.uri, got)
		}
	}
}

func TestLongURIsKeepThePartThatTellsThemApart(t *testing.T) {
	ws := recorded(t)
	sessiontest.Play(t, ws.Session, `
> {"id":21,"method":"resources/templates/list"}
< {"id":21,"result":{"resourceTemplates":[{"uriTemplate":"shop://resource/dynamic/text/{resourceId}"},{"uriTemplate":"shop://resource/dynamic/blob/{resourceId}"}]}}`)
	resources := Resources(ws)
	viewtest.Drive(t, resources, 80, 20).Run(resources.Refresh()).Shows("…/text/", "…/blob/")
}

func TestAWideListSaysWhatEachToolDoesAndHowItLastWent(t *testing.T) {
	ws := recorded(t)
	sessiontest.Play(t, ws.Session, `
> {"id":20,"method":"tools/list"}
< {"id":20,"result":{"tools":[{"name":"a"},{"name":"purge","description":"Deletes every\norder.","annotations":{"destructiveHint":true,"idempotentHint":true}},{"name":"sync"}]}}
> {"id":21,"method":"tools/call","params":{"name":"sync"}}
< {"id":21,"result":{"isError":true,"content":[{"type":"text","text":"The warehouse did not answer in time"}]}}`)
	tools := Tools(ws)
	viewtest.Drive(t, tools, 200, 20).Run(tools.Refresh()).Shows("Deletes every order.", "destructive idempotent", "The warehouse did not answer in time", "✗ ")
	viewtest.Drive(t, tools, 70, 20).Shows("destr idem")
}
