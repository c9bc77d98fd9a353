package transport

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func writeInPieces(to io.Writer, data []byte, size int) {
	for piece := range slices.Chunk(data, size) {
		_, _ = to.Write(piece)
	}
}

func TestLinesLoseNothingHoweverTheyAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ab\r\né]*\n`).Draw(t, "text")
		var got []byte
		lines := NewLines(func(line Payload) { got = append(append(got, line.Data...), '\n') })
		writeInPieces(lines, []byte(text), rapid.IntRange(1, 9).Draw(t, "size"))
		_ = lines.Close()
		if string(got) != text {
			t.Fatalf("got %q", got)
		}
	})
}

func TestOversizeLineIsReportedWithItsIDAndSkipped(t *testing.T) {
	filler := strings.Repeat("a", 5*edgeSize)
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"result":{"text":"` + filler + `","id":1}}`:          `7`,
		`{"result":{"id":1,"text":"` + filler + `"},"id":"x","jsonrpc":"2.0"}` + "\r": `"x"`,
		`{"result":{"text":"` + filler + `","id":1}}`:                                 ``,
		`{"id":7,"method":"sampling/createMessage","params":"` + filler + `"}`:        ``,
		filler: ``,
	} {
		var got []Payload
		lines := NewLines(func(line Payload) { got = append(got, line) })
		lines.line.limit = 2 * edgeSize
		writeInPieces(lines, []byte(line+"\nnext\n"), 1000)
		if len(got) != 2 || got[0].Oversize.Size != int64(len(line)) || string(got[0].Oversize.Replies) != want || string(got[1].Data) != "next" {
			t.Errorf("%.40s: got %+v, want id %s", line, got[0].Oversize, want)
		}
	}
}

func TestHugePayloadsTakeTwiceTheirSize(t *testing.T) {
	const size = 20 << 20
	input := []byte("data: " + strings.Repeat("a", size) + "\n\n")
	longest := 0
	for name, parser := range map[string]io.Writer{
		"line":  NewLines(func(line Payload) { longest = max(longest, len(line.Data)) }),
		"event": NewSSEParser(func(event SSEEvent) { longest = len(event.Data) }),
	} {
		var before, after runtime.MemStats
		longest = 0
		runtime.ReadMemStats(&before)
		writeInPieces(parser, input, 4096)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; longest < size || used > size*22/10 {
			t.Errorf("a %s of %d bytes took %d", name, longest, used)
		}
	}
}

func parseEvents(stream string, size int) []string {
	var events []string
	writeInPieces(NewSSEParser(func(event SSEEvent) {
		text := fmt.Sprintf("%s|%s|%s", event.Name, event.ID, event.Data)
		if event.Retry != nil {
			text += fmt.Sprint("|", *event.Retry)
		}
		events = append(events, text)
	}), []byte(stream), size)
	return events
}

func TestEventStreamSyntax(t *testing.T) {
	for stream, want := range map[string][]string{
		": hi\r\n\r\nid: e1\r\ndata:\r\n\r\nevent: ping\ndata: 1\n\ndata:{\ndata: }\n\n": {"|e1|", "ping||1", "||{\n}"},
		"\uFEFFdata: a\r\rdata:  b:c\r\r":                                                {"||a", "|| b:c"},
		"event: message\ndata\ndata\nother: x\n\n":                                       {"||\n"},
		"retry: 500\n\nretry: -1\nid: a\x00\n\n":                                         {"|||500"},
		"data-and-a-very-long-name: x\n\ndata: cut":                                      nil,
	} {
		for _, size := range []int{1, 2, 1000} {
			wantLines(t, parseEvents(stream, size), want...)
		}
	}
}

func FuzzEventsDoNotDependOnHowTheStreamIsCut(f *testing.F) {
	f.Add("\uFEFFid: 1\r\ndata: a\r\ndata\r\n\r\nretry:5\revent:x\r\r: c\n", uint8(2))
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		if whole, cut := parseEvents(stream, len(stream)+1), parseEvents(stream, int(size)+1); !reflect.DeepEqual(whole, cut) {
			t.Fatalf("%q at once, %q in pieces", whole, cut)
		}
	})
}

func BenchmarkSSEEvent(b *testing.B) {
	for _, megabytes := range []int{2, 20} {
		input := []byte("data: " + strings.Repeat("a", megabytes<<20) + "\n\n")
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				writeInPieces(NewSSEParser(func(SSEEvent) {}), input, 4096)
			}
		})
	}
}

func TestBatchFileArgumentsStayText(t *testing.T) {
	got, err := batchCommandLine(`C:\a b\npx.cmd`, []string{`x" & calc`, `%PATH%`, `dir\`, ``})
	if want := `cmd.exe /d /e:on /v:off /s /c ""C:\a b\npx.cmd" "x"" & calc" "%%cd:~,%PATH%%cd:~,%" "dir\\" """`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := batchCommandLine("a.cmd", []string{"one\ntwo"}); err == nil {
		t.Error("a line break was passed on")
	}
}

func TestCurlCommandSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	body := "@{\"a\":\"it's $(echo no) `echo no` \x1b[2J \xe9 !\\\n\"}"
	command := Curl(protocol.Start{CA: "/my ca.pem", Cert: "/me.pem"}, protocol.HTTPRequest{
		Method: "POST",
		URL:    "http://localhost/[secret:url-path:url]?a=[1]&token=[masked]",
		Header: map[string][]string{"Authorization": {"Bearer [masked]"}, "Mcp-Name": {"a'; echo no"}, "Mcp-Param-Empty": {""}},
	}, []byte(body))
	if strings.ContainsAny(command, "\x1b\n") {
		t.Errorf("control characters in %q", command)
	}
	output, err := exec.Command("bash", "-c", `MCP_AUTHORIZATION='t 1' MCP_TOKEN=t2 MCP_URL_PATH=mcp; curl() { printf '%s\0' "$@"; }; `+command).Output()
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, strings.Split(string(bytes.TrimSuffix(output, []byte{0})), "\x00")[3:],
		"--cacert", "/my ca.pem", "--cert", "/me.pem", "-X", "POST", "--url", "http://localhost/mcp?a=[1]&token=t2", "-H", "Authorization: Bearer t 1",
		"-H", "Mcp-Name: a'; echo no", "-H", "Mcp-Param-Empty;", "--data-raw", body)
}
