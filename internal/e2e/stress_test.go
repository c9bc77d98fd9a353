//go:build stress && linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
)

const megabyte = 1 << 20

// cost is what a process has used so far, without its children.
type cost struct {
	peak int // in megabytes
	cpu  time.Duration
}

func (c cost) String() string { return fmt.Sprintf("%d MB, %v of CPU", c.peak, c.cpu) }

func (s *screen) cost() (c cost) {
	s.t.Helper()
	dir := fmt.Sprint("/proc/", s.Process().Pid)
	status, err := os.ReadFile(dir + "/status")
	must(s.t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &c.peak)
	must(s.t, err)
	threads, _ := filepath.Glob(dir + "/task/*/schedstat")
	for _, thread := range threads {
		var spent time.Duration
		text, _ := os.ReadFile(thread) // it may have ended
		_, _ = fmt.Sscan(string(text), &spent)
		c.cpu += spent
	}
	return cost{c.peak >> 10, c.cpu.Round(time.Millisecond)}
}

// outlast waits for the end of a long job.
func (s *screen) outlast(texts ...string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.WaitFor(10*patience, texts...))
}

// calling opens a server whose one tool takes these steps, and calls it.
func (u *user) calling(steps ...script.Step) *screen {
	server := script.New(protocol.Rev20251125).Tools(plainTool).On("tools/call", steps...)
	return u.Open(target(server.Command(u.t))...).WaitFor("plain").Press("enter", "enter")
}

func largeResult(open, row, end string, size int) []script.Step {
	block := strings.Repeat(row, 1000)
	return []script.Step{
		script.Raw(`{"jsonrpc":"2.0","id":$id,"result":` + open), script.Repeat(size/len(block), script.Raw(block)), script.Line(end + "}"),
	}
}

func writeRecording(t *testing.T, frames int) string {
	path := filepath.Join(t.TempDir(), "large.jsonl")
	file, err := os.Create(path)
	must(t, err)
	out, start, padding := bufio.NewWriterSize(file, megabyte), time.Now().UTC(), strings.Repeat("lorem ", 40)
	fmt.Fprintln(out, `{"mcploupe":1}`)
	for n := range frames {
		at, word := start.Add(time.Duration(n)*time.Microsecond).Format(time.RFC3339Nano), "hay"
		if n == frames-2 {
			word = "needle-at-the-end"
		}
		if n%2 == 0 {
			fmt.Fprintf(out, `{"t":"%s","from":"client","conn":1,"msg":{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t","arguments":{"a":"%s %s"}}}}`+"\n", at, n, word, padding)
		} else {
			fmt.Fprintf(out, `{"t":"%s","from":"server","conn":1,"msg":{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"%s"}]}}}`+"\n", at, n-1, padding)
		}
	}
	must(t, out.Flush())
	must(t, file.Close())
	return path
}

