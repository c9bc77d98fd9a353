package script

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"mcploupe/protocol"
)

const serveFlag = "-serve-script"

// A test binary that imports this package becomes the server when Command's flag
// is given, so that no test has to build one.
func init() {
	if len(os.Args) < 3 || os.Args[1] != serveFlag {
		return
	}
	code, err := serveFile(os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	syscall.Exit(code) // os.Exit lingers for a second under the race detector
}

func serveFile(path string) (int, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var s Server
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&s); err != nil {
		return 0, err
	}
	journal, err := os.OpenFile(s.Journal, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return 0, err
	}
	defer journal.Close()
	return s.Serve(io.TeeReader(os.Stdin, journal), os.Stdout, os.Stderr), nil
}

// Command returns a program and arguments that run the script as it is now, from
// the top at each launch. Further arguments are ignored.
func (s *Server) Command(t testing.TB) []string {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "script")
	s.Journal = filepath.Join(dir, "received")
	var saved bytes.Buffer
	self, err := os.Executable()
	for _, err := range []error{
		err, gob.NewEncoder(&saved).Encode(s), os.WriteFile(path, saved.Bytes(), 0o600), os.WriteFile(s.Journal, nil, 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return []string{self, serveFlag, path}
}

// Received returns the whole lines that the launches of Command have read so far.
func (s *Server) Received(t testing.TB) []protocol.Message {
	t.Helper()
	journal, err := os.ReadFile(s.Journal)
	if err != nil {
		t.Fatal(err)
	}
	var messages []protocol.Message
	for line := range bytes.Lines(journal[:bytes.LastIndexByte(journal, '\n')+1]) {
		messages = append(messages, protocol.Parse(line))
	}
	return messages
}
