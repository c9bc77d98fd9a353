package recordings

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestRelabelRenamesAnAutomaticRecordingUnderItsFollower(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	dir := t.TempDir()
	live := Create(Options{Dir: dir, Name: "node", Provisional: true})
	defer live.Close()
	want := add(live, wire("1"))
	live.Flush()
	follower, next := followed(t, live.Status().Path)
	reads(t, next(), "client 1")

	live.Relabel("../shop/orders")
	live.Relabel("later")
	for _, data := range []string{"2", "3"} {
		want = append(want, add(live, wire(data))...)
		live.Flush()
		reads(t, next(), "client "+data)
	}
	must(t, follower.Annotate(note("here")))
	reads(t, next(), "client note: here")
	holds(t, live, want)

	listed := List(dir)
	if len(listed) != 1 || !strings.HasSuffix(listed[0].Path, "-shop-orders.jsonl") || listed[0].Path != live.Status().Path ||
		listed[0].Label != "../shop/orders" || !listed[0].automatic || !listed[0].Live {
		t.Errorf("the folder holds %+v", listed)
	}
}

func TestRelabelKeepsANamedFileAndFitsAnyLabel(t *testing.T) {
	for _, label := range []string{"", "shop", strings.Repeat("é\x01", 5000)} {
		path := filepath.Join(t.TempDir(), "mine.jsonl")
		live := Create(Options{Path: path, Name: "node", Provisional: true})
		add(live, wire("1"))
		live.Flush()
		live.Relabel(label)
		must(t, live.Close())
		opened, frames := reopen(t, path)
		reads(t, frames, "client 1")
		if got := opened.Status().Label; !strings.HasPrefix(label, got) || len(got) < min(len(label), 50) {
			t.Errorf("the label is %q", got)
		}
	}
}
