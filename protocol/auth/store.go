package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"mcploupe/internal/atomicfile"
	"mcploupe/protocol"
)

const storeVersion = 1

// Store keeps credentials between runs. Each record has a 0600 file, which holds it or says where
// in the keyring it is, so that a server with no sign-in never touches the keyring.
type Store struct {
	// Dir is the folder of the files. If it is empty, nothing is kept.
	Dir string
	// Keyring may be nil.
	Keyring Keyring

	// stuck is set once the keyring has failed to answer, so that it is not waited for again.
	stuck atomic.Bool
}

// envelope is the content of a record's file.
type envelope struct {
	Version int `json:"version"`
	// For tells someone who looks at the file what it belongs to.
	For     string        `json:"for,omitempty"`
	Record  protocol.JSON `json:"record,omitzero"`
	Keyring keyringEntry  `json:"keyring,omitzero"`
}

var errNewerStore = errors.New("it was written by a newer mcploupe")

func (s *Store) path(name string) string { return filepath.Join(s.Dir, name+".json") }

// open returns a zero envelope if there is no file.
func (s *Store) open(name string) (e envelope, err error) {
	if s.Dir == "" {
		return e, nil
	}
	data, err := s.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	} else if err != nil {
		return e, err
	}
	if version, _ := protocol.JSON(data).Get("version").Int(); version > storeVersion {
		return e, fmt.Errorf("%s: %w", s.path(name), errNewerStore)
	}
	// The decoder's own message could quote a token.
	if json.Unmarshal(data, &e) != nil || e.Version != storeVersion {
		return envelope{}, fmt.Errorf("%s is damaged", s.path(name))
	}
	return e, nil
}

func (s *Store) get(name string, record any) (found bool, err error) {
	e, err := s.open(name)
	if err != nil || e.Version == 0 {
		return false, err
	}
	if e.Keyring.Parts > 0 {
		if e.Record, err = s.readKeyring(e.Keyring); err != nil {
			// Another process may have replaced the entry while we read it.
			if latest, _ := s.open(name); latest.Keyring != e.Keyring {
				return s.get(name, record)
			}
			return false, fmt.Errorf("cannot read the system keyring: %w", err)
		}
	}
	if json.Unmarshal(e.Record, record) != nil {
		return false, fmt.Errorf("%s is damaged", s.path(name))
	}
	return true, nil
}

// put stores a record that holds secrets, and returns where it went.
func (s *Store) put(name, owner string, record any) (place string, err error) {
	old, err := s.open(name)
	if s.Dir == "" || errors.Is(err, errNewerStore) {
		return "", err
	}
	e := envelope{Version: storeVersion, For: owner}
	if e.Record, err = json.Marshal(record); err != nil {
		return "", err
	}
	place = s.path(name)
	if s.Keyring != nil {
		if entry, err := s.writeKeyring(name+"-"+rand.Text()[:8], e.Record); err == nil {
			e.Record, e.Keyring, place = nil, entry, "the system keyring"
		} else {
			place += fmt.Sprintf(", for want of a keyring (%v)", err)
		}
	}
	if err := s.write(name, e); err != nil {
		return "", errors.Join(err, s.clearKeyring(e.Keyring))
	}
	// What is left of the old entry has been superseded.
	_ = s.clearKeyring(old.Keyring)
	return place, nil
}

// putPlain stores a record that holds no secret.
func (s *Store) putPlain(name string, record any) error {
	if _, err := s.open(name); s.Dir == "" || errors.Is(err, errNewerStore) {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.write(name, envelope{Version: storeVersion, Record: data})
}

// write replaces a file in one step.
func (s *Store) write(name string, e envelope) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WriteBytes(s.path(name), append(data, '\n'), atomicfile.Options{Private: true})
}

// read goes through an os.Root, since on Windows only its files can be replaced while they are open.
func (s *Store) read(name string) ([]byte, error) {
	dir, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadFile(filepath.Base(s.path(name)))
}

func (s *Store) remove(name string) error {
	if s.Dir == "" {
		return nil
	}
	// A file that cannot be read is removed all the same.
	e, _ := s.open(name)
	if err := s.clearKeyring(e.Keyring); err != nil {
		return fmt.Errorf("cannot remove the entry in the system keyring: %w", err)
	}
	if err := os.Remove(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// lock keeps other processes from changing a record, for longer than an exchange can take.
func (s *Store) lock(ctx context.Context, name string) (unlock func(), err error) {
	if s.Dir == "" {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*exchangeTimeout)
	defer cancel()
	file := flock.New(filepath.Join(s.Dir, name+".lock"))
	// Where files cannot be locked at all, going on is better than never renewing.
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("another mcploupe holds %s: %w", file.Path(), err)
	}
	return func() { _ = file.Close() }, nil
}
