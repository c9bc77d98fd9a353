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
	// tempDirPrefix begins the name of a temporary folder that holds nothing but a socket.
	tempDirPrefix = "mcploupe-tap-"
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

// controlMessage is a line from a tap to an inspector. The first has the Origin.
type controlMessage struct {
	Origin  *Origin             `json:"origin,omitzero"`
	Started time.Time           `json:"started,omitzero"`
	Info    *Info               `json:"info,omitzero"`
	Status  *breakpoints.Status `json:"status,omitzero"`
	// Refusal says why a command was not carried out.
	Refusal string `json:"refusal,omitempty"`
}

// jsonConn is a socket that carries a JSON value a line.
type jsonConn struct {
	net.Conn
	reader  *bufio.Reader
	writing sync.Mutex
}

func newJSONConn(conn net.Conn) *jsonConn {
	return &jsonConn{Conn: conn, reader: bufio.NewReader(conn)}
}

func send[T controlMessage | breakpoints.Command](w *jsonConn, value T) error {
	line, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	_, err = w.Write(append(line, '\n'))
	return err
}

func receive[T controlMessage | breakpoints.Command](w *jsonConn) (value T, err error) {
	line, err := w.reader.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &value)
	}
	return value, err
}

// controlServer makes a tap known to its user's inspectors, and lets one at a time set its breakpoints.
// An inspector stays connected, so each side learns at once when the other is gone.
type controlServer struct {
	gate    *breakpoints.Gate
	origin  Origin
	started time.Time
	// listener is nil unless the server is open.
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

func newControlServer(gate *breakpoints.Gate, origin Origin) *controlServer {
	s := &controlServer{gate: gate, origin: origin, started: time.Now(), changed: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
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

func (s *controlServer) open(folder string) (err error) {
	if err = privateFolder(folder); err != nil {
		return err
	}
	name := rand.Text()[:10]
	socket := filepath.Join(folder, name+".sock")
	if len(socket) > maxSocketPath {
		tempDir, err := os.MkdirTemp("", tempDirPrefix)
		if err != nil {
			return err
		}
		socket = filepath.Join(tempDir, "s")
	}
	s.entry = filepath.Join(folder, name+entrySuffix)
	if s.listener, err = net.Listen("unix", socket); err == nil {
		go s.accept()
		// The entry appears whole, and only once the socket answers.
		err = errors.Join(os.Chmod(socket, 0o600), atomicfile.WriteBytes(s.entry, []byte(socket), atomicfile.Options{Private: true, NoSync: true}))
	}
	return err
}

func (s *controlServer) close() {
	s.cancel()
	if s.listener != nil {
		_ = s.listener.Close()
		remove(s.entry, s.listener.Addr().String())
	}
}

// remove clears away what a tap leaves. What stays is tried again by the next inspector.
func remove(entry, socket string) {
	_ = os.Remove(entry)
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket)
	}
	if tempDir, _ := filepath.Match(tempDirPrefix+"*", filepath.Base(filepath.Dir(socket))); tempDir {
		_ = os.Remove(filepath.Dir(socket))
	}
}

func (s *controlServer) publish(info Info) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if info != s.info {
		close(s.changed)
		s.info, s.changed = info, make(chan struct{})
	}
}

func (s *controlServer) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		go s.serve(newJSONConn(conn))
	}
}

// serve talks to one inspector. Its first command gives it the gate, which is cleared when it leaves.
func (s *controlServer) serve(w *jsonConn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = w.Close() })
	go s.reportInfo(ctx, w)
	var reporting sync.WaitGroup
	for controls := false; ; {
		command, err := receive[breakpoints.Command](w)
		if err != nil {
			cancel()
			if controls {
				reporting.Wait()
				s.releaseControl()
			}
			return
		}
		if !controls && s.takeControl() {
			controls = true
			reporting.Go(func() { s.reportStatus(ctx, w) })
		}
		if controls {
			err = s.gate.Apply(command)
		} else {
			err = errors.New("another inspector has breakpoints on this tap")
		}
		if err != nil {
			// An inspector that has gone is noticed by the next read.
			_ = send(w, controlMessage{Refusal: err.Error()})
		}
	}
}

func (s *controlServer) takeControl() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := !s.controlled
	s.controlled = true
	return free
}

func (s *controlServer) releaseControl() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only a filter can be refused.
	_ = s.gate.Apply(breakpoints.Command{Clear: true})
	s.controlled = false
}

func (s *controlServer) reportInfo(ctx context.Context, w *jsonConn) {
	for next := (controlMessage{Origin: &s.origin, Started: s.started}); ; next = (controlMessage{}) {
		s.mu.Lock()
		next.Info = new(s.info)
		changed := s.changed
		s.mu.Unlock()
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
func (s *controlServer) reportStatus(ctx context.Context, w *jsonConn) {
	var sent map[uint32]bool
	for {
		status, err := s.gate.Next(ctx)
		if err != nil {
			return
		}
		held := map[uint32]bool{}
		for i, message := range status.Held {
			held[message.Number] = true
			if sent[message.Number] {
				status.Held[i].Data = nil
			}
		}
		sent = held
		if send(w, controlMessage{Status: &status}) != nil {
			return
		}
	}
}
