package recordings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
)

func finish(t *testing.T, l *Log) string {
	t.Helper()
	must(t, l.Close())
	return l.Status().Path
}

// padding makes a recording from aged about so many kB in all.
func padding(kB int) protocol.Frame { return wire(strings.Repeat("a", (kB-10)*1000)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestPruningLosesTheFewestRecordings(t *testing.T) {
	for name, test := range map[string]struct {
		// Sizes are in kB, oldest first. Each recording has some hundred bytes more.
		sizes []int
		limit int64
		gone  []int
		says  string
	}{
		"within the limit":            {[]int{10, 10}, 25, nil, ""},
		"the oldest of equals":        {[]int{10, 10, 10}, 25, []int{0}, "deleted 1 earlier recording (10."},
		"one huge one":                {[]int{10, 10, 500, 10}, 100, []int{2}, "deleted 1 earlier recording (500."},
		"the oldest that is enough":   {[]int{10, 30, 40, 30, 10}, 100, []int{1}, "deleted 1"},
		"two, where one is too few":   {[]int{10, 60, 10, 90, 70, 10}, 110, []int{1, 3}, "deleted 2 earlier recordings (150."},
		"a large one before a small":  {[]int{10, 10, 300, 10}, 329, []int{2}, "deleted 1"},
		"the newest waits its turn":   {[]int{10, 10, 500}, 100, nil, "the previous recording (500."},
		"others go beside the newest": {[]int{10, 200, 10, 500}, 100, []int{1}, "); the previous recording (500."},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			next := aged(t, dir)
			var paths []string
			for _, size := range test.sizes {
				paths = append(paths, finish(t, next(Options{}, padding(size))))
			}
			l := create(t, Options{Dir: dir, Name: "new", Limit: test.limit * 1000})
			finish(t, l)
			for i, path := range paths {
				if exists(path) == slices.Contains(test.gone, i) {
					t.Errorf("recording %d: exists is %v", i, exists(path))
				}
			}
			if said := l.Status().Pruned; !strings.Contains(said, test.says) || (said == "") != (test.says == "") {
				t.Errorf("it says %q, want %q", said, test.says)
			}
		})
	}
}

func TestRecordingsThatMustStayCostNoOtherItsPlace(t *testing.T) {
	dir := t.TempDir()
	next := aged(t, dir)
	renamed := filepath.Join(dir, "mine.jsonl")
	stays := map[string]bool{finish(t, next(Options{Name: "oldest"})): true}
	must(t, os.Rename(finish(t, next(Options{Name: "renamed"}, padding(100))), renamed))
	stays[renamed] = true
	stays[finish(t, next(Options{Path: filepath.Join(dir, "named.jsonl")}, padding(100)))] = true
	stays[finish(t, next(Options{Name: "noted"}, note("keep"), padding(100)))] = true
	stays[finish(t, next(Options{Name: "lookalike"}, wire(`{"type":"note"}`), padding(100)))] = false
	stays[finish(t, next(Options{Name: "recent"}))] = true
	stays[next(Options{Name: "live"}, padding(100)).Status().Path] = true
	for range 2 {
		finish(t, create(t, Options{Dir: dir, Limit: 25_000}))
		for path, want := range stays {
			if exists(path) != want {
				t.Fatalf("%s: stays is %v, want %v", filepath.Base(path), !want, want)
			}
		}
	}
}

func TestARecordingThatRollsOverDeletesOnlyItsOwnFilesAndSaysSo(t *testing.T) {
	const limit, part = 200_000, 20_000
	dir := t.TempDir()
	next := aged(t, dir)
	others := []string{finish(t, next(Options{Name: "small"})), finish(t, next(Options{Name: "large"}, padding(100)))}
	// A manyFiles folder is seldom pruned, which must not let a flood fill the disk.
	must(t, os.WriteFile(filepath.Join(dir, pruneStamp), nil, 0o600))
	l := create(t, Options{Dir: dir, Name: "flood", Limit: limit, RollAt: part, WriteOnly: true})
	for n := range 50 {
		add(l, wire(fmt.Sprint(n, strings.Repeat("a", part))))
		l.Flush()
		l.AwaitPruning()
	}
	last := finish(t, l)
	for _, path := range others {
		if !exists(path) {
			t.Errorf("%s is gone", filepath.Base(path))
		}
	}
	if size := totalSize(listFiles(dir)); size > limit+part {
		t.Errorf("the folder holds %d bytes", size)
	}
	if text := contents(t, last); !strings.Contains(text, "deleted 1 earlier recording") {
		t.Errorf("the last file does not tell of it:\n%.1000s", text)
	}
}
