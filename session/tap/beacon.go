package tap

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/internal/atomicfile"
	"mcploupe/session/breakpoints"
)

const (
	// A tap's entry in the folder holds the path of its socket.
	entrySuffix = ".tap"
	// maxSocketPath is the shortest limit among the systems.
	maxSocketPath = 103
	// lonePrefix begins the name of a temporary folder that holds nothing but a socket.
	lonePrefix = "mcploupe-tap-"
)

// Info describes a live tap. Its text is untrusted.
type Info struct {
	// Name labels the recording. Host and Server are what the two sides call themselves, once they have.
	Name   string `json:"name"`
	Host   string `json:"host"`
	Server string `json:"server"`
	// Recording is the file that is being written. Without one, Problem says why.
	Recording string `json:"recording"`
	Problem   string `json:"problem"`
}

// Origin is how a tap reaches its server, with nothing masked. It is never written to a file.
type Origin struct {
	Command []string `json:"command"`
	Dir     string   `json:"dir"`
	// Env is the whole environment that the host gave.
	Env []string `json:"env"`
	URL string   `json:"url"`
	// Listen is the URL at which the tap takes the server's place.
	Listen string `json:"listen"`
}

// report is a line from a tap to an inspector. The first has the Origin.
type report struct {
	Origin  *Origin             `json:"origin,omitzero"`
	Started time.Time           `json:"started,omitzero"`
	Info    *Info               `json:"info,omitzero"`
	Status  *breakpoints.Status `json:"status,omitzero"`
	// Refusal says why a command was not carried out.
	Refusal string `json:"refusal,omitempty"`
}

// wire is a socket that carries a JSON value a line.
type wire struct {
	net.Conn
	reader  *bufio.Reader
	writing sync.Mutex
}

func newWire(conn net.Conn) *wire { return &wire{Conn: conn, reader: bufio.NewReader(conn)} }

func send[T report | breakpoints.Command](w *wire, value T) error {
	line, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	_, err = w.Write(append(line, '\n'))
	return err
}

func receive[T report | breakpoints.Command](w *wire) (value T, err error) {
	line, err := w.reader.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &value)
	}
	return value, err
}

// beacon makes a tap known to its user's inspectors, and lets one at a time work its gate.
// An inspector stays connected, so each side learns at once when the other is gone.
type beacon struct {
	gate    *breakpoints.Gate
	origin  Origin
	started time.Time
	// listener is nil unless the beacon is open.
	listener net.Listener
	entry    string
	ctx      context.Context
	cancel   context.CancelFunc

	mu   sync.Mutex
	info Info
	// changed is closed, and replaced, when info changes.
	changed    chan struct{}
	controlled bool
}

func newBeacon(gate *breakpoints.Gate, origin Origin) *beacon {
	b := &beacon{gate: gate, origin: origin, started: time.Now(), changed: make(chan struct{})}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return b
}

// privateFolder makes a folder that only its user can enter. It fails on someone else's.
func privateFolder(path string) error {
	if path == "" {
		return errors.New("there is no state folder")
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return os.Chmod(path, 0o700)
}

func (b *beacon) open(folder string) (err error) {
	if err = privateFolder(folder); err != nil {
		return err
	}
	name := rand.Text()[:10]
	socket := filepath.Join(folder, name+".sock")
	if len(socket) > maxSocketPath {
		lone, err := os.MkdirTemp("", lonePrefix)
		if err != nil {
			return err
		}
		socket = filepath.Join(lone, "s")
	}
	b.entry = filepath.Join(folder, name+entrySuffix)
	if b.listener, err = net.Listen("unix", socket); err == nil {
		go b.accept()
		// The entry appears whole, and only once the socket answers.
		err = errors.Join(os.Chmod(socket, 0o600), atomicfile.WriteBytes(b.entry, []byte(socket), atomicfile.Options{Private: true, NoSync: true}))
	}
	return err
}

func (b *beacon) close() {
	b.cancel()
	if b.listener != nil {
		_ = b.listener.Close()
		remove(b.entry, b.listener.Addr().String())
	}
}

// remove clears away what a tap leaves. What stays is tried again by the next inspector.
func remove(entry, socket string) {
	_ = os.Remove(entry)
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket)
	}
	if lone, _ := filepath.Match(lonePrefix+"*", filepath.Base(filepath.Dir(socket))); lone {
		_ = os.Remove(filepath.Dir(socket))
	}
}

func (b *beacon) publish(info Info) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if info != b.info {
		close(b.changed)
		b.info, b.changed = info, make(chan struct{})
	}
}

func (b *beacon) accept() {
	for {
		conn, err := b.listener.Accept()
		if err != nil {
			return
		}
		go b.serve(newWire(conn))
	}
}

// serve talks to one inspector. Its first command gives it the gate, which is cleared when it leaves.
func (b *beacon) serve(w *wire) {
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = w.Close() })
	go b.reportInfo(ctx, w)
	var reporting sync.WaitGroup
	for controls := false; ; {
		command, err := receive[breakpoints.Command](w)
		if err != nil {
			if cancel(); controls {
				reporting.Wait()
				b.yield()
			}
			return
		}
		if !controls && b.seize() {
			controls = true
			reporting.Go(func() { b.reportStatus(ctx, w) })
		}
		if err = errors.New("another inspector has breakpoints on this tap"); controls {
			err = b.gate.Apply(command)
		}
		if err != nil {
			// An inspector that has gone is noticed by the next read.
			_ = send(w, report{Refusal: err.Error()})
		}
	}
}

func (b *beacon) seize() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	free := !b.controlled
	b.controlled = true
	return free
}

func (b *beacon) yield() {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Only a filter can be refused.
	_ = b.gate.Apply(breakpoints.Command{Clear: true})
	b.controlled = false
}

func (b *beacon) reportInfo(ctx context.Context, w *wire) {
	for next := (report{Origin: &b.origin, Started: b.started}); ; next = (report{}) {
		b.mu.Lock()
		next.Info = new(b.info)
		changed := b.changed
		b.mu.Unlock()
		if send(w, next) != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// reportStatus sends each held message's bytes only in the first status that has it.
func (b *beacon) reportStatus(ctx context.Context, w *wire) {
	var sent map[uint32]bool
	for {
		status, err := b.gate.Next(ctx)
		if err != nil {
			return
		}
		held := map[uint32]bool{}
		for i, message := range status.Held {
			if held[message.Number] = true; sent[message.Number] {
				status.Held[i].Data = nil
			}
		}
		if sent = held; send(w, report{Status: &status}) != nil {
			return
		}
	}
}
