package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// playTimed folds a transcript as a recording, whose frames are a millisecond apart. A line such as "+ 2s" is a pause.
func playTimed(t *testing.T, transcript string) (*session.Session, *session.State) {
	t.Helper()
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	file := recordings.HeaderLine("test", "", now)
	for line := range strings.Lines(transcript) {
		mark, rest, _ := strings.Cut(strings.Trim(line, "\t\n"), " ")
		frame := protocol.Frame{Conn: 1, From: protocol.Server, Data: []byte(rest)}
		switch mark {
		case "":
			continue
		case "+":
			pause, _ := time.ParseDuration(rest)
			now = now.Add(pause)
			continue
		case "!":
			frame.Channel = protocol.Stderr
		case "*":
			frame.Channel = protocol.Meta
		case ">":
			frame.From = protocol.Client
		}
		if frame.Channel == protocol.Wire && strings.HasPrefix(rest, "{") {
			frame.Data = []byte(`{"jsonrpc":"2.0",` + rest[1:])
		}
		now = now.Add(time.Millisecond)
		frame.Time = now
		file = recordings.AppendLine(file, frame)
	}
	path := filepath.Join(t.TempDir(), "timed.jsonl")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := recordings.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	opened := session.Open(log, nil)
	t.Cleanup(func() { _ = opened.Close() })
	if err := opened.Fold(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	return opened, opened.State()
}

func onStderr(output string) string {
	return "! " + strings.ReplaceAll(strings.TrimSuffix(output, "\n"), "\n", "\n! ") + "\n"
}

// The files are what the runtimes printed, with their folders renamed.
func TestARealStackTraceIsOneTraceLedByItsError(t *testing.T) {
	for name, lead := range map[string]string{
		"node-uncaught":  "TypeError: boom",
		"node-missing":   "Error: Cannot find module 'left-pad'",
		"node-logged":    "Tool failed: Error: boom",
		"python-chained": "RuntimeError: boom",
		"python-group":   "| ValueError: boom",
		"python-syntax":  "SyntaxError: invalid syntax",
		"python-rich":    "ValueError: boom",
		"go-panic":       "panic: runtime error: invalid memory address or nil pointer dereference",
		"go-deadlock":    "fatal error: all goroutines are asleep - deadlock!",
		"java":           `Exception in thread "main" java.lang.RuntimeException: boom`,
		"rust":           "assertion `left == right` failed: boom",
		"rust-backtrace": "assertion `left == right` failed: boom",
		"dotnet":         "Unhandled exception. System.InvalidOperationException: boom",
	} {
		t.Run(name, func(t *testing.T) {
			printed, err := os.ReadFile(filepath.Join("testdata", "traces", name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			output := strings.ReplaceAll(string(printed), "\r\n", "\n")
			lines := protocol.Seq(strings.Count(output, "\n"))
			opened, state := playTimed(t, "! Error: an earlier one\n+ 2s\n! starting\n"+onStderr(output)+onStderr(output)+"! going on\n")
			for _, first := range []protocol.Seq{3, 3 + lines} {
				trace := state.TraceAt(first)
				if trace == nil || trace.First != first || trace.Last != first+lines-1 || trace.Lines != uint32(lines) {
					t.Fatalf("the trace at %d is %+v, want %d lines from there", first, trace, lines)
				}
				frame, _ := opened.Log.Frame(trace.Lead)
				expect(t, "lead", strings.TrimSpace(string(frame.Data)), lead)
			}
			expect(t, "the line before", state.TraceAt(2), nil)
			expect(t, "the line after", state.TraceAt(state.Last()), nil)
		})
	}
}

func TestOrdinaryStderrIsNoTrace(t *testing.T) {
	_, state := playTimed(t, onStderr("Error: no such option\nUsage: orders FILE...\n  at least one is needed\n\n  --port (8080)\ngoroutine count: 3"))
	for seq := range state.Last() {
		expect(t, "trace", state.TraceAt(seq+1), nil)
	}
}

func TestATraceGoesOnAcrossMessagesButNotPauses(t *testing.T) {
	_, state := playTimed(t, "! Error: boom\n< {\"method\":\"a\"}\n!   at a (a.js:1:1)\n+ 2s\n!   unrelated\n")
	expect(t, "trace", *state.TraceAt(3), session.Trace{First: 1, Lead: 1, Last: 3, Lines: 2})
	expect(t, "a message within it", state.TraceAt(2), nil)
	expect(t, "after a pause", state.TraceAt(4), nil)
}

func TestTracesNeverOverlap(t *testing.T) {
	lines := []string{
		"", "text", "  indented", "Error: a", "    at a (a.js:1:1)", "  ^", "}", "Caused by: b.Exception: c", "goroutine 1 [running]:",
		"Traceback (most recent call last):", "During handling of the above", "  | KeyError: 1", "thread 'a' panicked at a.rs:1:1:", "stack backtrace:",
	}
	rapid.Check(t, func(r *rapid.T) {
		var scratch session.Scratch
		var state *session.State
		for _, line := range rapid.SliceOfN(rapid.SampledFrom(lines), 1, 30).Draw(r, "lines") {
			_, state = scratch.Fold(protocol.Frame{Conn: 1, Channel: protocol.Stderr, Data: []byte(line)})
		}
		if len(state.Findings) > 0 {
			r.Fatal(state.Findings[0].Findings[0].Detail)
		}
		for seq := range state.Last() {
			trace := state.TraceAt(seq + 1)
			if trace != nil && (state.TraceAt(trace.First) != trace || state.TraceAt(trace.Lead) != trace || uint32(trace.Last-trace.First+1) != trace.Lines) {
				r.Fatalf("line %d is in %+v", seq+1, trace)
			}
		}
	})
}

func callOf(id int) string {
	return fmt.Sprintf(`> {"id":%d,"method":"tools/call","params":{"name":"t"}}`+"\n", id)
}

func failureOf(id int) string {
	return fmt.Sprintf(`< {"id":%d,"result":{"isError":true,"content":[]}}`+"\n", id)
}

func TestACallHasTheLinesOfItsTime(t *testing.T) {
	const log = `< {"method":"notifications/message","params":{"level":"error","logger":"db","data":"down"}}` + "\n"
	late := "(" + session.AfterTheReply + ")"
	for name, test := range map[string]struct {
		transcript, want string
		overlapping      int
	}{
		"stderr, logs and stray output": {"! before\n" + callOf(2) + "! during\n" + log + "< noise\n" + failureOf(2), "during|log error: db: down|stdout: noise", 0},
		"just after the reply":          {callOf(2) + failureOf(2) + "+ 300ms\n! late\n+ 1s\n! unrelated\n", late + "|late", 0},
		"the next call's":               {callOf(2) + failureOf(2) + "+ 10ms\n" + callOf(3) + "! theirs\n", "", 0},
		"a call that overlaps":          {callOf(2) + callOf(3) + "! whose\n" + failureOf(2) + failureOf(3), "whose", 1},
		"a call that had ended":         {callOf(2) + callOf(3) + failureOf(3) + "! ours\n" + failureOf(2), "ours", 0},
		"a trace that outlasts the lag": {callOf(2) + "! Error: a\n" + failureOf(2) + "+ 498ms\n!  at a:1\n+ 100ms\n!  at b:2\n", "Error: a|" + late + "| at a:1| at b:2", 0},
		"the end of an earlier trace":   {"! Error: a\n" + callOf(2) + "!  at a:1\n" + failureOf(2), "", 0},
		"a server that had died":        {"! out of memory\n* {\"type\":\"exit\",\"code\":1}\n" + callOf(2), "out of memory", 0},
	} {
		opened, state := playTimed(t, sessiontest.Legacy+test.transcript)
		causes := opened.LoadCauses(state.CallSpan(state.Calls.At(1)), nil)
		expect(t, name, strings.Join(causes.Text(10), "|"), test.want)
		expect(t, name+": overlapping calls", causes.Overlapping, test.overlapping)
	}
}

func TestABriefKeepsTheCause(t *testing.T) {
	chatter := strings.Repeat("! debug\n", 1000)
	for name, test := range map[string]struct{ stderr, want string }{
		"a long stack":       {"! Error: boom\n" + strings.Repeat("!  at a:1\n", 40) + "!\n! Runtime v24\n", "Error: boom| at a:1|... 40 more lines|Runtime v24"},
		"a usage text":       {"! no such option\n" + strings.Repeat("! usage\n", 40) + "! the end\n", "no such option|usage|... 39 more lines|the end"},
		"an error in floods": {chatter + "! Error: boom\n!  at a:1\n" + chatter, "debug|... 999 more lines|Error: boom|... 1001 more lines"},
		"all that fits":      {"! a\n! b\n! c\n! d\n", "a|b|c|d"},
	} {
		opened, _ := playTimed(t, test.stderr)
		expect(t, name, strings.Join(opened.LoadConnectionCauses(nil).Text(4), "|"), test.want)
	}
}

func TestAHostThatStopsItsServerHasNotLostIt(t *testing.T) {
	for _, test := range []struct {
		start, exit string
		want        session.Status
	}{
		{`"tapped":true`, `"signal":"SIGINT"`, session.Cancelled},
		{`"tapped":true`, `"signal":"SIGTERM"`, session.Cancelled},
		{`"tapped":true`, `"code":130`, session.Cancelled},
		{`"tapped":true`, `"signal":"SIGSEGV"`, session.Lost},
		{`"tapped":true`, `"code":1`, session.Lost},
		{`"tapped":false`, `"signal":"SIGTERM"`, session.Lost},
	} {
		_, state := play(t, `* {"type":"start",`+test.start+`}`+sessiontest.Legacy+callOf(2)+`* {"type":"exit",`+test.exit+`}`)
		cause, _ := state.Current().Failure()
		expect(t, test.start+test.exit, state.Calls.At(1).Status, test.want)
		expect(t, test.start+test.exit+": a failure", cause != "", test.want == session.Lost)
	}
}
