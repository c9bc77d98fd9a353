package recordings

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcploupe/protocol"
)

func TestResavedRecordingOpensTheSame(t *testing.T) {
	want := []protocol.Frame{numbered(1), wire("{}\r"), wire("caf\xE9"), {Channel: protocol.Stderr, Data: []byte("é\t")}}
	text := contents(t, record(t, want...))
	eachLine := func(change func(protocol.JSON) protocol.JSON, separator string) string {
		var lines []string
		for line := range strings.Lines(text) {
			lines = append(lines, string(change(protocol.JSON(line))))
		}
		return strings.Join(lines, separator)
	}
	reversed := func(line protocol.JSON) protocol.JSON {
		var members []protocol.Member
		for name, value := range line.Members() {
			members = slices.Insert(members, 0, protocol.M(name, value))
		}
		return protocol.Object(members...)
	}
	connLast := func(line protocol.JSON) protocol.JSON { return line.With("conn", nil).With("conn", line.Get("conn")) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	must(t, err)
	_, headless, _ := strings.Cut(text, "\n")
	for name, resaved := range map[string]string{
		"byte order mark":      "\uFEFF" + text,
		"CRLF":                 strings.ReplaceAll(text, "\n", "\r\n"),
		"blank lines":          "\n" + strings.ReplaceAll(text, "\n", " \n\n\t"),
		"no last line feed":    strings.TrimSpace(text),
		"UTF-16":               utf16,
		"members reversed":     eachLine(reversed, "\n"),
		"a member after msg":   eachLine(connLast, "\n"),
		"indented":             eachLine(protocol.JSON.Indent, "\n"),
		"one array":            "[" + eachLine(protocol.JSON.Indent, ",\n") + "]",
		"short times":          strings.ReplaceAll(text, "000000Z", "+00:00"),
		"other time spellings": strings.NewReplacer("000000Z", "+0000", "-02T", "-02 ").Replace(text),
		"no header":            headless,
	} {
		t.Run(name, func(t *testing.T) {
			_, got := reopen(t, save(t, resaved))
			same(t, got, want)
		})
	}
}

func summaries(frames []protocol.Frame) []string {
	var lines []string
	for _, frame := range frames {
		text := string(frame.Data)
		if frame.Channel == protocol.Meta {
			text = frame.Event().Summary()
		}
		lines = append(lines, frame.From.String()+" "+text)
	}
	return lines
}

func reads(t *testing.T, frames []protocol.Frame, want ...string) {
	t.Helper()
	if got := summaries(frames); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDamageBecomesAGapAndTheRestOpens(t *testing.T) {
	text := contents(t, record(t, wire("1"), wire("[2]"), wire("3"), wire("4"), wire("5"), wire("6"), wire("7777")))
	text = strings.NewReplacer("[2]", "[2", `"msg":4`, `"other":4`, `"msg":5`, "\x00\x00", "77}\n", "").Replace(text)
	_, frames := reopen(t, save(t, text))
	reads(t, frames, "client 1", "client 1 missing from the log: line 3 is damaged: column", "client 3",
		`client 2 missing from the log: lines 5 to 6 are damaged; the first: it has no "msg"`, "client 6",
		"client 1 missing from the log: line 8, the last, is cut short")
}

func TestFileCutAnywhereKeepsItsWholeFrames(t *testing.T) {
	text := contents(t, record(t, wire(`{"a":{"b":{}}}`), wire(`{"a":{"b":{}}}`)))
	for size := strings.Index(text, "\n"); size < len(text); size++ {
		l, frames := reopen(t, save(t, text[:size]))
		frames = slices.DeleteFunc(frames, func(frame protocol.Frame) bool { return frame.Channel == protocol.Meta })
		if want := strings.Count(text[:size+1], "\n") - 1; len(frames) != want {
			t.Fatalf("cut at %d: %d frames, want %d", size, len(frames), want)
		}
		must(t, l.Close())
	}
}

func TestTimesIncreaseWhateverTheFileSays(t *testing.T) {
	text := contents(t, record(t, numbered(1), numbered(2), numbered(3), numbered(4)))
	_, frames := reopen(t, save(t, strings.NewReplacer(".002", ".001", ".003", ".000").Replace(text)))
	if first := frames[0].Time; frames[2].Time.Sub(first) != 2 || frames[3].Time.Sub(first).Milliseconds() != 3 {
		t.Fatalf("got %v and %v after %v", frames[2].Time, frames[3].Time, first)
	}
}

func TestUnreadableFileNamesTheCause(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir():                     "is a folder",
		save(t, ""):                     "is empty",
		save(t, "\uFEFF\r\n"):           "is empty",
		save(t, "{}\r{}\r"):             "carriage return",
		save(t, "hello\n"):              "is not a recording",
		save(t, `{"mcploupe":2}`+"\n"):  "is in format 2",
		save(t, `{"mcploupe":"first"}`): "damaged header",
	} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFileChangedUnderneathIsAnError(t *testing.T) {
	path := record(t, numbered(1))
	l, _ := reopen(t, path)
	must(t, os.Truncate(path, 10))
	if _, err := l.Frame(1); !errors.Is(err, errChanged) {
		t.Fatalf("got %v", err)
	}
}

// followed follows a file until the test ends, and returns a way to await its next frame.
func followed(t *testing.T, path string) (*Log, func() []protocol.Frame) {
	l, err := Open(path)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	arrivals, ended := make(chan []protocol.Frame, 16), make(chan error)
	go func() {
		ended <- l.Read(ctx, true, func(frame protocol.Frame) {
			var one []protocol.Frame
			keep(&one)(frame)
			arrivals <- one
		})
	}()
	t.Cleanup(func() {
		stop()
		must(t, errors.Join(<-ended, l.Close()))
	})
	return l, func() []protocol.Frame { return <-arrivals }
}

func extend(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, errors.Join(err, file.Close()))
}

func note(text string) protocol.Frame {
	return protocol.EventFrame(protocol.Client, protocol.Note{On: epoch, Text: text})
}

func TestFollowerSeesALiveRecordingAndCanAddANote(t *testing.T) {
	live := create(t, Options{})
	want := add(live, wire("1"))
	live.Flush()
	follower, next := followed(t, live.Status().Path)
	reads(t, next(), "client 1")
	must(t, follower.Annotate(note("here")))
	reads(t, next(), "client note: here")
	want = append(want, add(live, wire("2"))...)
	live.Flush()
	reads(t, next(), "client 2")
	holds(t, live, want)

	line := string(AppendLine(nil, protocol.Frame{Time: epoch, Valid: true, Data: []byte("3")}))
	extend(t, live.Status().Path, line+line[:20])
	reads(t, next(), "client 3")
	extend(t, live.Status().Path, line[20:]+line[:20])
	reads(t, next(), "client 3")
	must(t, live.Close())
	reads(t, next(), "client 1 missing from the log: line 7, the last, is cut short")
}

func TestNoteFollowsATornLine(t *testing.T) {
	path := record(t, wire("1"))
	extend(t, path, `{"t":"20`)
	l, err := Open(path)
	must(t, err)
	var frames []protocol.Frame
	must(t, l.Read(t.Context(), false, keep(&frames)))
	must(t, l.Annotate(note("why")))
	reads(t, frames, "client 1", "client 1 missing", "client note: why")
	holds(t, l, frames)
	must(t, l.Close())
	_, frames = reopen(t, path)
	reads(t, frames, "client 1", "client 1 missing", "client note: why")
}

func FuzzOpen(f *testing.F) {
	f.Add(contents(f, record(f, awkwardFrames()[:40]...)), "a")
	path := save(f, "")
	f.Fuzz(func(t *testing.T, text, wanted string) {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		l, err := Open(path)
		if err != nil {
			return
		}
		must(t, l.Close())
		l, frames := reopen(t, path)
		found, err := l.Search(t.Context(), wanted, 1, l.Len())
		must(t, err)
		for _, frame := range frames {
			if strings.Contains(string(frame.Data), wanted) && !slices.Contains(found, frame.Seq) {
				t.Fatalf("%q is not found in %s", wanted, describe(frame))
			}
		}
	})
}
