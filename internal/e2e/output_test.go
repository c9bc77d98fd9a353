package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// replying returns a server whose tool t answers with these steps.
func replying(t *testing.T, steps ...script.Step) []string {
	return target(script.New(protocol.Rev20251125).Tools(`{"name":"t","inputSchema":{"type":"object"}}`).On("tools/call t", steps...).Command(t))
}

func withContent(blocks ...string) script.Step {
	return script.Result(`{"content":[` + strings.Join(blocks, ",") + `]}`)
}

func imageOf(data string) string {
	return `{"type":"image","mimeType":"image/png","data":"` + data + `"}`
}

// holdsOnly checks the names and the content of the files in the working directory.
func (u *user) holdsOnly(want map[string]string) {
	u.t.Helper()
	if entries, _ := os.ReadDir(u.Dir); len(entries) != len(want) {
		u.t.Errorf("the folder holds %v", entries)
	}
	for name, content := range want {
		if got, err := os.ReadFile(filepath.Join(u.Dir, name)); string(got) != content {
			u.t.Errorf("%s holds %.100q (%v), want %q", name, got, err, content)
		}
	}
}

func TestUnusualBase64IsSavedAsItsBytesWithAFinding(t *testing.T) {
	const want = "\xfb\xff\xfe\x01"
	for name, block := range map[string]string{
		"URL-safe": imageOf("-__-AQ=="), "unpadded": imageOf("+//+AQ"), "wrapped": imageOf(`+//+\r\nAQ==\r\n`),
		"data URI": imageOf("data:image/png;base64,+//+AQ=="),
		"audio":    `{"type":"audio","mimeType":"audio/wav","data":"-__-AQ"}`,
		"blob":     `{"type":"resource","resource":{"uri":"a:b","text":"","blob":"-__-AQ"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			u, server := newUser(t), replying(t, withContent(block))
			u.Run(on(server, "call", "t", "-o", "out")...).Exits(0).Says("finding content-invalid", "saved 4 B")
			u.holdsOnly(map[string]string{"out": want})
			u.Run(on(server, "call", "t")...).Exits(0).Prints(want)
		})
	}
}

func TestWhatCannotBeSavedWholeLeavesTheOldFile(t *testing.T) {
	for name, reply := range map[string]script.Step{
		"undecodable":      withContent(imageOf("no image today")),
		"one of two":       withContent(imageOf("AAAA"), imageOf("AAAA...")),
		"beside text":      withContent(`{"type":"text","text":"here it is"}`, `{"type":"image","mimeType":"image/png"}`),
		"only a link":      withContent(`{"type":"resource_link","uri":"a:b","name":"b"}`),
		"a tool's failure": script.Result(`{"isError":true,"content":[` + imageOf("AAAA") + `]}`),
		"an error":         script.Error(-32603, "broken"),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.WriteFile("out.png", "old")
			u.Run(on(replying(t, reply), "call", "t", "-o", "out.png")...).Exits(1)
			u.holdsOnly(map[string]string{"out.png": "old"})
		})
	}
	if piped := newUser(t).Run(on(replying(t, withContent(imageOf("?"))), "call", "t")...).Exits(1); piped.Stdout != "" {
		t.Errorf("a description went in place of the image:\n%s", piped)
	}
}

func TestAWriteThatFailsLeavesTheOldFileAndNoSibling(t *testing.T) {
	u := newUser(t)
	u.WriteFile("out.png", "old")
	server := replying(t, withContent(imageOf(strings.Repeat("A", 40_000)), imageOf("AAAA")))
	limited := exec.Command("sh", on(server, "-c", `ulimit -f 16; exec "$@"`, "sh", u.Binary, "call", "t", "--no-record", "-o", "out.png")...)
	limited.Env, limited.Dir = u.Env, u.Dir
	if output, err := limited.CombinedOutput(); err == nil || !strings.Contains(string(output), "cannot write out.png") || strings.Contains(string(output), "saved") {
		t.Errorf("got %v:\n%s", err, output)
	}
	u.holdsOnly(map[string]string{"out.png": "old"})
}

func TestSeveralBinaryPartsGetAFileEachButCannotShareAStream(t *testing.T) {
	u, server := newUser(t), replying(t, withContent(imageOf("b25l"), imageOf("dHdv")))
	u.WriteFile("out-2.png", "other")
	u.Run(on(server, "call", "t", "-o", "out.png")...).Exits(0)
	u.holdsOnly(map[string]string{"out.png": "one", "out-2.png": "other", "out-3.png": "two"})
	u.Run(on(server, "call", "t", "-o", "/dev/stdout")...).Exits(2).Says("only one")
	u.Run(on(replying(t, withContent(imageOf("b25l"))), "call", "t", "-o", "/dev/stdout")...).Exits(0).Prints("one")
}

func TestADeeplyNestedResultIsPrintedWholeAtAboutItsOwnSize(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 2000) + strings.Repeat("1,", 5000) + "1" + strings.Repeat("]", 2000) + "}"
	printed := newUser(t).Run(on(replying(t, script.Result(`{"content":[],"structuredContent":`+deep+`}`)), "call", "t")...).Exits(0)
	if len(printed.Stdout) > 2*len(deep) || string(printed.JSON().Compact()) != deep {
		t.Errorf("%d bytes were printed as %d", len(deep), len(printed.Stdout))
	}
}
