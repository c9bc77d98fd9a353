package transport

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mcploupe/protocol"
)

func TestMain(m *testing.M) {
	beParentIfAsked()
	goleak.VerifyTestMain(m)
}

const patience = 30 * time.Second

// testLog is a sink that a test can wait on.
type testLog struct {
	t      testing.TB
	conn   Conn
	mu     sync.Mutex
	frames []protocol.Frame
}

func (l *testLog) sink(frame protocol.Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frames = append(l.frames, frame)
}

func dial(t testing.TB, dialer Dialer) *testLog {
	t.Helper()
	l := &testLog{t: t}
	var err error
	if l.conn, err = dialer.Dial(t.Context(), l.sink); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.conn.Close() })
	return l
}

func (l *testLog) all() []protocol.Frame {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.frames)
}

func (l *testLog) on(channel protocol.Channel) []string {
	var texts []string
	for _, frame := range l.all() {
		if frame.Channel == channel {
			texts = append(texts, string(frame.Data))
		}
	}
	return texts
}

func (l *testLog) String() string {
	var text strings.Builder
	for _, frame := range l.all() {
		text.WriteString(excerpt(frame.Data, 2000) + "\n")
	}
	return text.String()
}

func (l *testLog) until(what string, done func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("gave up waiting for %s in:\n%s", what, l)
		}
	}
}

func (l *testLog) await(text string) {
	l.t.Helper()
	l.until(text, func() bool { return strings.Contains(l.String(), text) })
}

// exit waits for the connection's end, and checks that the Exit is the last frame.
func (l *testLog) exit() protocol.Exit {
	l.t.Helper()
	if !closedWithin(l.conn.Done(), patience) {
		l.t.Fatalf("the connection did not end:\n%s", l)
	}
	frames := l.all()
	exit, last := frames[len(frames)-1].Event().(protocol.Exit)
	if !last {
		l.t.Fatalf("the Exit is not last:\n%s", l)
	}
	return exit
}

func (l *testLog) send(revision protocol.Revision, data protocol.JSON) error {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	defer cancel()
	return <-l.conn.Send(ctx, Outgoing{Data: data, Exchange: l.conn.NextExchange(), Revision: revision})
}

func eventsOf[E protocol.Event](l *testLog) []E {
	var events []E
	for _, frame := range l.all() {
		if event, ok := frame.Event().(E); ok && frame.Channel == protocol.Meta {
			events = append(events, event)
		}
	}
	return events
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

func writeFile(t testing.TB, path, content string, mode os.FileMode) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
	return path
}
