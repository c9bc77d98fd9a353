package recordings

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

var epoch = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

// checker is what the helpers need of both testing.T and rapid.T.
type checker interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t checker, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wire(data string) protocol.Frame { return protocol.Frame{Conn: 1, Data: []byte(data)} }

func numbered(n int) protocol.Frame {
	return wire(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, n))
}

// add appends frames as a session does, and returns them as they were stamped.
func add(l *Log, frames ...protocol.Frame) []protocol.Frame {
	for i := range frames {
		frames[i].Seq = l.Len() + 1
		frames[i].Time = epoch.Add(time.Duration(frames[i].Seq) * time.Millisecond)
		l.Append(frames[i])
	}
	return frames
}

func create(t testing.TB, options Options) *Log {
	if options.Dir == "" && options.Path == "" {
		options.Dir = t.TempDir()
	}
	l := Create(options)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

// record writes a finished recording, and returns its path.
func record(t testing.TB, frames ...protocol.Frame) string {
	l := create(t, Options{})
	add(l, frames...)
	must(t, l.Close())
	return l.Status().Path
}

func contents(t checker, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func save(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "saved.jsonl")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func keep(frames *[]protocol.Frame) func(protocol.Frame) {
	return func(frame protocol.Frame) {
		frame.Data = bytes.Clone(frame.Data)
		*frames = append(*frames, frame)
	}
}

// reopen reads a file, and checks that the index gives back what Read gave.
func reopen(t testing.TB, path string) (*Log, []protocol.Frame) {
	t.Helper()
	l, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	var frames []protocol.Frame
	must(t, l.Read(t.Context(), false, keep(&frames)))
	holds(t, l, frames)
	for i, frame := range frames {
		if i > 0 && !frame.Time.After(frames[i-1].Time) || frame.Valid && !protocol.Valid(frame.Data) {
			t.Fatalf("frame %s is out of order, or wrongly called valid", describe(frame))
		}
	}
	if read, total := l.Progress(); read != total {
		t.Fatalf("progress ended at %d of %d", read, total)
	}
	return l, frames
}

func describe(f protocol.Frame) string {
	return fmt.Sprintf("#%d %s %s channel %d conn %d exchange %d continues %s %.200q",
		f.Seq, f.Time.UTC().Format(timeLayout), f.From, f.Channel, f.Conn, f.Exchange, f.Continues, f.Data)
}

func same(t checker, got, want []protocol.Frame) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if describe(got[i]) != describe(want[i]) || !bytes.Equal(got[i].Data, want[i].Data) {
			t.Fatalf("got  %s\nwant %s", describe(got[i]), describe(want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d frames, want %d", len(got), len(want))
	}
}

func holds(t testing.TB, l *Log, want []protocol.Frame) {
	t.Helper()
	var single, scanned []protocol.Frame
	for seq := range l.Len() {
		frame, err := l.Frame(seq + 1)
		must(t, err)
		single = append(single, frame)
	}
	same(t, single, want)
	must(t, l.Scan(t.Context(), 0, math.MaxUint32, func(frame protocol.Frame) bool { keep(&scanned)(frame); return true }))
	same(t, scanned, want)
}

var awkwardData = []string{
	``, ` `, "\r", `null`, `""`, `{"jsonrpc":"2.0","id":1,"result":{"n":9223372036854775807,"n":1.0E+2}}`,
	`{"jsonrpc":"2.0","id":1,"result":{}}` + "\r", " \t{\"a\": 1} ", "{\n  \"a\": 1\r\n}\n", "{\"a\":\r1}",
	"{\"text\":\"caf\xE9\"}", "\xEF\xBB\xBF{}", "\x1b[31mred\x00", `{"half":"\ud83d"}`, `{"whole":"\ud83d\ude00"}`,
	`1},"conn":{`, `{"mcploupe":1}`, "{}\u00a0", strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300),
	strings.Repeat("[", 20000), `[` + strings.Repeat(`{"a":"[\"["},`, 200) + `1]`,
}

func awkwardFrames() []protocol.Frame {
	var frames []protocol.Frame
	for _, data := range awkwardData {
		for channel := range payloadNames {
			frames = append(frames, protocol.Frame{From: protocol.Server, Channel: protocol.Channel(channel), Data: []byte(data)})
		}
	}
	return frames
}

func TestEveryByteSequenceSurvives(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(awkwardData), rapid.String(),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })), 1, 2)
	anyFrame := rapid.Custom(func(r *rapid.T) protocol.Frame {
		return protocol.Frame{
			From:      protocol.Side(rapid.IntRange(0, 1).Draw(r, "from")),
			Channel:   protocol.Channel(rapid.IntRange(0, 2).Draw(r, "channel")),
			Conn:      rapid.Uint32().Draw(r, "conn"),
			Exchange:  rapid.Uint32().Draw(r, "exchange"),
			Continues: rapid.SampledFrom([]protocol.ID{"", "", "7", `"a\"b"`}).Draw(r, "continues"),
			Data:      []byte(strings.Join(pieces.Draw(r, "data"), "")),
		}
	})
	rapid.Check(t, func(r *rapid.T) {
		l := create(t, Options{})
		want := add(l, rapid.SliceOfN(anyFrame, 0, 30).Draw(r, "frames")...)
		holds(t, l, want)
		must(r, l.Close())
		for line := range strings.Lines(contents(r, l.Status().Path)) {
			if !protocol.Valid([]byte(line)) || !utf8.ValidString(line) {
				r.Fatalf("not a line of JSON: %q", line)
			}
		}
		opened, got := reopen(t, l.Status().Path)
		same(r, got, want)
		must(r, opened.Close())
	})
}

