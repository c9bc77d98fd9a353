package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcploupe/protocol"
)

// patience is how long a test waits for anything. Only a failing test waits that long.
const patience = 30 * time.Second

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "mcploupe-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var build = sync.OnceValue(func() error {
	// Go caches a test's result until a file that the test looked at changes, so look at the sources.
	_ = filepath.WalkDir("../..", func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() != ".." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
	if output, err := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", raceDetector), "-o", binaryDir, "mcploupe").CombinedOutput(); err != nil {
		return fmt.Errorf("building mcploupe: %w\n%s", err, output)
	}
	return nil
})

// user is someone with a new account: an empty home, settings folder and working directory.
type user struct {
	t *testing.T
	// Binary is the path of mcploupe.
	Binary string
	// Home is $HOME, State is $MCPLOUPE_HOME, and Dir is the working directory.
	Home, State, Dir string
	// Env is the whole environment. Of two settings of one name, the later wins.
	Env []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	u := &user{t: t, Binary: filepath.Join(binaryDir, "mcploupe"), Home: t.TempDir(), State: t.TempDir(), Dir: t.TempDir()}
	u.Env = []string{
		"PATH=" + binaryDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + u.Home, "MCPLOUPE_HOME=" + u.State,
		"TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "TZ=UTC",
	}
	if raceDetector {
		u.collectRaces()
	}
	return u
}

// collectRaces fails the test if any of its processes meets a data race, wherever that one's stderr goes.
func (u *user) collectRaces() {
	dir := u.t.TempDir()
	u.Env = append(u.Env, "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race"))
	u.t.Cleanup(func() {
		reports, _ := os.ReadDir(dir)
		for _, report := range reports {
			text, _ := os.ReadFile(filepath.Join(dir, report.Name()))
			u.t.Errorf("%s", text)
		}
	})
}

// checkNoFault fails the test if a program's output tells of a panic that it survived.
func checkNoFault(t *testing.T, output string) {
	t.Helper()
	for _, sign := range []string{"mcploupe-fault", "a fault of its own"} {
		if at := strings.Index(output, sign); at >= 0 {
			t.Errorf("mcploupe panicked: %.400q", output[at:])
		}
	}
}

// Demo returns the target for the demo server, with flags for `demo serve`.
func (u *user) Demo(flags ...string) []string {
	return append([]string{"--", u.Binary, "demo", "serve"}, flags...)
}

// target returns the target for a server's command.
func target(command []string) []string { return append([]string{"--"}, command...) }

// on puts arguments before a target: u.Run(on(u.Demo(), "list", "tools")...).
func on(target []string, args ...string) []string { return slices.Concat(args, target) }

// WriteFile creates a file and its folders, and returns its path. A relative name is under Dir.
func (u *user) WriteFile(name, content string) string {
	u.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.Dir, name)
	}
	must(u.t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(u.t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

// Command returns mcploupe ready to start, for a test that needs its pipes. It is stopped when the test ends.
func (u *user) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), 4*patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, u.Binary, args...)
	cmd.Env, cmd.Dir = u.Env, u.Dir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = patience
	return cmd
}

// Run runs a command to its end, with nothing on stdin.
func (u *user) Run(args ...string) outcome {
	u.t.Helper()
	return u.RunWithInput("", args...)
}

// RunWithInput is Run with text on stdin.
func (u *user) RunWithInput(stdin string, args ...string) outcome {
	u.t.Helper()
	p := u.Start(args...)
	go func() {
		_, _ = io.WriteString(p.Stdin, stdin) // a command need not read it
		p.Stdin.Close()
	}()
	return p.Wait()
}

// process is a command that runs in the background.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	ended          chan struct{}
	Stdin          io.WriteCloser
	Stdout, Stderr *transcript
}

// Start starts a command with its stdin open. It is stopped when the test ends.
func (u *user) Start(args ...string) *process {
	u.t.Helper()
	p := &process{t: u.t, cmd: u.Command(args...), ended: make(chan struct{}), Stdout: &transcript{t: u.t}, Stderr: &transcript{t: u.t}}
	p.cmd.Stdout, p.cmd.Stderr = p.Stdout, p.Stderr
	var err error
	p.Stdin, err = p.cmd.StdinPipe()
	must(u.t, err)
	must(u.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the outcome is in ProcessState
		close(p.ended)
	}()
	u.t.Cleanup(func() { <-p.ended })
	return p
}

func (p *process) Signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Wait returns the outcome once the command has ended.
func (p *process) Wait() outcome {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%q still runs\nstdout:\n%s\nstderr:\n%s", p.cmd.Args[1:], p.Stdout, p.Stderr)
	}
	checkNoFault(p.t, p.Stdout.String())
	return outcome{p.t, p.cmd.Args[1:], p.Stdout.String(), p.Stderr.String(), p.cmd.ProcessState.ExitCode()}
}

// transcript is what a running command has written to one stream.
type transcript struct {
	t    *testing.T
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// WaitFor returns all that was written, once it holds the text.
func (s *transcript) WaitFor(text string) string {
	s.t.Helper()
	if !poll(func() bool { return strings.Contains(s.String(), text) }) {
		s.t.Fatalf("%q was never written; got:\n%s", text, s)
	}
	return s.String()
}

// outcome is how a command ended. Its checks stop the test and show both streams.
type outcome struct {
	t              *testing.T
	args           []string
	Stdout, Stderr string
	Code           int // -1 after a signal
}

func (o outcome) String() string {
	return fmt.Sprintf("mcploupe %q: exit code %d\nstdout:\n%.4000s\nstderr:\n%.4000s", o.args, o.Code, o.Stdout, o.Stderr)
}

// Exits checks the exit code.
func (o outcome) Exits(code int) outcome {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("want exit code %d\n%s", code, o)
	}
	return o
}

// Prints checks that stdout holds each text.
func (o outcome) Prints(texts ...string) outcome {
	o.t.Helper()
	return o.holds("stdout", o.Stdout, texts)
}

// Says checks that stderr holds each text.
func (o outcome) Says(texts ...string) outcome {
	o.t.Helper()
	return o.holds("stderr", o.Stderr, texts)
}

func (o outcome) holds(name, stream string, texts []string) outcome {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(stream, text) {
			o.t.Fatalf("want %q on %s\n%s", text, name, o)
		}
	}
	return o
}

// JSON returns stdout, which must be one JSON value.
func (o outcome) JSON() protocol.JSON {
	o.t.Helper()
	value, err := protocol.Check([]byte(o.Stdout))
	if err != nil {
		o.t.Fatalf("stdout is not JSON: %v\n%s", err, o)
	}
	return value
}

// eventually waits for something that sends no signal, such as a file to appear or a process to go.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("timed out waiting until %s", what)
	}
}

func poll(holds func() bool) bool {
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
