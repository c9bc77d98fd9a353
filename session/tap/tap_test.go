package tap

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/breakpoints"
)

func TestAStuckDiskCostsTheHostOneShortWaitAndTheLogACountedGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pushed = 1000
		q, start, body := newQueue(), time.Now(), make([]byte, 1<<20)
		for range pushed {
			q.push(queued{Frame: protocol.Frame{Data: body}}, false)
		}
		if waited := time.Since(start); waited != maxStall {
			t.Errorf("the host waited for %v", waited)
		}
		batch, _ := q.swap(nil)
		gap, _ := batch[len(batch)-1].Event().(protocol.Gap)
		if kept := len(batch) - 1; kept != maxQueued>>20 || kept+gap.Frames != pushed {
			t.Errorf("%d frames were kept, and %d counted as missing", kept, gap.Frames)
		}
	})
}

// However a stream is cut into reads, and whenever breakpoints that match nothing come and go,
// the same bytes go out and the same messages are logged.
func TestARelayChangesNothing(t *testing.T) {
	pieces := []string{"\n", "\r", "\r\n", "data: ", "data:", ": hi", "id: 1", "event: ping", `{"jsonrpc":"2.0","id":1,"result":{}}`, "x", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		stream := []byte(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "stream"), ""))
		var want []string
		var out bytes.Buffer
		tap := &Tap{queue: newQueue(), gate: breakpoints.New()}
		r := &relay{tap: tap, framing: newEvents(), ctx: context.Background(), out: &out}
		if rapid.Bool().Draw(t, "lines") {
			r.framing = &lines{}
			for line := range bytes.Lines(stream) {
				want = append(want, strings.TrimSuffix(string(line), "\n"))
			}
		} else {
			_, _ = transport.NewSSEParser(func(event transport.SSEEvent) {
				if event.IsMessage() {
					want = append(want, string(event.Data))
				}
			}).Write(stream)
		}
		for rest := stream; len(rest) > 0; {
			_ = tap.gate.Apply(breakpoints.Command{Add: "tool:none", Clear: rapid.Bool().Draw(t, "clear")})
			n := rapid.IntRange(1, len(rest)).Draw(t, "read")
			_, _ = r.Write(rest[:n])
			rest = rest[n:]
		}
		r.finish()
		var got []string
		for _, frame := range tap.queue.frames {
			if frame.Channel == protocol.Wire {
				got = append(got, string(frame.Data))
			}
		}
		if !bytes.Equal(out.Bytes(), stream) || !slices.Equal(got, want) {
			t.Fatalf("forwarded %q and logged %q, want %q", out.Bytes(), got, want)
		}
	})
}

func handshake(t *Tap) {
	t.mark(1, protocol.Client, protocol.Start{Transport: "stdio", Tapped: true})
	for i, line := range []string{
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","clientInfo":{"name":"desk"}}}`,
		`{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25","serverInfo":{"name":"scales"}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"weigh"}]}}`,
	} {
		t.log(protocol.Frame{From: protocol.Side(i % 2), Conn: 1, Data: []byte(line)})
	}
}

func TestAfterAFailureATapRecordsAgainWithTheHandshakeAndAGap(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "recordings")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		warnings := 0
		tap := newTap(Options{Recording: func() recordings.Options { return recordings.Options{Dir: dir} }, Warn: func(string) { warnings++ }}, Origin{})
		handshake(tap)
		time.Sleep(retryAfter)
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		tap.log(protocol.Frame{Conn: 1, Channel: protocol.Stderr, Data: []byte("later")})
		tap.close()
		if warnings != 1 {
			t.Errorf("it warned %d times", warnings)
		}
	})
	log, err := recordings.Open(recordings.List(dir)[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := session.Open(log, nil)
	defer recorded.Close()
	if err := recorded.Fold(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	state := recorded.State()
	gap, _ := log.Frame(state.Last() - 1)
	got := fmt.Sprint(state.Current().Client.Title(), " ", state.Current().Server.Title(), " ", state.Catalog[protocol.Tools].Len(), " ", gap.Event().Summary())
	if !strings.HasPrefix(got, "desk scales 1 5 missing") {
		t.Errorf("the new file tells: %s", got)
	}
}

func TestOnlyItsUserReachesATapAndOneInspectorControlsIt(t *testing.T) {
	// The second folder is too long for a socket's path.
	for _, folder := range []string{t.TempDir(), filepath.Join(t.TempDir(), strings.Repeat("long", 30))} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		finder := Watch(ctx, folder)
		tap := newTap(Options{Folder: folder, Recording: func() recordings.Options { return recordings.Options{Off: true} }}, Origin{})
		await := func(count int) {
			for len(finder.List()) != count {
				select {
				case <-finder.Changed():
				case <-ctx.Done():
					t.Fatalf("never found %d taps", count)
				}
			}
		}
		await(1)
		live := finder.List()[0]
		if info, err := os.Stat(filepath.Dir(live.socket)); err != nil || os.PathSeparator == '/' && info.Mode().Perm() != 0o700 {
			t.Errorf("the socket's folder is %v (%v)", info.Mode(), err)
		}
		for _, want := range []string{"<nil>", "another inspector has breakpoints on this tap"} {
			remote, err := live.Control()
			if err != nil {
				t.Fatal(err)
			}
			defer remote.Close()
			_ = remote.Apply(breakpoints.Command{Add: "is:reply"})
			if _, err := remote.Next(ctx); fmt.Sprint(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		tap.close()
		await(0)
	}
}

func TestATapThatMustGiveUpAtExitLogsAGapAndSaysSo(t *testing.T) {
	for _, stall := range []time.Duration{hurriedGrace + gapGrace/2, time.Hour} {
		path := filepath.Join(t.TempDir(), "tap.jsonl")
		synctest.Test(t, func(t *testing.T) {
			warned := make(chan string, 4)
			tap := newTap(Options{Warn: func(problem string) { warned <- problem }, Recording: func() recordings.Options {
				time.Sleep(stall) // The clock is the test's own.
				return recordings.Options{Path: path}
			}}, Origin{})
			for range 3 {
				tap.log(protocol.Frame{Data: []byte(`{}`)})
			}
			notify(tap.hurried)
			tap.close()
			want := map[bool]string{false: "lacks 3 frames", true: "the end of the session is missing"}[stall == time.Hour]
			var said string
			for len(warned) > 0 {
				said = <-warned
			}
			if !strings.Contains(said, want) {
				t.Errorf("after a stall of %v it said %q", stall, said)
			}
			<-tap.written
		})
		if file, _ := os.ReadFile(path); !bytes.Contains(file, []byte(`"type":"gap","frames":3`)) {
			t.Errorf("the recording is %s", file)
		}
	}
}

func TestAWriterThatIsSlowButMovingLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pushed = 200
		q, body := newQueue(), make([]byte, 1<<20)
		go func() {
			for range pushed {
				q.push(queued{Frame: protocol.Frame{Data: body}}, false)
			}
			q.close()
		}()
		written := 0
		for last := false; !last; {
			var batch []queued
			batch, last = q.swap(nil)
			for _, next := range batch {
				time.Sleep(maxStall / 2) // The clock is the test's own.
				q.release(next)
				written++
			}
		}
		if written != pushed || q.skippedInAll() != 0 {
			t.Errorf("%d frames were written, and %d skipped", written, q.skippedInAll())
		}
	})
}