// Each job is done at the size that the benchmarks use, and at ten times that.
func TestStressCostGrowsNoFasterThanTheInput(t *testing.T) {
	for name, job := range map[string]func(t *testing.T, times int) *screen{
		"5,000 tools": func(t *testing.T, times int) *screen {
			tools := make([]string, 5000*times)
			for i := range tools {
				tools[i] = fmt.Sprintf(`{"name":"tool_%05d","description":"Number %d.","inputSchema":{"type":"object"}}`, i, i)
			}
			s := newUser(t).Open(target(script.New(protocol.Rev20251125).Tools(tools...).Command(t))...).outlast(fmt.Sprint("Tools ", len(tools)))
			return s.Press("/").Type("l_02718").WaitFor("Number 2718.")
		},
		"100,000 messages": func(t *testing.T, times int) *screen {
			u, log := newUser(t), script.Notify(protocol.LogMessage, `{"level":"info","data":"message $n"}`)
			u.WriteFile(filepath.Join(u.State, "config.toml"), `flood_limit = "1 GB"`)
			return u.calling(script.Repeat(100_000*times, log), script.Text("all sent")).outlast("all sent")
		},
		"20 MB of text": func(t *testing.T, times int) *screen {
			s := newUser(t).calling(largeResult(`{"content":[{"type":"text","text":"`, `an ordinary line of text\n`, `the last needle"}]}`, 20e6*times)...)
			return s.outlast("an ordinary line", "/ search").Press("/").Type("last nee").Press("enter").outlast("the last needle")
		},
		"20 MB of JSON": func(t *testing.T, times int) *screen {
			s := newUser(t).calling(largeResult(`{"content":[],"structuredContent":{"rows":[`, `{"sku":"A-17","qty":3},`, `"the last needle"]}}`, 20e6*times)...)
			return s.outlast("rows", "/ search").Press("/").Type("last nee").Press("enter").outlast("the last needle")
		},
		"a recording of 1,000,000 frames": func(t *testing.T, times int) *screen {
			s := newUser(t).Open("open", writeRecording(t, 1_000_000*times)).outlast("needle-at-the-end")
			return s.Press("/").Type("needle-at").Press("enter").WaitGone("hay").outlast("needle-at-the-end")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var costs [2]cost
			for i, times := range []int{1, 10} {
				if !t.Run(fmt.Sprint("x", times), func(t *testing.T) { costs[i] = job(t, times).cost() }) {
					return
				}
			}
			t.Logf("%v; at ten times the size, %v", costs[0], costs[1])
			// Twice the room for CPU time, which caches and other processes sway. A square law would need a hundred times.
			if costs[1].peak > 10*costs[0].peak || costs[1].cpu > 20*costs[0].cpu {
				t.Error("the cost grows faster than the input")
			}
		})
	}
}

// Each flood is about 800 MB, or half a million messages.
func TestStressAFloodNeitherFillsMemoryNorFreezesTheKeys(t *testing.T) {
	const large, small, ceiling = 200_000, 500_000, 500
	// callsRoom is for the requests that may be unanswered, and for our replies to them.
	const callsRoom = 100 * megabyte
	padding := strings.Repeat("x", 4000)
	request := func(method, params string) script.Step {
		return script.Line(`{"jsonrpc":"2.0","id":"r$n","method":"` + method + `","params":` + params + `}`)
	}
	form := `{"message":"` + padding + `","requestedSchema":{"type":"object","properties":{}}}`
	reading := script.Sleep(time.Millisecond)
	for name, flood := range map[string][]script.Step{
		"pings":                       {reading, script.Repeat(small/2, request("ping", `{}`))},
		"pings, not reading":          {script.Repeat(small, request("ping", `{}`))},
		"large requests, not reading": {script.Repeat(large, request("odd", form))},
		"one id, not reading":         {script.Repeat(small, script.Line(`{"jsonrpc":"2.0","id":7,"method":"roots/list"}`))},
		"questions":                   {reading, script.Repeat(large, request(protocol.Elicit, form))},
		"questions, not reading":      {script.Repeat(large, request(protocol.Elicit, form))},
		"replies to nothing":          {script.Repeat(large, script.Line(`{"jsonrpc":"2.0","id":"$n`+padding+`","result":{}}`))},
		"methods":                     {script.Repeat(large, script.Notify("m$n"+padding, ""))},
		"tasks":                       {reading, script.Repeat(large, script.Notify(protocol.TaskStatusChanged, `{"taskId":"t$n","status":"working","statusMessage":"$n`+padding+`"}`))},
		"moves of one task": {reading, script.Repeat(large/2,
			script.Notify(protocol.TaskStatusChanged, `{"taskId":"t","status":"working","statusMessage":"$n`+padding+`"}`),
			script.Notify(protocol.TaskStatusChanged, `{"taskId":"t","status":"input_required","statusMessage":"-$n`+padding+`"}`))},
		"resource updates":          {script.Repeat(2*large, script.Notify(protocol.ResourceUpdated, `{"uri":"r:$n`+padding[:2000]+`"}`))},
		"list changes":              {reading, script.Repeat(small, script.Notify(protocol.ToolsChanged, ""))},
		"stray output":              {script.Repeat(small, script.Line("debug: step $n"))},
		"stderr without line feeds": {script.Repeat(large, script.RawStderr(padding))},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			s := u.calling(append(flood, script.Result(`{"content":[]}`))...)
			recording := u.followRecording()
			if strings.HasPrefix(name, "questions") {
				s.WaitFor(formReady) // A dialog that has just come up ignores keys on purpose.
			}
			var slowest time.Duration
			for over := false; !over; over = recording.holds(`"result":{"content":[]}`) {
				asked := time.Now()
				s.Press("f1").WaitFor("─ Keys ─").Press("esc").WaitGone("─ Keys ─")
				slowest = max(slowest, time.Since(asked))
				time.Sleep(200 * time.Millisecond) // a person's pace, which leaves the flood its CPU
			}
			spent := s.cost()
			t.Logf("%v; opening and closing the help took at most %v", spent, slowest.Round(time.Millisecond))
			if spent.peak > ceiling {
				t.Errorf("more than %d MB", ceiling)
			}
			// Requests that are answered are calls, which have no limit.
			file, err := os.Stat(u.recordings()[0])
			must(t, err)
			if name != "questions" && file.Size() > session.DefaultFloodLimit+callsRoom {
				t.Errorf("the recording has %d MB", file.Size()/megabyte)
			}
			s.Press("ctrl+c").WaitExit()
		})
	}
}