func TestLinesAreAsDocumented(t *testing.T) {
	retry := protocol.Frame{Conn: 2, Exchange: 3, Continues: "7", Data: []byte("{\"id\": 8}\r")}
	stderr := protocol.Frame{From: protocol.Server, Channel: protocol.Stderr, Data: []byte("ready")}
	_, got, _ := strings.Cut(contents(t, record(t, retry, stderr, wire("\xE9"), wire("{\n}"))), "\n")
	want := `{"t":"2027-01-02T12:00:00.001000000Z","from":"client","conn":2,"exchange":3,"continues":7,"after":"\r","msg":{"id": 8}}
{"t":"2027-01-02T12:00:00.002000000Z","from":"server","stderr":"ready"}
{"t":"2027-01-02T12:00:00.003000000Z","from":"client","conn":1,"base64":"6Q=="}
{"t":"2027-01-02T12:00:00.004000000Z","from":"client","conn":1,"msg":{},"text":"{\n}"}
`
	if got != want {
		t.Fatalf("got\n%swant\n%s", got, want)
	}
}

func TestJqReadsEveryLine(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("jq is not installed")
	}
	frames := awkwardFrames()
	out, err := exec.CommandContext(t.Context(), "jq", "-c", "select(.t) | .from", record(t, frames...)).CombinedOutput()
	if err != nil || string(out) != strings.Repeat("\"server\"\n", len(frames)) {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestHugeLinesAndTheirNeighboursArrive(t *testing.T) {
	huge := strings.Repeat("a", 20<<20)
	l := create(t, Options{})
	want := add(l, numbered(1), wire(`{"result":"`+huge+`"}`), numbered(2),
		protocol.Frame{Channel: protocol.Stderr, Data: []byte(huge + "\t")}, numbered(3))
	holds(t, l, want)
	l.Flush()
	_, got := reopen(t, l.Status().Path)
	same(t, got, want)
}

func TestFramesCanBeReadWhileOthersAreAppended(t *testing.T) {
	const count = 3 * pageSize
	l := create(t, Options{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 1; n <= count; n++ {
			if add(l, numbered(n)); n%100 == 0 {
				l.Flush()
			}
		}
	})
	defer writer.Wait()
	for last := protocol.Seq(0); last < count; runtime.Gosched() {
		if last = l.Len(); last > 0 {
			frame, err := l.Frame(last)
			if err != nil || !bytes.Equal(frame.Data, numbered(int(last)).Data) {
				t.Fatalf("frame %d is %q, %v", last, frame.Data, err)
			}
		}
	}
	if found, err := l.Search(t.Context(), "PING", 1, count); err != nil || len(found) != count || !slices.IsSorted(found) {
		t.Fatalf("found %d, %v", len(found), err)
	}
}

func TestNamedFileIsPrivateAndNeverOverwritten(t *testing.T) {
	path := save(t, "precious")
	for _, want := range []string{"saved-2.jsonl", "saved-3.jsonl"} {
		got := create(t, Options{Path: path}).Status().Path
		info, err := os.Stat(got)
		must(t, err)
		if filepath.Base(got) != want || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("got %s with mode %v, want %s", got, info.Mode(), want)
		}
	}
	if contents(t, path) != "precious" {
		t.Error("the existing file changed")
	}
}

