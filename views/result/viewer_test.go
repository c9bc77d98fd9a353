package result_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/result"
	"mcploupe/views/viewtest"
)

func show(t viewtest.T, outcome result.Outcome) (*result.Viewer, *viewtest.Driver) {
	v := result.New(viewtest.Theme(themes.Options{}), result.Options{OpenResource: func(uri string) tea.Cmd { return views.Say("read " + uri) }})
	v.SetFocused(true)
	return v, viewtest.Drive(t, v, 100, 30).Run(v.Load(outcome))
}

func call(blocks ...string) result.Outcome {
	return result.Outcome{Method: "tools/call", Result: protocol.JSON(`{"content":[` + strings.Join(blocks, ",") + `]}`)}
}

func text(content string) string {
	return `{"type":"text","text":` + string(protocol.String(content)) + `}`
}

func imageBlock(mimeType string, data []byte) string {
	return `{"type":"image","mimeType":"` + mimeType + `","data":"` + base64.StdEncoding.EncodeToString(data) + `"}`
}

func picture(t *testing.T, encode func(io.Writer, image.Image) error) []byte {
	img := image.NewRGBA(image.Rect(0, 0, 8, 4))
	for i := range 32 {
		img.Set(i%8, i/8, color.Gray{Y: uint8(i % 8 / 4 * 255)})
	}
	var out bytes.Buffer
	if err := encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRendering(t *testing.T) {
	of := func(method, value string) result.Outcome {
		return result.Outcome{Method: method, Result: protocol.JSON(value)}
	}
	for name, c := range map[string]struct {
		outcome result.Outcome
		want    []string
	}{
		"plain text keeps its lines": {call(text("# note\n- a_b_c\n  *x*")), []string{"▸# note\n - a_b_c\n   *x*"}},
		"Markdown":                   {call(text("## Order\n\n- **placed**")), []string{"· placed"}},
		"JSON in text":               {call(text(`{"n":9223372036854775807}`)), []string{`   "n": 9223372036854775807`}},
		"invalid UTF-8":              {call("{\"type\":\"text\",\"text\":\"caf\xe9\\n\"}"), []string{`caf\xe9`, "first at byte 38"}},
		"no content":                 {call(), []string{"returned no content"}},
		"isError":                    {of("tools/call", `{"isError":true,"content":[`+text("no stock")+`]}`), []string{"✗ The tool reported an error", "no stock"}},
		"JSON-RPC error": {
			result.Outcome{Error: protocol.JSON(`{"code":-32602,"message":"bad sku","data":{"at":1}}`)},
			[]string{"✗ Error -32602: invalid parameters", "bad sku", `"at": 1`},
		},
		"malformed error": {result.Outcome{Error: protocol.JSON(`"boom"`)}, []string{"✗ Error", "boom"}},
		"bad blocks beside good": {
			call(`{"type":"video","x":1}`, `{"type":"text"}`, `7`, text("still here")),
			[]string{`Unknown block type "video"`, `"x": 1`, `lacks the string "text"`, `has no "type"`, "still here"},
		},
		"audio and annotations": {
			call(`{"type":"audio","mimeType":"audio/wav","data":"AAAAAA==","annotations":{"audience":["user"],"priority":0.5}}`),
			[]string{"audio · audio/wav · 4 B · for user · priority 0.5"},
		},
		"embedded resource": {call(`{"type":"resource","resource":{"uri":"a://b","mimeType":"text/markdown","text":"*hi*"}}`), []string{"embedded resource · a://b", "\n hi"}},
		"declared plain":    {of("resources/read", `{"contents":[{"uri":"a://b","mimeType":"text/plain","text":"## a **b**"}]}`), []string{"## a **b**"}},
		"prompt": {
			of("prompts/get", `{"description":"Greets","messages":[{"role":"user","content":`+text("hi")+`},{"role":"assistant","content":`+text("ho")+`},3]}`),
			[]string{"Greets", "● user\n hi", "● assistant\n ho", "needs a role"},
		},
		"any other result": {of("tools/call", `{"task":{"taskId":"t1"}}`), []string{`"taskId": "t1"`}},
	} {
		t.Run(name, func(t *testing.T) {
			_, d := show(t, c.outcome)
			d.Shows(c.want...)
		})
	}
}

func TestConformanceIsClaimedOnlyAsFarAsItWasChecked(t *testing.T) {
	const masked = "[secret:key]"
	const tuple = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"xy":{"type":"array","items":[{"type":"number"},{"type":"number"}]}}}`
	for name, c := range map[string]struct{ schema, result, want string }{
		"conforms in its own dialect":     {tuple, `{"content":[],"structuredContent":{"xy":[1,2]}}`, "✓ structuredContent conforms"},
		"a problem has its path":          {tuple, `{"content":[],"structuredContent":{"xy":[1,"2"]}}`, "✗ xy.1 must be"},
		"an unknown dialect":              {`{"$schema":"urn:other"}`, `{"structuredContent":{}}`, "was not checked"},
		"a pattern on a masked value":     {`{"properties":{"k":{"pattern":"^.{9}"}}}`, `{"structuredContent":{"k":"` + masked + `"}}`, "not checked against the outputSchema: that depends on a masked value"},
		"a masked value that seems wrong": {`{"properties":{"k":{"maxLength":3}}}`, `{"structuredContent":{"k":"` + masked + `"}}`, "was not checked"},
		"a masked value beside a problem": {`{"required":["id"]}`, `{"structuredContent":{"k":"` + masked + `"}}`, "breaks the outputSchema: 1 problem"},
		"a masked schema":                 {`{"const":"` + masked + `"}`, `{"structuredContent":"` + masked + `"}`, "a part of the schema is masked"},
		"missing":                         {tuple, `{"content":[]}`, "sent no structuredContent"},
		"repeated as text":                {tuple, `{"content":[` + text(`{"a": 1}`) + `],"structuredContent":{"a":1}}`, "also sent as text"},
	} {
		t.Run(name, func(t *testing.T) {
			_, d := show(t, result.Outcome{Method: "tools/call", Result: protocol.JSON(c.result), OutputSchema: protocol.JSON(c.schema)})
			d.Shows(c.want)
		})
	}
}

func showsPicture(t *testing.T, d *viewtest.Driver) *viewtest.Driver {
	t.Helper()
	screen := d.Screen()
	if len(d.Pictures) != 1 || d.Pictures[0].Image.Bounds().Size() != image.Pt(8, 4) {
		t.Errorf("pictures %v on\n%s", d.Pictures, screen)
	}
	return d
}

func TestAPictureScrollsAndIsClippedToTheView(t *testing.T) {
	_, d := show(t, call(imageBlock("image/png", picture(t, png.Encode)), text(strings.Repeat("line\n", 40))))
	d.Height = 6
	for _, want := range []struct {
		y    int
		clip image.Rectangle
	}{{1, image.Rect(1, 1, 33, 6)}, {-2, image.Rect(1, 0, 33, 6)}, {-5, image.Rect(1, 0, 33, 3)}} {
		if got := showsPicture(t, d).Pictures[0]; got.Y != want.y || got.Height != 8 || *got.Clip != want.clip {
			t.Errorf("at row %d, clipped to %v; want %v", got.Y, got.Clip, want)
		}
		d.Send(views.Wheel{Rows: 3})
	}
	if d.Screen(); len(d.Pictures) > 0 {
		t.Errorf("out of view, yet drawn: %v", d.Pictures)
	}
}

func TestImages(t *testing.T) {
	pngData := picture(t, png.Encode)
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	for name, c := range map[string]struct{ block, want string }{
		"png":             {imageBlock("image/png", pngData), ""},
		"jpeg":            {imageBlock("image/jpeg", picture(t, func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) })), ""},
		"gif":             {imageBlock("image/gif", picture(t, func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) })), ""},
		"webp":            {imageBlock("image/webp", webp), "image/webp · 1x1"},
		"a damaged extra": {imageBlock("image/png", []byte(string(pngData[:33])+"\x00\x00\x00\x01iCCPx1234"+string(pngData[33:]))), ""},
		"the wrong type":  {imageBlock("image/jpeg", pngData), "The data is image/png, not image/jpeg"},
		"cut short":       {imageBlock("image/png", pngData[:50]), "No preview"},
		"not an image":    {imageBlock("image/svg+xml", []byte("<svg/>")), "No preview"},
		"too many pixels": {imageBlock("image/gif", []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")), "million pixels"},
	} {
		t.Run(name, func(t *testing.T) {
			_, d := show(t, call(c.block))
			d.Shows(c.want).Hides("Decoding")
			if c.want == "" {
				showsPicture(t, d)
			}
		})
	}
	t.Run("shades without colour", func(t *testing.T) {
		v := result.New(viewtest.Theme(themes.Options{NoColour: true}), result.Options{})
		viewtest.Drive(t, v, 60, 12).Run(v.Load(call(imageBlock("image/png", pngData)))).Shows("....", "@@@@")
	})
}

func TestLinkOpens(t *testing.T) {
	_, d := show(t, call(`{"type":"resource_link","uri":"orders://7","name":"Order 7"}`))
	if d.Shows("link · Order 7", "orders://7").Press("enter"); d.Toast.Text != "read orders://7" {
		t.Errorf("got %v", d.Toast)
	}
}

func blob(uri, data string) result.Outcome {
	return result.Outcome{Method: "resources/read", Result: protocol.JSON(`{"contents":[{"uri":` + string(protocol.String(uri)) + `,"blob":"` + data + `"}]}`)}
}

func TestSaveNeverOverwritesOrFollowsAServersPath(t *testing.T) {
	t.Chdir(t.TempDir())
	for uri, name := range map[string]string{"file:///../../.profile": "profile.bin", `x:..\..\-a b.txt?q=/z`: "a_b.txt", "a://..": "resource.bin"} {
		_, d := show(t, blob(uri, "aGk="))
		d.Press("enter").Shows("▸ " + name).Press("enter")
		_, d = show(t, blob(uri, "bm8"))
		d.Press("o", "enter").Shows("exists").Type("2").Press("esc", "o", "enter")
		for file, want := range map[string]string{name: "hi", name + "2": "no"} {
			if got, err := os.ReadFile(file); string(got) != want {
				t.Errorf("%s holds %q, %v", file, got, err)
			}
		}
	}
}

func TestUnusualBase64IsPreviewedAndSaved(t *testing.T) {
	data := picture(t, png.Encode)
	standard := base64.StdEncoding.EncodeToString(data)
	for _, encoded := range []string{base64.RawURLEncoding.EncodeToString(data), standard[:8] + ` \r\n` + standard[8:], "data:image/png;base64," + standard} {
		t.Chdir(t.TempDir())
		_, d := show(t, call(`{"type":"image","mimeType":"image/png","data":"`+encoded+`"}`))
		showsPicture(t, d).Press("enter", "enter")
		if saved, err := os.ReadFile("image.png"); !bytes.Equal(saved, data) {
			t.Errorf("%.30s was saved as %x, %v", encoded, saved, err)
		}
	}
}

func TestBrokenBase64LeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	_, d := show(t, blob("a://b", "aGkh!!!!"))
	if d.Shows(`not base64: it has "!" at offset 4`).Press("o"); !d.Toast.Warning {
		t.Errorf("got %v", d.Toast)
	}
	d.Press("enter")
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

func TestModes(t *testing.T) {
	outcome := call(text("a\nb\nnew"))
	v, d := show(t, outcome)
	d.Press("v").Shows(`"type": "text"`).Press("v").Shows("▸a\n")
	outcome.Previous = call(text("a\nb\nold"), text("gone")).Result
	d.Run(v.Load(outcome)).Press("v", "v").Shows("2 changes", ".content[0].text", "-    3 old", "+    3 new", `- {"type": "text", "text": "gone"}`)
	outcome.Previous = outcome.Result
	d.Run(v.Load(outcome)).Shows("The same as the run before")
}

func TestLinksAndFoldsAreClickable(t *testing.T) {
	_, d := show(t, call(`{"type":"resource_link","uri":"orders://7"}`))
	if d.Send(views.Click{X: 40, Y: 1}).Send(views.Click{X: 3, Y: 9}); d.Toast.Text != "" {
		t.Errorf("a click beside the link gave %v", d.Toast)
	}
	if d.Send(views.Click{X: 3, Y: 1}); d.Toast.Text != "read orders://7" {
		t.Errorf("got %v", d.Toast)
	}
	_, d = show(t, call(text(`{"a":[1,2]}`)))
	d.Send(views.Click{X: 4, Y: 1}).Hides("2 items").Send(views.Click{X: 8, Y: 1}).Shows("▸ 2 items").Send(views.Click{X: 8, Y: 1}).Hides("2 items")
}

func TestSearchAndCopyAcrossBlocks(t *testing.T) {
	long := strings.Repeat("## Part\n\nSome **words** here.\n\n", 2000) + "The **needle** is last."
	_, d := show(t, call(text("first needle"), text(long), text(`{"k":"needle"}`)))
	d.Type("/needle").Press("enter", "y").Shows("▸first needle")
	if d.Clipboard != "first needle" {
		t.Errorf("copied %q", d.Clipboard)
	}
	if d.Press("n", "y").Shows("▸The needle is last."); d.Clipboard != long {
		t.Errorf("copied %d bytes of %d", len(d.Clipboard), len(long))
	}
	d.Press("n").Shows(`▸  "k": "needle"`)
}

func TestALargeLoadThatWasReplacedIsDropped(t *testing.T) {
	v, d := show(t, result.Outcome{})
	slow := v.Load(call(text(strings.Repeat("a", 1<<20))))
	d.Shows("Reading 1.0 MB").Run(v.Load(call(text("newer")))).Run(slow).Shows("newer")
}

func TestContentForEmbedding(t *testing.T) {
	content, _ := result.NewContent(protocol.JSON(`[{"type":"tool_use","id":"u1","name":"add","input":{}},{"type":"tool_result","toolUseId":"u1","content":[` + text("3\n4\n5") + `]}]`))
	want := "tool use · add · u1\n{}\n\ntool result · u1\n3\n… more"
	if got := viewtest.Plain(t, content.Lines(viewtest.Theme(themes.Options{}), 40, 6)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnyResultAtAnySize(t *testing.T) {
	objects := rapid.Custom(func(t *rapid.T) protocol.JSON {
		value := rapid.OneOf(rapid.Map(viewtest.Texts("## a\n", "```", "aGk="), protocol.String), viewtest.Values(1)).Draw(t, "value")
		kind := rapid.SampledFrom([]string{"text", "image", "audio", "resource", "resource_link", "tool_use", "tool_result", viewtest.Conceal}).Draw(t, "type")
		members := []protocol.Member{protocol.M("type", protocol.String(kind))}
		for _, name := range []string{"text", "data", "blob", "uri", "mimeType", "name", "description", "role", "content", "input", "annotations", "resource", "code", "message"} {
			members = append(members, protocol.M(name, protocol.When(!rapid.Bool().Draw(t, "no "+name), value)))
		}
		return protocol.Object(members...)
	})
	rapid.Check(t, func(t *rapid.T) {
		first, second := objects.Draw(t, "first"), objects.Draw(t, "second")
		method := rapid.SampledFrom([][2]string{{"tools/call", "content"}, {"resources/read", "contents"}, {"prompts/get", "messages"}, {}}).Draw(t, "method")
		v := result.New(viewtest.Themes().Draw(t, "theme"), result.Options{})
		d := viewtest.Drive(t, v, 50, 12).Run(v.Load(result.Outcome{
			Method: method[0], Result: protocol.Object(protocol.M(method[1], protocol.Array(first, second))),
			Error: protocol.When(method[0] == "", first), Previous: protocol.Object(protocol.M(method[1], protocol.Array(second))),
		}))
		for range 3 {
			d.Wander(t, "j", "k", "G", "pgdown", "l", "h", "y", "/", "a", "n", "down", "esc")
			d.Press("esc", "v")
			v.Extent()
		}
	})
}

func BenchmarkFirstScreen(b *testing.B) {
	const size = 20 << 20
	for name, outcome := range map[string]result.Outcome{
		"2 MB of lines":   call(text(strings.Repeat("a line of a \"log\" with some words\n", size/340))),
		"2 MB of JSON":    call(text("[" + strings.Repeat(`{"id":12345,"name":"a thing"},`, size/300) + "0]")),
		"20 MB on a line": call(text(strings.Repeat("a", size))),
		"20 MB of lines":  call(text(strings.Repeat("a line of a \"log\" with some words\n", size/34))),
		"20 MB Markdown":  call(text(strings.Repeat("## Part\n\nSome **words** here.\n\n", size/31))),
		"200,000 blocks":  call(strings.Repeat(text("an item of a long list")+",", 199_999) + text("last")),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				v, _ := show(b, outcome)
				v.View(120, 40)
				v.Extent()
			}
		})
	}
}