// tail reads a growing file.
type tail struct{ lines *bufio.Reader }

func (u *user) followRecording() tail {
	file, err := os.Open(u.recordings()[0])
	must(u.t, err)
	u.t.Cleanup(func() { file.Close() })
	return tail{bufio.NewReaderSize(file, megabyte)}
}

// holds reports whether a line that was added since the last call has the text.
func (r tail) holds(text string) bool {
	for {
		line, err := r.lines.ReadSlice('\n')
		if found := len(line) < 200 && strings.Contains(string(line), text); found || errors.Is(err, io.EOF) {
			return found
		}
	}
}

func (u *user) recordings() []string {
	paths, _ := filepath.Glob(filepath.Join(u.State, "recordings", "*.jsonl"))
	return paths
}

func TestStressEachLimitIsAClearRefusalUnderAMemoryCap(t *testing.T) {
	const capped = `ulimit -d 786432 && exec "$@"` // 768 MiB
	deep := strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000)
	server := func() *script.Server { return script.New(protocol.Rev20251125).Tools(plainTool) }
	question := script.Line(`{"jsonrpc":"2.0","id":$n,"method":"elicitation/create","params":{"message":"?","requestedSchema":{"type":"object","properties":{"a":{"type":"string"}}}}}`)
	for name, c := range map[string]struct {
		server *script.Server
		args   string
		code   int
		says   string
	}{
		"message size":         {server().On("tools/call", largeResult(`{"content":[{"type":"text","text":"`, strings.Repeat("x", 100), `"}]}`, 1000*megabyte)...), "call plain", 3, "the limit is 256 MiB"},
		"nesting":              {server().On("tools/call", script.Result(`{"content":[],"structuredContent":{"a":`+deep+`}}`)), "call plain", 3, "limit of 10000 levels"},
		"nesting of arguments": {server(), "call plain --args @deep.json", 2, "depth"},
		"pages":                {server().On("tools/list", script.Result(`{"tools":[],"nextCursor":"c$id"}`)), "list tools", 0, "limit of 10000 pages"},
		"entries":              {server().On("tools/list", largeResult(`{"tools":[`, `{"name":"t"},`, `0]}`, 50*megabyte)...), "list tools", 0, "limit of 200000 entries"},
		"open questions":       {server().On("tools/call", script.Sleep(0), script.Repeat(300, question), script.Sleep(time.Second), script.Text("done")), "call plain", 0, "256 are open already"},
		"settings file":        {server(), "call plain --env-file huge", 2, "256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.WriteFile("deep.json", `{"a":`+deep+`}`)
			must(t, os.Truncate(u.WriteFile("huge", "A=1\n"), 4000*megabyte))
			args := append([]string{"-c", capped, "sh", u.Binary}, on(target(c.server.Command(t)), strings.Fields(c.args)...)...)
			u.Binary = "/bin/sh"
			u.Start(args...).Wait().Exits(c.code).Says(c.says)
		})
	}
}
