package recordings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
)

// aged makes recordings of about 10 kB, each newer than the last.
func aged(t *testing.T, dir string) func(Options, ...protocol.Frame) *Log {
	modified := epoch.AddDate(-20, 0, 0)
	return func(options Options, frames ...protocol.Frame) *Log {
		options.Dir, modified = dir, modified.Add(time.Hour)
		l := create(t, options)
		add(l, append(frames, wire(strings.Repeat("a", 10_000)))...)
		l.Flush()
		must(t, os.Chtimes(l.Status().Path, modified, modified))
		return l
	}
}

func TestListIsNewestFirstAndMarksLiveRecordings(t *testing.T) {
	dir := t.TempDir()
	if _, err := Newest(dir); err == nil {
		t.Error("an empty folder has a newest recording")
	}
	next := aged(t, dir)
	must(t, next(Options{Name: "zebra"}).Close())
	live := next(Options{Name: "../npx shop/server"}).Status().Path
	must(t, os.WriteFile(filepath.Join(dir, "other.jsonl"), []byte("{}\n"), 0o600))
	got := List(dir)
	if len(got) != 2 || got[0].Path != live || !got[0].Live || got[1].Live || got[1].Label != "zebra" || got[1].Size < 10_000 {
		t.Fatalf("got %+v", got)
	}
	if newest, _ := Newest(dir); newest != live || !strings.HasSuffix(live, "-npx-shop-server.jsonl") {
		t.Errorf("the newest is %s; the live one %s", newest, live)
	}
}
