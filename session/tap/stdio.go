package tap

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// readSize is the most that is read at a time.
const readSize = 256 << 10

// shutdownTime is how long after the host's SIGINT or SIGTERM any exit is taken for the answer to it.
const shutdownTime = 30 * time.Second

// Host is the streams and signals that a host meant for its server.
type Host struct {
	// Stdin is closed when the server stops reading, and Stdout when it stops writing.
	Stdin   *os.File
	Stdout  *os.File
	Stderr  io.Writer
	Signals <-chan os.Signal
}

// Run stands in for a stdio server until that has exited. The error says why it could not be started.
func Run(server transport.Stdio, host Host, options Options) (protocol.Exit, error) {
	process, start, err := server.Launch()
	start.Tapped = true
	t := newTap(options, Origin{Command: start.Command, Dir: start.Dir, Env: os.Environ()})
	defer t.close()
	const conn = 1
	t.mark(conn, protocol.Client, start)
	if err != nil {
		t.mark(conn, protocol.Server, transport.FailedExit(err))
		return protocol.Exit{}, err
	}

	running, stopped := context.WithCancel(context.Background())
	defer stopped()
	in := t.lineRelay(running, protocol.Frame{From: protocol.Client, Conn: conn}, process.Stdin)
	out := t.lineRelay(context.Background(), protocol.Frame{From: protocol.Server, Conn: conn}, host.Stdout)
	in.reply = func(data []byte) { out.say(data, encodeLine) }
	out.reply = func(data []byte) { in.say(data, encodeLine) }
	go func() {
		// Whichever side ended the copying, closing both tells the other.
		_, _ = io.CopyBuffer(in, struct{ io.Reader }{host.Stdin}, make([]byte, readSize))
		_, _ = in.Close(), host.Stdin.Close()
	}()
	// stoppedAt is when the host last asked the server to stop, in nanoseconds since 1970.
	var stoppedAt atomic.Int64
	go func() {
		for {
			select {
			case signal := <-host.Signals:
				if signal == syscall.SIGTERM {
					notify(t.hurried)
				}
				if signal == syscall.SIGTERM || signal == syscall.SIGINT {
					stoppedAt.Store(time.Now().UnixNano())
				}
				if running.Err() == nil {
					process.Signal(signal)
				}
			case <-t.written:
				return
			}
		}
	}()
	stderr := transport.NewStderrLines(func(frame protocol.Frame) {
		frame.Conn = conn
		t.log(frame)
	})
	exit := process.Run(out, struct {
		io.Writer
		io.Closer
	}{io.MultiWriter(stderr, host.Stderr), stderr})
	stopped()
	select {
	case <-in.ended:
		exit.Asked = exit.Code != nil && *exit.Code == 0 || exit.Signal == "SIGTERM"
	default:
	}
	exit.Asked = exit.Asked || time.Since(time.Unix(0, stoppedAt.Load())) < shutdownTime
	t.mark(conn, protocol.Server, exit)
	return exit, nil
}

// lineRelay is a relay of lines that ends its receiver's stream with its own.
type lineRelay struct {
	*relay
	end   chan struct{}
	to    *os.File
	widen func()
}

func (t *Tap) lineRelay(ctx context.Context, stamp protocol.Frame, out *os.File) lineRelay {
	end := make(chan struct{})
	return lineRelay{&relay{tap: t, framing: &lines{}, stamp: stamp, ctx: ctx, ended: end, out: out}, end, out, sync.OnceFunc(func() { transport.Widen(out) })}
}

func (r lineRelay) Write(data []byte) (int, error) {
	if len(data) >= smallestBuffer/2 {
		r.widen()
	}
	return r.relay.Write(data)
}

func (r lineRelay) Close() error {
	close(r.end)
	r.finish()
	return r.to.Close()
}

// lines is the framing of stdio.
type lines struct {
	line  transport.Gatherer
	ended bool
}

func (l *lines) scan(data []byte) (int, bool) {
	piece, _, ended := bytes.Cut(data, []byte{'\n'})
	if !ended && l.line.Len() == 0 && len(piece) >= smallestBuffer/16 {
		l.line.Reuse(takeBuffer())
	}
	_, _ = l.line.Write(piece)
	l.ended = ended
	if ended {
		return len(piece) + 1, true
	}
	return len(piece), false
}

func (l *lines) take() unit {
	line := l.line.Take()
	taken := unit{message: queued{line.Frame(0, protocol.Wire), true}, some: true, encode: encodeLine}
	if !l.ended {
		if event, whole := transport.UnterminatedMessage(line.Data); whole {
			taken.detail = event
		}
	}
	return taken
}

func encodeLine(message []byte) []byte { return append(bytes.Clone(message), '\n') }
