//go:build unix

package recordings

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFullDiskLeavesWholeLinesAndTheSessionComplete(t *testing.T) {
	const room = 1 << 20
	l := create(t, Options{})
	want := add(l, numbered(1))
	l.Flush()

	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	want = append(want, add(l, wire(`"`+strings.Repeat("a", room)+`"`), numbered(3))...)
	l.Flush()
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))

	holds(t, l, want)
	if status := l.Status(); status.Err == nil || !status.InMemory {
		t.Errorf("status is %+v", status)
	}
	_, got := reopen(t, l.Status().Path)
	same(t, got, want[:1])
}

func TestOpensAPipe(t *testing.T) {
	text := contents(t, record(t, wire("1"), wire("2")))
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(pipe, 0o600))
	go extend(t, pipe, text)
	_, frames := reopen(t, pipe)
	reads(t, frames, "client 1", "client 2")
}
