package transport

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"mcploupe/protocol"
)

const (
	// stdinGrace is how long a server has to exit once its stdin is closed.
	stdinGrace = 300 * time.Millisecond
	// termGrace is how long it has after SIGTERM.
	termGrace = 1500 * time.Millisecond
	// leftoverGrace is how long the children of a server that has exited have
	// to finish their output, and again to obey SIGTERM.
	leftoverGrace = 150 * time.Millisecond

	readSize = 64 << 10
	// widePipe is the size of a pipe once it has been seen to fill up.
	widePipe = 1 << 20
)

// Process is a running server and all that it starts.
type Process struct {
	// Stdin is the server's standard input.
	Stdin *os.File

	cmd            *exec.Cmd
	stdout, stderr *os.File
	tree           *tree
	exited         chan struct{} // closed when the server's own process has ended
}

// Launch starts the server, away from our terminal. The Start describes the
// attempt even if it fails. The caller must go on to call Run.
func (s Stdio) Launch() (*Process, protocol.Start, error) {
	start := protocol.Start{Transport: "stdio", Command: s.Command, Env: s.Env, CleanEnv: s.CleanEnv}
	if len(s.Command) == 0 || s.Command[0] == "" {
		return nil, start, &Failure{Reason: "the command is empty", Hint: "Give the server's command after --."}
	}
	var err error
	if start.Dir, err = filepath.Abs(s.Dir); err != nil {
		return nil, start, err
	}
	if err = checkDir(start.Dir); err != nil {
		return nil, start, err
	}
	env := s.environment(start.Dir)
	if start.Path, err = findProgram(s.Command[0], start.Dir, searchPath(env)); err != nil {
		return nil, start, err
	}
	process, err := spawn(&exec.Cmd{Path: start.Path, Args: s.Command, Env: env, Dir: start.Dir})
	if err != nil {
		return nil, start, explainStart(start.Path, err)
	}
	start.PID = process.cmd.Process.Pid
	return process, start, nil
}

func spawn(cmd *exec.Cmd) (*Process, error) {
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	p := &Process{Stdin: stdin, cmd: cmd, stdout: stdout, stderr: stderr, exited: make(chan struct{})}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.tree, err = startTree(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Run copies the server's output to the two writers, closing each at its end,
// until the server has exited and what it left running has been ended. All that
// the server wrote has been copied when it returns.
func (p *Process) Run(stdout, stderr io.WriteCloser) protocol.Exit {
	var copying sync.WaitGroup
	copying.Go(func() { copyPipe(stdout, p.stdout) })
	copying.Go(func() { copyPipe(stderr, p.stderr) })
	copied := make(chan struct{})
	go func() {
		copying.Wait()
		close(copied)
	}()

	err := p.cmd.Wait()
	close(p.exited)
	_ = p.Stdin.Close()
	closedWithin(copied, leftoverGrace)
	p.tree.sweep()
	// A process that left the tree may still hold the pipes open.
	now := time.Now()
	_, _ = p.stdout.SetReadDeadline(now), p.stderr.SetReadDeadline(now)
	<-copied

	state := p.cmd.ProcessState
	if state == nil {
		return FailedExit(err)
	}
	if signal := endingSignal(state); signal != "" {
		return protocol.Exit{Signal: signal}
	}
	return protocol.Exit{Code: new(state.ExitCode()), Hint: exitHint(state.ExitCode())}
}

// copyPipe copies until the pipe's end or, once its deadline has passed, until it is empty.
// If the writer fails, the pipe is closed, so that the server finds out.
func copyPipe(to io.WriteCloser, pipe *os.File) {
	buffer := make([]byte, readSize)
	for {
		n, err := pipe.Read(buffer)
		if n > 0 {
			if _, refused := to.Write(buffer[:n]); refused != nil {
				err = refused
			}
		}
		if n == readSize && len(buffer) == readSize {
			Widen(pipe)
			buffer = make([]byte, 4*readSize)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, pipe, buffer)
		}
		if err != nil {
			_, _ = pipe.Close(), to.Close()
			return
		}
	}
}

// Signal passes a signal on to the server's process group. On Windows, any signal ends it.
func (p *Process) Signal(signal os.Signal) { p.tree.signal(signal) }

// Stop ends the server in the order that the protocol gives: its stdin is
// closed, then it is terminated, then killed. It returns once it has exited.
func (p *Process) Stop() {
	p.tree.noteGroups()
	_ = p.Stdin.Close()
	if closedWithin(p.exited, stdinGrace) {
		return
	}
	p.tree.terminate()
	if !closedWithin(p.exited, termGrace) {
		p.tree.signal(os.Kill)
	}
	<-p.exited
}

func closedWithin(signal <-chan struct{}, limit time.Duration) bool {
	select {
	case <-signal:
		return true
	case <-time.After(limit):
		return false
	}
}