func TestSessionGoesOnWithoutItsFile(t *testing.T) {
	dir := t.TempDir()
	off := create(t, Options{Dir: dir, Off: true})
	blocked := create(t, Options{Dir: filepath.Join(save(t, ""), "below")})
	for _, l := range []*Log{off, blocked} {
		want := add(l, awkwardFrames()...)
		l.Flush()
		holds(t, l, want)
		if status := l.Status(); status.Path != "" || status.InMemory || (status.Err != nil) != (l == blocked) {
			t.Errorf("status is %+v", status)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("wrote %v with recording off", entries)
	}
}

func TestFailedWriteLosesNoFrame(t *testing.T) {
	l := create(t, Options{})
	want := add(l, numbered(1))
	l.Flush()
	readOnly, err := os.Open(l.Status().Path)
	must(t, err)
	l.writer.use(readOnly, true)
	want = append(want, add(l, numbered(2), numbered(3))...)
	l.Flush()
	holds(t, l, want)
	if l.Status().Err == nil {
		t.Error("the failure is not reported")
	}
	_, got := reopen(t, l.Status().Path)
	same(t, got, want[:1])
}

func TestMemoryOfLastResortIsBounded(t *testing.T) {
	options := Options{Dir: filepath.Join(save(t, ""), "below")}
	t.Setenv("TMPDIR", options.Dir)
	t.Setenv("TMP", options.Dir)
	l := create(t, options)
	large := protocol.Frame{Valid: true, Data: []byte(`"` + strings.Repeat("a", memoryLimit/4) + `"`)}
	add(l, large, large, large, large, numbered(5))
	if _, err := l.Frame(1); !errors.Is(err, ErrDiscarded) || !l.Status().InMemory {
		t.Fatalf("the first frame gives %v; status %+v", err, l.Status())
	}
	if found, err := l.Search(t.Context(), "ping", 1, 5); err != nil || !slices.Equal(found, []protocol.Seq{5}) {
		t.Fatalf("found %v, %v", found, err)
	}
}

func TestRolloverCarriesTheHandshake(t *testing.T) {
	var want []protocol.Frame
	l := create(t, Options{RollAt: 1000, Carry: func() []protocol.Frame { return want[:1] }})
	var paths []string
	for n := 1; len(paths) < 3; n++ {
		want = append(want, add(l, numbered(n))...)
		if l.Flush(); !slices.Contains(paths, l.Status().Path) {
			paths = append(paths, l.Status().Path)
		}
	}
	want = append(want, add(l, numbered(0))...)
	l.Flush()
	if _, err := l.Frame(1); !errors.Is(err, ErrDiscarded) {
		t.Errorf("the oldest file is still held: %v", err)
	}
	for _, wanted := range want[len(want)-3:] {
		frame, err := l.Frame(wanted.Seq)
		must(t, err)
		same(t, []protocol.Frame{frame}, []protocol.Frame{wanted})
	}
	previous, frames := reopen(t, paths[1])
	if previous.Live() || !strings.Contains(frames[len(frames)-1].Event().Summary(), filepath.Base(paths[2])) {
		t.Errorf("the previous file is live, or does not name the next")
	}
	_, frames = reopen(t, paths[2])
	want[0].Seq, want[len(want)-1].Seq = 2, 3
	same(t, frames[1:], []protocol.Frame{want[0], want[len(want)-1]})
}
